"""The CPU time of importing memdesk in a new interpreter, against that of importing redis and pydantic."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

ROUNDS = 15
STATEMENTS = (
    "import redis, pydantic",
    "import redis, pydantic_settings",
    "import memdesk",
    "from memdesk import Memory",
    "from memdesk import *",
)


def cpu_seconds(statement: str, bytecode: str) -> float:
    program = f"from time import process_time as now\nstart = now()\n{statement}\nprint(now() - start)"
    # An installed package has cached bytecode, so it is allowed here. The first round writes it.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", program], env=environment))


def main() -> None:
    with TemporaryDirectory() as bytecode:
        rounds = [[cpu_seconds(statement, bytecode) for statement in STATEMENTS] for _ in range(ROUNDS)]
    least = [min(times) for times in zip(*rounds, strict=True)]
    for statement, seconds in zip(STATEMENTS, least, strict=True):
        print(f"{statement:32} {seconds * 1e3:6.1f} ms {seconds / least[0]:5.2f} times the first")


if __name__ == "__main__":
    main()
