import json
import re
from importlib.metadata import distribution

import httpx
import pytest
import redis
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.operations.stack import Stack, resolve, services_of
from tests.operations.tools import ROOT
from tests.support.waiting import eventually

SECRETS = {
    "VALKEY_PASSWORD": "Zr.q_T~w-Kx",
    "MEMDESK_TOKEN": "tok/en@with:#odd$signs",
    "MEMDESK_FLOWER_PASSWORD": 'pass,word: "a$b"#\\c',
}
EXAMPLE = (ROOT / "deploy" / "compose.env.example").read_text()


def filled_in(**values):
    values = SECRETS | {"MEMDESK_EMBEDDER": "none", "MEMDESK_JUDGE": "none"} | values
    return re.sub(r"(?m)^(\w+)=$", lambda line: f"{line[0]}'{values.get(line[1], '')}'", EXAMPLE)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return services_of(resolve(tmp_path_factory.mktemp("compose"), filled_in()))


def test_the_example_names_every_variable_and_gives_no_value():
    used = set(re.findall(r"(?<!\$)\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    lines = {line for line in EXAMPLE.splitlines() if line and not line.startswith("#")}
    assert lines == {f"{name}=" for name in used}


@pytest.mark.deploy
@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(tmp_path, secret):
    resolved = resolve(tmp_path, filled_in(**{secret: ""}))
    assert resolved.returncode != 0
    assert secret in resolved.stderr


@pytest.mark.deploy
def test_only_loopback_is_published_and_workers_can_be_scaled(services):
    for service in services.values():
        assert service["read_only"]
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        # A published port reaches no program that listens on the container's own loopback.
        assert ("0.0.0.0" in " ".join(service["command"])) == ("ports" in service)
    for name in ("review", "tidy"):
        assert not {"ports", "container_name", "hostname"} & services[name].keys()


@pytest.mark.deploy
def test_the_extractor_reaches_the_workers_and_the_api(tmp_path):
    given = {"MEMDESK_EXTRACTOR": "openai:small", "MEMDESK_EXTRACTOR_INSTRUCTIONS": "Only food: #1, $5."}
    services = services_of(resolve(tmp_path, filled_in(**given)))
    for name in ("review", "tidy", "api"):
        assert given.items() <= services[name]["environment"].items()


@pytest.mark.deploy
def test_a_password_that_would_break_the_url_is_refused(tmp_path, programs):
    services = services_of(resolve(tmp_path, filled_in(VALKEY_PASSWORD="p@ss/word")))
    with Stack(services, tmp_path, programs) as stack:
        assert stack.start("valkey").wait(30) == 1
        assert "VALKEY_PASSWORD goes into a URL" in stack.logs()
        assert not stack.healthy("valkey")


@pytest.mark.deploy
def test_the_stack_does_the_main_job_and_rides_out_a_crash_of_the_store(services, tmp_path, programs):
    owner = {"Authorization": f"Bearer {SECRETS['MEMDESK_TOKEN']}"}
    parts = [name for name in services if name != "valkey"]
    with (
        Stack(services, tmp_path, programs) as stack,
        httpx.Client(base_url=f"{stack.url('api')}/v1", headers=owner, trust_env=False, timeout=60) as api,
        httpx.Client(base_url=stack.url("flower"), trust_env=False, timeout=60) as flower,
    ):

        def ingest(text):
            return api.post("/memories", json={"text": text}).raise_for_status().json()

        def active():
            return [row["text"] for row in api.get("/memories").raise_for_status().json()["items"]]

        stack.start("valkey")
        stack.await_health("valkey")
        for name in parts:
            stack.start(name)
        stack.await_health(*parts)

        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", stack.ports["valkey"][1], retry=None).ping()
        assert api.get("/memories", headers={"Authorization": ""}).status_code == 401
        assert flower.get("/api/workers", auth=("memdesk", "pass")).status_code == 401
        flower.auth = ("memdesk", SECRETS["MEMDESK_FLOWER_PASSWORD"])
        eventually(lambda: len(flower.get("/api/workers?refresh=1").json()) == 2, 120, stack.logs)
        shown = eventually(
            lambda: re.findall(r"redis://[^\"]+", flower.get("/api/workers?refresh=1").text), 120
        )
        assert SECRETS["VALKEY_PASSWORD"] not in " ".join(shown)

        # With the gate off, only a worker can merge these.
        api.put("/gate", json={"enabled": False}).raise_for_status()
        ingest("小林每周三去游泳。")
        ingest("小林每周三去游泳")
        eventually(lambda: api.get("/stats").json().get("skipped") == 1, 120, stack.logs)
        assert active() == ["小林每周三去游泳。"]
        api.put("/gate", json={"enabled": True}).raise_for_status()

        doctor = json.loads(stack.exec("api", "memdesk", "doctor", "--deep", "--json").stdout)
        assert [each for each in doctor["findings"] if each["level"] != "ok"] == []

        stack.kill("valkey")
        assert not stack.healthy("valkey")
        assert not stack.healthy("api")
        assert ingest("Mira keeps bees.")["status"] == "spooled"
        stack.kill("api")
        for name in ("valkey", "api"):
            stack.start(name)
            stack.await_health(name)
        eventually(lambda: active() == ["小林每周三去游泳。", "Mira keeps bees."], 120, stack.logs)

        for name in ("review", "tidy", "beat", "flower"):
            assert stack.stop(name) == 0, stack.logs()
            # Stands in for the minute after the last heartbeat.
            stack.exec(name, "sh", "-c", 'touch -c -t 202001010000 "$MEMDESK_HEARTBEAT_FILE"')
            assert not stack.healthy(name)
        assert list(stack.volume("home").glob("beat-schedule*"))
        assert [name for name, secret in SECRETS.items() if secret in stack.logs()] == []


@pytest.mark.model  # It reads the metadata of the semantic extra.
def test_the_locks_pin_all_that_the_image_installs():
    dockerfile = (ROOT / "deploy" / "Dockerfile").read_text()
    copied = re.search(r"(?m)^COPY (pyproject\S+ .*) \./$", dockerfile)[1].split()
    assert {f"!{path}" for path in copied} <= set((ROOT / ".dockerignore").read_text().split())
    locks = "".join((ROOT / path).read_text() for path in copied if path.endswith(".lock"))
    pinned = set(re.findall(r"(?m)^([\w-]+)==", locks))

    waiting = [("memdesk", extra) for extra in re.search(r"ARG EXTRAS=(\S+)", dockerfile)[1].split(",")]
    needed = set(waiting)
    while waiting:
        name, extra = waiting.pop()
        for wanted in map(Requirement, distribution(name).requires or ()):
            if not wanted.marker or wanted.marker.evaluate({"extra": extra}):
                new = {(canonicalize_name(wanted.name), each) for each in ("", *wanted.extras)} - needed
                needed |= new
                waiting += new
    assert {name for name, _ in needed} - pinned == {"memdesk"}
    assert re.search(r"(?m)^torch==\S+", locks)[0] in (ROOT / "scripts" / "setup-semantic.sh").read_text()
