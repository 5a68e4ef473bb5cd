"""Makes an exported class or function name its public module in tracebacks, `repr`, `help` and pickles."""


def set_home(module: str, *exported: object) -> None:
    for each in exported:
        each.__module__ = module
