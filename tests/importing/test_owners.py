import pytest

from memdesk import InvalidInputError

TWO = [{"text": "Likes tea", "user_id": "kim"}, {"text": "Likes tea", "user_id": "mara"}]


@pytest.mark.parametrize(
    ("fields", "scope"),
    [
        ({}, "default"),
        ({"user_id": 7, "agent_id": "barista", "run_id": "r1"}, "7"),
        ({"userId": "auth0|kim"}, "auth0|kim"),
        ({"user_id": None, "metadata": {"user_id": "kim"}}, "kim"),
        ({"agent_id": "kim"}, "agent:kim"),
        ({"agent_id": "barista", "run_id": "r1"}, "agent:barista/run:r1"),
        ({"namespace": "work", "user_id": "kim"}, "work/kim"),
        ({"scope": "{kim}:1"}, "{kim}:1"),
        ({"scope": "work", "user": "kim"}, "work/kim"),
        ({"session_id": "s"}, "default"),
        ({"session_id": "s", "namespace": "work", "memory_hash": "0"}, "namespace:work/session:s"),
    ],
)
def test_an_owner_becomes_a_scope(read, fields, scope):
    assert read([{"text": "x"} | fields]).scopes == [scope]


def test_records_inherit_the_owner_of_what_wraps_them(read):
    wrapped = [{"memories": ["Likes tea"], "user_id": user} for user in ("kim", "mara")]
    assert read(wrapped).scopes == ["kim", "mara"]
    assert read(wrapped[0]).scopes == ["kim"]


def test_lists_named_after_owners_are_not_run_together(read):
    with pytest.raises(InvalidInputError, match="kim, mara"):
        read({"kim": [{"text": "x"}], "mara": [{"text": "x"}]})


@pytest.mark.parametrize(
    "content",
    [
        "name,note\nKim,Likes tea\nMara,Likes tea\n",
        [{"name": n, "notes": ["Likes tea"]} for n in ("Kim", "Mara")],
    ],
)
def test_a_column_that_may_be_the_owner_gets_a_warning(read, content):
    assert "--owner-column" in read(content).warnings[0]
    result = read(content, owner_column="name")
    assert (result.scopes, result.warnings) == (["Kim", "Mara"], [])


@pytest.mark.parametrize("content", [TWO, [TWO[0], "Likes tea"]])
def test_one_scope_takes_one_owner(read, content):
    assert read(content[:1], scope="team").scopes == ["team"]
    with pytest.raises(InvalidInputError, match=r"more than one owner.*--scope-prefix"):
        read(content, scope="team")
    assert read(content, scope="team", ignore_owners=True).scopes == ["team", "team"]


def test_a_prefix_keeps_owners_apart(read):
    assert read([*TWO, "x"], scope_prefix="crm/").scopes == ["crm/kim", "crm/mara", "crm/default"]


def test_two_owners_that_spell_one_scope_are_refused(read):
    with pytest.raises(InvalidInputError, match="more than one owner"):
        read([{"text": "x", "user": "a/b"}, {"text": "x", "namespace": "a", "user": "b"}])


def test_two_owners_and_two_entities_never_merge(load, memory):
    entities = [
        {"type": "entity", "name": name, "entityType": "person", "observations": ["Likes tea.", "喜欢喝茶"]}
        for name in ("Ann", "Mary Ann", "Dr. Ann", "Bob", "小王", "王")
    ]
    assert (load(TWO).duplicates, load(entities).duplicates) == (0, 0)
    assert memory.scopes() == ["default", "kim", "mara"]


def test_the_same_text_or_id_from_another_file_is_not_lost(load, memory):
    load("id,text\n1,Likes tea\n")
    assert load("id,text\n1,Keeps bees\n").stored == 1
    assert load("text,tags,date\nLikes tea,drink,1965-01-02\n").duplicates == 1
    assert [hit.text for hit in memory.search("tea", tags=["drink"])] == ["Likes tea"]
    assert next(memory.rows(status="merged")).created_at.year == 1965
