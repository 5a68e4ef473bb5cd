"""All code that knows a language, as pure functions. Private: import `memdesk`.

Each library is loaded on first use.
"""
