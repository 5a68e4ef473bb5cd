"""A conda channel with one package, valkey-server, in a folder and on loopback."""

import hashlib
import io
import json
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler
from urllib.parse import urlsplit

from tests.support.loopback import Handler, Loopback

PACKAGE = "valkey-server-9.0.0-0.tar.bz2"


def write_channel(folder, server):
    """The package's program runs `server`."""
    program = f'#!/bin/sh\nexec "{server}" "$@"\n'.encode()
    record = {"name": "valkey-server", "version": "9.0.0", "build": "0", "build_number": 0, "depends": []}
    record |= {"subdir": "noarch", "noarch": "generic", "timestamp": 1_700_000_000_000}
    path = {"_path": "bin/valkey-server", "path_type": "hardlink"} | _digest(program, "size_in_bytes")
    members = {
        "bin/valkey-server": program,
        "info/index.json": json.dumps(record).encode(),
        "info/paths.json": json.dumps({"paths": [path], "paths_version": 1}).encode(),
    }
    (noarch := folder / "noarch").mkdir(parents=True)
    with tarfile.open(noarch / PACKAGE, "w:bz2") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    packages = {PACKAGE: record | _digest((noarch / PACKAGE).read_bytes(), "size")}
    (noarch / "repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": packages}))


def _digest(content, size):
    return {"sha256": hashlib.sha256(content).hexdigest(), size: len(content)}


class _Files(SimpleHTTPRequestHandler, Handler):
    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.owner.root)

    def translate_path(self, path):
        return super().translate_path(urlsplit(path).path)

    def do_GET(self):
        if self.path.endswith(PACKAGE):
            self.server.owner.downloads.append(self.path)
            self.server.owner.open.wait()
        super().do_GET()


class Mirror(Loopback):
    """Serves `root`, also when asked as a proxy. A download of the package waits while `open` is clear."""

    handler = _Files

    def __init__(self, root, tls=None):
        super().__init__(tls=tls)
        self.root, self.downloads = root, []
        self.open = threading.Event()
        self.open.set()

    def __exit__(self, *error):
        self.open.set()
        super().__exit__(*error)
