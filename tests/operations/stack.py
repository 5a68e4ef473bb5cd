"""Runs docker-compose.yml without Docker. Only addresses and mounted paths are changed."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress

from tests.operations.tools import ROOT, tool
from tests.support.servers import free_port
from tests.support.waiting import eventually


def resolve(folder, env_file):
    """What `docker compose config` makes of the file with this .env, and nothing from the environment."""
    (folder / ".env").write_text(env_file)
    try:
        compose = [tool("docker-compose")]
        subprocess.run([*compose, "config", "--help"], capture_output=True, check=True)
    except AssertionError:
        compose = [tool("docker"), "compose"]
    return subprocess.run(
        [
            *compose,
            "-f",
            ROOT / "docker-compose.yml",
            "--env-file",
            folder / ".env",
            "config",
            "--format=json",
        ],
        env={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
        capture_output=True,
        text=True,
    )


def services_of(resolved):
    assert resolved.returncode == 0, resolved.stderr
    # Compose prints a file that it could read again, so a dollar is still doubled.
    return json.loads(resolved.stdout.replace("$$", "$"))["services"]


class Stack:
    def __init__(self, services, folder, path):
        self.services, self._folder, self._path = services, folder, path
        self.ports = {
            name: (port["target"], free_port())
            for name, each in services.items()
            for port in each.get("ports", ())
        }
        self._processes = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self._processes):
            self.kill(name)

    def url(self, service):
        return f"http://127.0.0.1:{self.ports[service][1]}"

    def volume(self, name):
        (folder := self._folder / "volumes" / name).mkdir(parents=True, exist_ok=True)
        return folder

    def start(self, name):
        """`review.2` is a second container of `review`. Each start has a new tmpfs."""
        shutil.rmtree(self._folder / name, ignore_errors=True)
        (self._folder / name / "tmp").mkdir(parents=True)
        with (self._folder / f"{name}.log").open("ab") as log:
            self._processes[name] = self._spawn(name, self._service(name)["command"], stdout=log, stderr=log)
        return self._processes[name]

    def kill(self, name):
        process = self._processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self, name):
        self._processes[name].terminate()
        return self._processes[name].wait(30)

    def exec(self, name, *command):
        process = self._spawn(name, command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        out, err = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def healthy(self, name):
        kind, *command = self._service(name)["healthcheck"]["test"]
        return self.exec(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *command).returncode == 0

    def await_health(self, *names):
        for name in names:
            process = self._processes[name]
            eventually(lambda: process.poll() is not None or self.healthy(name), 120, self.logs)  # noqa: B023
            assert process.poll() is None, self.logs()

    def logs(self):
        return "\n".join(f"{log.stem}:\n{log.read_text()}" for log in self._folder.glob("*.log"))

    def _service(self, name):
        return self.services[name.partition(".")[0]]

    def _spawn(self, name, command, **options):
        service = self._service(name)
        changes = {"0.0.0.0": "127.0.0.1", "@valkey:": "@127.0.0.1:"}
        changes |= {str(inner): str(outer) for inner, outer in self.ports.values()}
        changes |= {mount["target"]: str(self.volume(mount["source"])) for mount in service["volumes"]}
        changes |= {path: str(self._folder / name) + path for path in service["tmpfs"]}
        pattern = re.compile("|".join(map(re.escape, changes)))

        def local(text):
            return pattern.sub(lambda found: changes[found[0]], text)

        return subprocess.Popen(
            [local(word) for word in command],
            env={"PATH": self._path} | {key: local(value) for key, value in service["environment"].items()},
            cwd=self._folder / name,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            **options,
        )
