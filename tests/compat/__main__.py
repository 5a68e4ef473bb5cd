"""Record what was added to the public surface. It never drops a line."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from memdesk import Memory, Settings
from memdesk_text.normalise import identify
from tests.compat import facts, pin
from tests.compat.surface import AREAS
from tests.support.servers import Server


def record_surface() -> None:
    for name in list(os.environ):
        if name.startswith(("MEMDESK_", "CELERY_")) and name != "MEMDESK_SERVER_BINARY":
            del os.environ[name]
    with TemporaryDirectory() as folder, Server(Path(folder, "server")) as server:
        settings = Settings(home=Path(folder, "home"), embedder="none", judge="none")
        with Memory(server.url, settings=settings) as memory:
            added = facts.record({area: set(collect(memory)) for area, collect in AREAS.items()})
    print(*added, f"Recorded {len(added)} new facts.", sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog=facts.RECORD, description=__doc__)
    parser.add_argument(
        "--pin",
        action="store_true",
        help="instead, pin what fingerprints depend on, after a new VERSION or a change to the code alone",
    )
    if parser.parse_args().pin:
        print(f"Wrote {pin.write(identify)}.")
    else:
        record_surface()
