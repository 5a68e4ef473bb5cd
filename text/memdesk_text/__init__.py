"""All that knows a language. It is pure, and loads each library on first use. Private: import `memdesk`."""
