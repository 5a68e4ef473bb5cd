"""A session's history that is sent again adds only its new turns, and a true repeat is kept."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk import NotFoundError
from memdesk_gate.resending import already_there
from memdesk_store import conversations
from tests.gate.outages import patient, proxy
from tests.support.checks import assert_sound, stored_anywhere
from tests.support.conversations import assistant, chat, said, turns, user

HISTORY = turns(12)
TEXTS = [each["content"] for each in HISTORY]
AGAIN = chat("Go on.", "Done.")


@pytest.mark.parametrize("window", [3, 4, 7, 100])
def test_a_history_sent_after_each_exchange_is_stored_once(memory, window):
    for end in range(2, len(HISTORY) + 1, 2):
        added = memory.add(HISTORY[:end][-window:], session="s")
        assert [row.text for row in memory.get_many(added.message_ids)] == TEXTS[:end][-window:]
        assert added.new == 2
    assert memory.add(HISTORY[-window:], session="s").new == 0
    assert said(memory) == TEXTS


@pytest.mark.parametrize("window", [6, 100])
def test_a_regenerated_reply_is_added_and_the_first_one_stays(memory, window):
    memory.add(history := HISTORY[:8], session="s")
    history[-1] = assistant("Put otherwise.")
    assert memory.add(history[-window:], session="s").new == 1
    for end in (10, 12):
        assert memory.add((history + HISTORY[8:end])[-window:], session="s").new == 2
    assert said(memory) == [*TEXTS[:8], "Put otherwise.", *TEXTS[8:]]


@pytest.mark.parametrize(
    "calls",
    [
        [(HISTORY[:2], {}), (AGAIN, {}), (AGAIN, {}), (AGAIN, {})],
        [("Yes.", {}), ("Yes.", {})],
        [(AGAIN, {"id": "a"}), (AGAIN, {"id": "b"})],
        [(AGAIN, {"at": "2024-01-01T00:00Z"}), (AGAIN, {"at": "2024-01-02T00:00Z"})],
        [(HISTORY, {}), (HISTORY, {"session": "other"})],
        [(HISTORY, {"session": None}), (HISTORY, {"session": None})],
        [([user("Yes.", name="Kim")], {}), ([user("Yes.", name="Lee")], {}), ([assistant("Yes.")], {})],
        [([user("Yes.")] * 250, {})],
    ],
)
def test_what_is_really_said_again_is_kept(memory, calls):
    added = [memory.add(messages, **{"session": "s"} | options) for messages, options in calls]
    assert [row.id for row in memory.rows()] == [id for each in added for id in each.message_ids]
    assert [each.new for each in added] == [len(each.message_ids) for each in added]


def test_a_repeat_within_a_whole_history_is_kept(memory):
    assert [memory.add(AGAIN * times, session="s").new for times in (1, 2, 3, 3)] == [2, 2, 2, 0]


def test_producers_that_send_one_history_at_once_store_it_once(url):
    with patient(url) as memory, ThreadPoolExecutor(4) as pool:
        for history in (HISTORY[:2], HISTORY, turns(250)):
            added = list(pool.map(lambda each: memory.add(each, session="s"), [history] * 4))
            assert {tuple(each.message_ids) for each in added} == {tuple(row.id for row in memory.rows())}
        assert_sound(memory)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (chat("Book the flight.", "Done."), chat("Book the hotel.", "Done.")),
        ([user("Yes.")] * 150, [user("No.")]),
    ],
)
def test_another_call_that_comes_between_read_and_commit_takes_no_message(memory, ours, theirs):
    def read_and_be_overtaken(*arguments):
        monkeypatch.undo()
        found = conversations.transcript_ends(*arguments)
        memory.add(theirs, session="s")
        return found

    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setattr(conversations, "transcript_ends", read_and_be_overtaken)
    memory.add(ours, session="s")
    assert said(memory) == [each["content"] for each in theirs + ours]


@pytest.mark.parametrize("restored", [False, True])
def test_a_forgotten_message_does_not_come_back_with_its_history(memory, client, restored):
    ids = memory.add(HISTORY[:6], session="s").message_ids
    memory.forget(ids[2])
    if restored:
        exported = list(memory.export())
        client.flushall()
        assert memory.restore(exported).failed == 0
    assert memory.add(HISTORY[:8], session="s").message_ids[:6] == ids
    assert said(memory) == TEXTS[:2] + TEXTS[3:8]
    assert not stored_anywhere(client, TEXTS[2])


def test_a_forgotten_scope_begins_its_sessions_anew(memory):
    memory.add(HISTORY, session="s")
    memory.forget_scope("default")
    assert memory.add(HISTORY, session="s").new == len(HISTORY)


def test_histories_sent_in_an_outage_are_stored_once_under_the_ids_given(server):
    with patient(server.url) as memory:
        memory.add(HISTORY[:4], session="s")
        server.kill()
        added = [memory.add(HISTORY[:end], session="s") for end in (6, 8, 8)]
        server.start()
        assert all(each.spooled for each in added)
        assert [(row.id, row.text) for row in memory.rows()] == list(
            zip(added[-1].message_ids, TEXTS[:8], strict=True)
        )


def test_an_exchange_that_is_said_again_in_an_outage_is_kept(server):
    with patient(server.url) as memory:
        added = [memory.add(each, session="s") for each in (HISTORY[:2], AGAIN)]
        server.kill()
        added += [memory.add(AGAIN, session="s") for _ in range(2)]
        server.start()
        assert [row.id for row in memory.rows()] == [id for each in added for id in each.message_ids]


@pytest.mark.parametrize("messages", ["Yes.", AGAIN, HISTORY])
@pytest.mark.parametrize("session", [None, "s"])
def test_a_call_that_lands_with_no_answer_is_stored_once(server, messages, session):
    with patient(server.url) as memory:
        memory.add(chat("Hi.", "Hello."), session=session)
    with proxy(server, "commit", "dropped") as url, patient(url) as unlucky:
        added = unlucky.add(messages, session=session)
        unlucky._backend.intake.replay.stop()
    with patient(server.url) as memory:
        assert (added.spooled, memory.stats().messages_added) == (True, 2 + len(added.message_ids))
        memory.drain_spool(any_store=True)
        assert [row.id for row in memory.rows()][2:] == added.message_ids


def test_a_message_forgotten_in_the_spool_stays_out_and_takes_no_equal_one(server, tmp_path):
    history = chat("Yes.", "Sure?", "Yes.", "My code is tulip.", "Noted.", "Good.")
    with patient(server.url) as memory:
        memory.add(history[:2], session="s")
        server.kill()
        memory.add(history[:4], session="s")
        ids = memory.add(history[:5], session="s").message_ids
        assert [memory.forget(id).erased for id in ids[2:4]] == [[ids[2]], [ids[3]]]
        assert not any(b"tulip" in path.read_bytes() for path in (tmp_path / "home").glob("spool*"))
        server.start()
        assert said(memory) == ["Yes.", "Sure?", "Noted."]
        assert memory.add(history, session="s").new == 1
        assert said(memory) == ["Yes.", "Sure?", "Noted.", "Good."]
        assert_sound(memory)


def test_a_message_forgotten_in_the_spool_is_erased_under_the_id_that_it_had_before(server):
    with patient(server.url) as earlier:
        earlier.add(HISTORY[:4], session="s")
    with patient(server.url) as memory:
        server.kill()
        assert memory.forget(memory.add(HISTORY[:6], session="s").message_ids[1]).deferred
        server.start()
        assert said(memory) == TEXTS[:1] + TEXTS[2:6]


def test_a_spooled_message_that_another_machine_forgets_does_not_come_back(server, tmp_path):
    with patient(server.url) as memory, server.client() as client:
        client.config_set("min-replicas-to-write", 1)
        ids = memory.add(HISTORY[:4], session="s").message_ids
    with patient(server.url, home=tmp_path / "there") as there, server.client() as client:
        client.config_set("min-replicas-to-write", 0)
        with pytest.raises(NotFoundError):
            there.forget(ids[1])
    with patient(server.url) as memory:
        assert memory.add(HISTORY[:6], session="s").new == 2
        assert said(memory) == TEXTS[:1] + TEXTS[2:6]


marks = st.lists(st.sampled_from(["aa", "ab", "ba"]), max_size=12)


@settings(max_examples=500)
@given(marks, marks, st.booleans())
def test_only_equal_messages_match_and_each_once_and_in_order(stored, sent, whole):
    found = sorted(already_there(stored, sent, whole_repeats=whole).items())
    assert all(sent[position] == stored[place] for position, place in found)
    assert [place for _, place in found] == sorted({place for _, place in found})


@given(marks, marks)
def test_of_a_whole_history_exactly_the_old_turns_match_however_they_repeat(stored, new):
    assert already_there(stored, stored + new, whole_repeats=True) == {at: at for at in range(len(stored))}


@given(marks, marks.filter(lambda sent: len(sent) <= 2))
def test_one_exchange_never_matches_as_a_whole_in_a_longer_session(stored, sent):
    found = already_there(["zz", *stored], sent, whole_repeats=True)
    assert len(found) < len(sent) or not sent


@settings(max_examples=300)
@given(st.integers(0, 6), st.integers(0, 4), st.integers(6, 40))
def test_distinct_turns_are_stored_once_through_any_window_and_regenerations(exchanges, times, window):
    fresh = (f"{number:03d}" for number in count())
    history = [next(fresh) for _ in range(4)]
    stored = list(history)
    for regenerated in [False] * exchanges + [True] * times + [False] * 6:
        new = [next(fresh)] if regenerated else [next(fresh), next(fresh)]
        history[len(history) - regenerated :] = new
        found = already_there(stored, sent := history[-window:], whole_repeats=True)
        assert [mark for at, mark in enumerate(sent) if at not in found] == new
        stored += new


@pytest.mark.parametrize(
    ("first", "again"),
    [("hello hi PIN noted tea nice", "hello hey PIN noted tea fine"), ("PIN noted", "PIN saved")],
)
def test_a_forgotten_message_stays_out_of_a_history_that_is_otherwise_in_doubt(memory, first, again):
    def add(words):
        turns = [{"role": ("user", "assistant")[at % 2], "content": w} for at, w in enumerate(words.split())]
        return memory.add(turns, session="s").message_ids

    memory.forget(add(first)[first.split().index("PIN")])
    add(again)
    texts = [row.text for row in memory.rows()]
    assert ("PIN" in texts, texts[-1]) == (False, again.split()[-1])


def test_an_exchange_that_is_said_again_later_is_stored_after_its_session_was_forgotten(memory):
    chat = [{"role": "user", "content": "Remind me."}, {"role": "assistant", "content": "OK"}]
    memory.add(chat, session="d", at="2026-01-01T00:00:00Z")
    memory.forget_where(session="d")
    assert memory.add(chat, session="d", at="2026-01-01T00:00:00Z").new == 0
    assert memory.add(chat, session="d", at="2026-02-01T00:00:00Z").new == 2
