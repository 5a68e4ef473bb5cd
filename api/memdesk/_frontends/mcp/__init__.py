"""The MCP server, which `memdesk.mcp` exports."""
