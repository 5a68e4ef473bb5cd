"""A short run with every kind of fault, and proof that the checks notice damage."""

import json
import shutil
import subprocess
import sys

import psutil
import pytest

from memdesk_store.desks import DeskStore
from memdesk_store.keys import desk_key, scope_keys
from tests.chaos import checks, erasures, faults
from tests.chaos.journal import Journal
from tests.chaos.ledger import Ledger
from tests.chaos.plan import Plan, schedule
from tests.chaos.rig import ROOT
from tests.chaos.run import onlooker, run
from tests.support.servers import Server
from tests.support.waiting import eventually

KINDS = faults.OF_THE_SERVER + faults.OF_PROCESSES
SHORT = Plan(writes=1200, faults=len(KINDS), producers=2, workers=1, seconds=500, longest_fault=0.5)

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("chaos")


@pytest.fixture(scope="module")
def report(folder):
    return run(folder, SHORT, print)


def test_every_promise_holds_through_every_kind_of_fault(report):
    assert {check: problems for check, problems in report.problems.items() if problems} == {}
    assert len(report.faults) == len(KINDS)
    assert report.figures["receipts"] >= SHORT.writes
    assert report.figures["kinds of sequence"] == len(erasures.KINDS)
    for figure in ("fewest writes under one fault", "spooled", "merged", "reviewed", "desk calls raised"):
        assert report.figures[figure] > 0, figure
    for figure in ("calls of add spooled", "facts extracted", "memories updated"):
        assert report.figures[figure] > 0, figure


@pytest.fixture
def copy(folder, report, tmp_path):
    """A server, not yet started, on a copy of the data that the run left."""
    shutil.copytree(folder / "data", tmp_path / "server")
    server = Server(tmp_path / "server", fsync=True)
    yield server
    server.kill()


def failing(server, folder, damage=None, among=checks.CHECKS[:-1]):
    """The doctor is left out unless asked for: it would also miss the workers."""
    with onlooker(server.start().url, server.folder) as memory, server.client() as client:
        ledger, homes = Ledger(folder, SHORT), [folder / "home0"]
        if damage:
            damage(checks.Evidence(ledger, memory, homes), client)
        found = checks.Evidence(ledger, memory, homes)
        return {check: problems for check in among if (problems := list(check(found)))}


def lone_row(found):
    """One whose write was made once, and that nothing is merged into."""
    return next(
        row
        for row in found.rows
        if (row.status, row.merge_count, row.dedupe) == ("active", 0, True)
        and found.ledger.writes[row.metadata["write"]].attempts == 1
    )


def delete_a_row(found, client):
    found.memory.discard((row := lone_row(found)).id, row.scope)


def change_a_text(found, client):
    client.hset(scope_keys((row := lone_row(found)).scope)["texts"], row.id, row.text + " ")


def store_a_write_again(found, client):
    found.memory.ingest((row := lone_row(found)).text, row.scope, metadata=row.metadata)


def activate_a_copy(found, client):
    row = next(row for row in found.rows if row.merge_reason == "exact")
    found.memory.revert(row.id, row.scope)


def merge_wrongly(found, client):
    row = next(row for row in found.rows if row.status == "merged")
    keys = scope_keys(row.scope)
    other = next(each for each in found.memory.rows(row.scope) if not each.dedupe)
    state = json.loads(client.hget(keys["states"], row.id)) | {"parent": other.id}
    client.hset(keys["states"], row.id, json.dumps(state))


def undo_a_replacement(found, client):
    row = next(row for row in found.rows if row.status == "superseded")
    found.memory.revert(row.id, row.scope)


def erase_too_much(found, client):
    row = next(row for row in found.erasure_rows if (row.scope, row.id) in found.ledger.staying)
    found.memory.discard(row.id, row.scope)


def keep_an_erased_text(found, client):
    client.hset("memdesk:anywhere", "field", f"数量{min(found.ledger.erased_numbers)}件")


def repeat_a_message(found, client):
    row = next(row for row in found.talk_rows if row.role == "user")
    found.memory.add(row.text, row.scope, row.session)


def lose_a_fact(found, client):
    found.memory.discard((row := next(row for row in found.talk_rows if row.sources)).id, row.scope)


def undo_an_edit(found, client):
    scope, name = next(iter(found.ledger.versions))
    found.memory.update(name, scope, tags=None)


def miscount(found, client):
    client.hincrby(scope_keys("default")["meta"], "gate_absorbed", 1)


def repeat_a_desk_item(found, client):
    desk = found.memory.desk("shared")
    desk.put(desk.read(desk.items()[0].ref))


def lose_a_desk_item(found, client):
    stored = DeskStore(None, "default", "shared")
    ref = next(call["ref"] for call in found.ledger.desk_calls["shared"] if call.get("ref"))
    client.hdel(desk_key(stored.scope_keys, stored.digest, "catalogue"), ref)


def overflow_a_desk(found, client):
    found.memory.desk("shared", budget=100_000).put("The crate is packed. " * 2000)


DAMAGE = {
    delete_a_row: checks.every_receipt_is_stored_with_its_text,
    change_a_text: checks.every_receipt_is_stored_with_its_text,
    store_a_write_again: checks.nothing_is_stored_twice_or_unasked,
    activate_a_copy: checks.no_two_equal_rows_are_active,
    merge_wrongly: checks.no_merge_hides_a_fact,
    undo_a_replacement: checks.replacements_kept_their_order,
    erase_too_much: checks.erasures_took_no_other_write,
    keep_an_erased_text: checks.nothing_erased_is_in_any_key_or_spool,
    repeat_a_message: checks.each_session_holds_its_history_once_and_in_order,
    lose_a_fact: checks.each_message_gave_its_fact_once,
    undo_an_edit: checks.every_update_counted_once,
    miscount: checks.counters_agree_with_rows,
    repeat_a_desk_item: checks.desks_hold_each_item_once_and_exactly,
    lose_a_desk_item: checks.desks_hold_each_item_once_and_exactly,
    overflow_a_desk: checks.desks_stayed_within_budget,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_check_notices_its_damage(copy, folder, damage):
    assert failing(copy, folder, damage, among=[DAMAGE[damage]])


def test_an_undamaged_copy_passes_and_a_server_that_kept_nothing_fails(copy, folder):
    assert failing(copy, folder) == {}
    copy.kill()
    shutil.rmtree(copy.folder)
    assert checks.every_receipt_is_stored_with_its_text in failing(copy, folder)


def test_a_seed_fixes_the_schedule_and_the_full_one_has_each_kind_several_times():
    full = schedule(Plan())
    assert full == schedule(Plan()) != schedule(Plan(seed=2))
    assert len(full) >= 50
    assert all(sum(fault.strike is kind for fault in full) >= 5 for kind in KINDS)


def test_a_journal_goes_on_after_a_torn_line(tmp_path):
    (path := tmp_path / "journal").write_text('{"event": "calling"}\n{"event": "rece')
    Journal(path).note("finished")
    assert [entry["event"] for entry in Journal(path).earlier] == ["calling", "finished"]


def test_a_frozen_process_does_not_outlive_a_run_that_is_killed(tmp_path):
    script = (
        "import os, pathlib, signal, sys, time; from tests.support.processes import Process\n"
        "child = Process('child', ['sh', '-c', 'echo $$; exec sleep 600'], pathlib.Path(sys.argv[1]), None)\n"
        "child.start()\n"
        "while not child.output(): time.sleep(0.01)\n"
        "child.freeze(); os.kill(os.getpid(), signal.SIGKILL)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, timeout=60)
    pid = int((tmp_path / "child.log").read_text())

    def gone():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(gone)
