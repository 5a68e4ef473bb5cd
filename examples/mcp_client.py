"""Drive `memdesk mcp` as an MCP host does. It needs the `mcp` extra. Run: python examples/mcp_client.py"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

SERVER = StdioServerParameters(
    command=sys.executable,
    args=["-m", "memdesk", "mcp", "--scope", "example-mcp"],
    env=dict(os.environ),  # The client passes on no MEMDESK_ setting unless it is told to.
)


async def main() -> None:
    async with Client(SERVER) as client:
        for text in ["Kim is allergic to shellfish.", "Kim is allergic to shellfish"]:
            receipt = (await client.call_tool("remember", {"text": text})).structured_content
            print("Remembered:", receipt["status"], receipt["reason"])

        hits = (await client.call_tool("search", {"query": "allergic"})).structured_content["hits"]
        print("Found:", [hit["text"] for hit in hits])

        refused = await client.call_tool("search", {"query": "allergic", "scope": "someone-else"})
        print("Refused:", refused.content[0].text)

        await client.call_tool("forget", {"id": hits[0]["id"]})


asyncio.run(main())
