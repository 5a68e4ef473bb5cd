"""What a producer tried and was told, as JSON Lines that outlive it."""

import json
import os


class Journal:
    """Each entry is one unbuffered write, which a SIGKILL cannot take back."""

    def __init__(self, path):
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.ftruncate(self._file, path.read_bytes().rfind(b"\n") + 1)  # A kill may have torn the last line.
        self.earlier = Reader(path).read()

    def note(self, event, **fields):
        line = json.dumps({"event": event, **fields}, ensure_ascii=False).encode() + b"\n"
        if os.write(self._file, line) != len(line):
            raise OSError("The journal's disk is full.")


class Reader:
    def __init__(self, path):
        self._path, self._offset = path, 0

    def read(self):
        """The whole entries that are new since the last read."""
        if not self._path.exists():
            return []
        with self._path.open("rb") as file:
            file.seek(self._offset)
            lines = file.read().split(b"\n")[:-1]
        self._offset += sum(map(len, lines)) + len(lines)
        return [json.loads(line) for line in lines]
