"""The Overview's figures, held to the rows in the store."""

import json
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from pathlib import Path
from random import Random
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from memdesk import ConflictError
from memdesk_gate import ingest
from memdesk_store import keys, work
from memdesk_store.errors import StoreUnavailableError
from memdesk_store.keys import scope_keys
from memdesk_workers.schedule import begin_night_if_due
from tests.support.browser import button, heading, sign_in
from tests.support.checks import merge_as_synonym
from tests.support.conversations import chat, extract, restating, user
from tests.support.waiting import eventually
from tests.workers.conftest import launch  # noqa: F401
from tests.workers.test_poison import TEXTS as POISONED
from tests.workers.test_poison import Judge, opened, tidy_until_done

pytestmark = pytest.mark.browser

FACTS = ["Mara keeps bees.", "Omar has a goat.", "Ines lives in Porto.", "Kim plays chess."]
CHARTED = ("Already known", "Kept", "Not checked", "Review", "Tidy", "Failed open")


def figures(page):
    """Each figure on the page under its name."""
    expect(page.locator("#gate")).to_be_visible()
    return page.evaluate("""() => Object.fromEntries([
        ...[...document.querySelectorAll(".tile")].map((tile) =>
            [tile.firstChild.textContent, Number(tile.querySelector("b").textContent)]),
        ...[...document.querySelectorAll(".legend span:has(b)")].map((entry) =>
            [`chart: ${entry.childNodes[1].textContent}`, Number(entry.lastChild.textContent)]),
        ...[...document.querySelectorAll(".facts > div")].map((fact) =>
            [fact.firstChild.textContent, fact.lastChild.textContent]),
    ])""")


def assert_shown(page, expected):
    shown = figures(page)
    assert {name: shown[name] for name in expected} == expected


def fact(page, name):
    return page.locator(".facts > div", has_text=name).locator("dd")


