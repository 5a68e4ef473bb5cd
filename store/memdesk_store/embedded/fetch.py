"""A program that installs conda-forge's valkey-server into a folder: `fetch PREFIX CACHE`.

It has a process of its own, so that the caller may be inside an event loop, may fork afterwards, and never
loads py-rattler. The channel comes in the environment, as its URL can hold a password.
"""

import asyncio
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from rattler import Channel, Client, Config, Gateway, VirtualPackage, install, solve
from rattler.package_streaming import download_bytes

from memdesk_store.embedded import condarc

# A firewall that drops packets must be noticed soon, but a slow download must be allowed to finish.
_ANSWER_SECONDS = 10
_TOTAL_SECONDS = 600
# py-rattler leaves a URL's password out of its messages, but not a token in the path.
_TOKEN = re.compile(r"/t/[^/\s]+/")


async def _await_answer(client: Client, channel: Channel) -> None:
    """Fail quickly if the channel does not answer at all. Any other error is left for the fetch to report."""
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            with suppress(Exception):
                await download_bytes(client, f"{channel.base_url}notices.json")
    except TimeoutError:
        raise ConnectionError(f"The channel did not answer in {_ANSWER_SECONDS} seconds.") from None


async def fetch(prefix: Path, cache: Path) -> None:
    conda = condarc.read()
    os.environ.update(condarc.environment(conda))
    channel = Channel(os.environ.get("MEMDESK_SERVER_CHANNEL") or condarc.conda_forge(conda))
    config = Config.load_from_default_locations("pixi")
    client = Client.from_config(config, max_retries=1)
    await _await_answer(Client.from_config(config, max_retries=0), channel)
    async with asyncio.timeout(_TOTAL_SECONDS):
        records = await solve(
            [channel],
            ["valkey-server"],
            gateway=Gateway.from_config(config, cache_dir=cache / "index", client=client),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(
            records,
            prefix,
            cache_dir=cache / "packages",
            client=client,
            execute_link_scripts=False,
            show_progress=False,
        )


def main(prefix: str, cache: str) -> int:
    try:
        asyncio.run(fetch(Path(prefix), Path(cache)))
    except TimeoutError:
        print(f"The download did not finish in {_TOTAL_SECONDS} seconds.")
    except Exception as error:  # noqa: BLE001 - py-rattler's errors have no common base
        print(_TOKEN.sub("/t/***/", str(error)))
    else:
        return 0
    return 1


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    # py-rattler's threads may still be at work, and must not meet an interpreter that is shutting down.
    os._exit(status)
