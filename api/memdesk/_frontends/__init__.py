"""The programs that offer the Python API to others: the command line, HTTP with the console, and MCP.

`runtime` starts and stops them with the workers. The package is private.
"""