def move_counts_to(client, moment):
    """Redis's clock cannot be set, so what was counted in the last minutes is moved back."""
    scope, minute = scope_keys("default"), int(moment.timestamp()) // 60
    marks = client.zrangebyscore(scope["timeline"], client.time()[0] // 60 - 2, "+inf")
    client.zrem(scope["timeline"], *marks)
    client.zadd(scope["timeline"], {marks[0]: minute})
    client.hset(scope["meta"], "minute", minute)


class Writer:
    """Does things to a scope, and tallies from the rows alone what the Overview must then say."""

    def __init__(self, memory, scope):
        self.memory, self.scope, self.tally = memory, scope, Counter()

    def rows(self):
        return {row.id: row for row in self.memory.rows(self.scope, None)}

    def do(self, step, text, pick):
        before = self.rows()
        facts = [row for row in before.values() if row.kind == "fact"]
        getattr(self, step)(text, facts[pick % len(facts) :] + facts if facts else [])
        for id, row in self.rows().items():
            if id not in before:
                unchecked = step == "gate_off" or not row.dedupe
                self.tally["Writes"] += 1
                kind = "Not checked" if unchecked else "Already known" if row.merged_into else "Kept"
                self.tally[f"chart: {kind}"] += 1
                self.tally["chart: Failed open"] += step == "fail_open" and not row.merged_into
            if row.merged_into and not (id in before and before[id].merged_into) and step != "revert":
                by = {"review": "Review", "tidy": "Tidy", "judge": "Tidy"}.get(step)
                self.tally["Merged by workers" if by else "Merged at the gate"] += 1
                self.tally[f"chart: {by}"] += 1

    def expected(self):
        rows = self.rows().values()
        names = ("Writes", "Merged at the gate", "Merged by workers", *(f"chart: {name}" for name in CHARTED))
        messages = sum(row.kind == "message" for row in rows)
        return {name: self.tally[name] for name in names} | {
            "Failed open": self.tally["chart: Failed open"],
            "Active memories": f"{sum(row.status == 'active' for row in rows)} of {len(rows)}",
            "Awaiting extraction": f"{messages} message{'s' * (messages != 1)}",
            "Spooled to disk": "0",
        }

    def ingest(self, text, _, **options):
        return self.memory.ingest(text, self.scope, **options)

    def resend(self, text, _):
        for _ in range(2):
            self.ingest(text, None, id=f"id {text}")

    def no_dedupe(self, text, _):
        self.ingest(text, None, dedupe=False)

    def gate_off(self, text, _):
        with patch.object(self.memory._store, "gate_enabled", return_value=False):
            self.ingest(text, None)

    def fail_open(self, text, _):
        with patch.object(self.memory._store, "gate_enabled", side_effect=ingest.OutOfTime):
            self.ingest(text, None)

    def spool(self, text, _):
        with patch.object(ingest.writes, "commit", side_effect=StoreUnavailableError("away")):
            assert self.ingest(text, None).status == "spooled"
        self.memory.drain_spool()
        eventually(lambda: not self.memory.spooled())

    def add(self, text, _):
        self.memory.add(chat(text, "Noted."), self.scope, session="s")

    def replace(self, text, facts):
        for row in [row for row in facts if row.status == "active"][:1]:
            self.ingest(text, None, replaces=row.id)

    def review(self, *_):
        self.memory.review(self.scope)

    def tidy(self, *_):
        self.memory.tidy(self.scope)

    def judge(self, _, facts):
        ids = list(dict.fromkeys(row.id for row in facts if row.status == "active"))
        if len(ids) > 1:
            merge_as_synonym(self.memory, *ids[:2], self.scope)

    def revert(self, _, facts):
        for row in [row for row in facts if row.status != "active"][:1]:
            with suppress(ConflictError):
                self.memory.revert(row.id, self.scope)


STEPS = [
    *("ingest", "resend", "no_dedupe", "fail_open", "spool", "add", "replace", "tidy", "judge"),
    *("gate_off", "review", "revert") * 2,
]
TEXTS = [*FACTS, "小林每周三去游泳。", "小林每周三去游泳"]


def random_steps(seed):
    random = Random(seed)
    for _ in range(30):
        joined = " ".join(random.sample(FACTS, random.randint(2, 4)))
        yield random.choice(STEPS), random.choice([*TEXTS, joined, joined, joined]), random.randrange(30)


def test_the_figures_agree_with_the_rows_after_any_writes(page, token, memory):
    apart = [("ingest", text, 0) for text in FACTS]
    runs = {
        "joined at the gate": [*apart[:3], ("ingest", " ".join(FACTS[:3]), 0)],
        "joined in review": [*apart, ("gate_off", " ".join(FACTS), 0), ("review", "", 0)],
        **{f"seed {seed}": random_steps(seed) for seed in range(12)},
    }
    sign_in(page, token)
    expect(heading(page, "Nothing written yet")).to_be_visible()
    total = Counter()
    for scope, steps in runs.items():
        writer = Writer(memory, scope)
        for step in steps:
            writer.do(*step)
        page.goto(f"/#/overview?scope={scope}&range=hour")
        expect(page).to_have_title(f"Overview · {scope} · memdesk")
        assert_shown(page, writer.expected())
        total += writer.tally
    assert min(total[f"chart: {name}"] for name in CHARTED) > 8, "The runs left a figure barely tried."


def test_tiles_follow_the_range_and_days_are_the_viewers(browser, address, token, memory, client):
    zone = ZoneInfo("Asia/Kathmandu")
    midnight = datetime.combine(datetime.now(zone).date() - timedelta(days=10), time(), zone)
    memory.ingest_many(FACTS[:2])
    move_counts_to(client, midnight - timedelta(minutes=1))
    memory.ingest_many(FACTS[:1] * 3)
    move_counts_to(client, midnight)
    memory.ingest(FACTS[2])
    with browser.new_context(base_url=address, timezone_id=zone.key) as context:
        sign_in(page := context.new_page(), token, "overview?range=week")
        assert_shown(page, {"Writes": 1, "Merged at the gate": 0})
        page.get_by_role("link", name="Month").click()
        expect(page.locator(".tile b")).to_have_text(["6", "3", "0", "0"])
        for day, known, kept in [(midnight - timedelta(days=1), 0, 2), (midnight, 3, 0)]:
            page.locator("#gate g").nth(29 - (datetime.now(zone).date() - day.date()).days).hover()
            legend = f"Already known{known}Kept{kept}Not checked0{day:%b} {day.day}"
            expect(page.locator("#gate .legend")).to_have_text(legend)


@pytest.mark.parametrize(
    ("name", "now", "odd_day"),
    [
        ("America/New_York", "2026-11-01T06:30:00Z", 24),  # The second time that it is half past one.
        ("Australia/Lord_Howe", "2026-10-05T02:00:00Z", 23.5),
        ("America/Santiago", "2026-09-07T02:00:00Z", 24),  # That day had no midnight.
        ("Europe/Berlin", "2026-10-26T00:10:00Z", 25),
    ],
)
def test_periods_follow_the_local_clock_when_it_changes(browser, address, name, now, odd_day):
    with browser.new_context(base_url=address, timezone_id=name) as context:
        (page := context.new_page()).goto("/healthz")
        found = page.evaluate(
            """async (now) => {
                const { RANGES, periodsOf } = await import("/console/periods.js");
                const starts = (range) => periodsOf(range, new Date(now)).map(({ start }) => start);
                return Object.values(RANGES).map(starts);
            }""",
            now,
        )
    zone, now = ZoneInfo(name), datetime.fromisoformat(now)
    for starts, longest in zip(found, [2 / 60, 1, 7, 25], strict=True):
        assert all(timedelta() < b - a <= timedelta(hours=longest) for a, b in pairwise(starts))
        assert timedelta() <= now - starts[-1] <= timedelta(hours=longest)
    days = found[-1]
    dates = [now.astimezone(zone).date() - timedelta(days=back) for back in reversed(range(30))]
    assert days == [datetime.combine(date, time(), zone).astimezone(UTC) for date in dates]
    assert {(b - a) / timedelta(hours=1) for a, b in pairwise(days)} == {24, odd_day}


@pytest.mark.parametrize("origin", ["an earlier release", "an export"])
def test_what_was_not_counted_is_said_to_be_left_out(page, token, memory, client, origin):
    if origin == "an export":
        lines = (Path(__file__).parents[1] / "formats" / "1" / "export.jsonl").read_text().splitlines()
        memory.restore(map(json.loads, lines))
    else:
        memory.ingest_many(FACTS[:1] * 3)
        move_counts_to(client, datetime.now(UTC) - timedelta(hours=3))
        client.hdel(scope_keys("default")["meta"], "first_minute", "writes", "writes_absorbed")
    memory.ingest("Kim grows figs.")
    sign_in(page, token)
    expect(page.get_by_text("is counted here, as this scope")).to_be_visible()
    expect(page.locator("#gate .uncounted")).not_to_have_count(0)
    expected = {"Writes": 1, "chart: Kept": 1, "Merged at the gate": 0, "Last nightly tidy": "None recorded"}
    assert_shown(page, expected)


def test_the_gate_is_shown_and_switched_by_those_who_may(page, token, tokens, memory):
    memory.ingest(FACTS[0])
    sign_in(page, token)
    button(page, "Turn off").click()
    button(page.get_by_role("dialog"), "Turn off").click()
    expect(page.get_by_text("The gate is off in every scope.")).to_be_visible()
    assert not memory.gate_enabled()
    for grant, shown in [({"read_only": True}, ["Off"]), ({"scopes": ["default"]}, [])]:
        sign_in(other := page.context.new_page(), tokens.create("other", **grant)[0])
        expect(other.locator("#gate")).to_be_visible()
        expect(fact(other, "Gate")).to_have_text(shown)
        expect(other.get_by_role("button", name="Turn")).to_have_count(0)
    button(page, "Turn on").first.click()
    button(page.get_by_role("dialog"), "Turn on").click()
    expect(fact(page, "Gate")).to_have_text(re.compile("On$"))
    assert memory.gate_enabled()


def test_the_nightly_tidy_shows_once_a_worker_has_done_it(page, token, memory, client, url, launch):  # noqa: F811
    # Too far apart for the gate's cache, so only the tidy can pair them.
    longer = memory.ingest(" ".join(FACTS[:2]))
    memory.ingest_many(chr(0x4E00 + n) * 2 for n in range(100))
    shorter = memory.ingest(FACTS[0])
    begin_night_if_due(memory._store, memory.settings)  # A new store's first sweep, which tidies nothing.
    sign_in(page, token)
    assert_shown(page, {"Last nightly tidy": "None yet", "Workers": "None seen", "chart: Tidy": 0})

    client.hset(keys.CONTROL, "night", work.last_night(memory._store) - 86_400)
    launch("worker", url=url)
    eventually(lambda: memory.activity(starts=[datetime.now(UTC)]).tidied_at)
    page.get_by_role("link", name="Overview").click()
    expect(fact(page, "Last nightly tidy")).to_have_text("just now")
    assert_shown(page, {"Workers": "Running", "chart: Tidy": 1, "Merged by workers": 1})
    assert memory.get(shorter.id).survivor_id == longer.id


def test_dead_letters_are_listed_and_retried_and_messages_wait_for_extraction(page, token, memory, url):
    ids = [receipt.id for receipt in memory.ingest_many(POISONED)]
    memory.review()
    assert tidy_until_done(url, Judge(RuntimeError), None)
    memory.add([user("I own a kayak.")])
    sign_in(page, token)
    assert_shown(page, {"Awaiting extraction": "1 message", "Dead letters": "1"})
    expect(page.get_by_text("No extractor has run")).to_be_visible()

    def misreading(messages, known):
        if any("kayak" in message.text for message in messages):
            raise RuntimeError
        return []

    eventually(lambda: extract(memory, misreading, max_attempts=2) and memory.stats().messages_dropped, 10)
    page.get_by_role("link", name="Overview").click()
    dead = page.get_by_role("region", name="Dead letters")
    expect(dead.get_by_role("link")).to_contain_text([POISONED[3], "I own a kayak."])
    failed = memory.stats().extractor_failed
    assert_shown(page, {"Dead letters": "2", "chart: Given up": 2, "chart: Extractor": failed})

    button(dead, "Retry").click()
    expect(page.get_by_text("Queued 2 memories again.")).to_be_visible()
    expect(heading(page, "Dead letters")).to_have_count(0)
    assert_shown(page, {"Dead letters": "0", "Awaiting review": "1", "Awaiting extraction": "1 message"})
    with opened(url, Judge(None)) as mended:
        mended.review()
    assert extract(memory, restating).facts
    assert (memory.get(ids[3]).survivor_id, memory.dead_letters()) == (ids[2], [])
    page.get_by_role("link", name="Overview").click()
    expect(fact(page, "Awaiting extraction")).to_have_text("0 messages")
