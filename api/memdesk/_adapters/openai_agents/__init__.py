"""The session that `memdesk.openai_agents` exports."""
