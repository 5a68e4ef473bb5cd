"""The store and the middleware that `memdesk.langgraph` exports."""
