import csv
import io
from datetime import UTC, datetime

import pytest

from memdesk import InvalidInputError

HEADER = ["text", "user_id", "created_at", "importance", "tags", "source"]
ROWS = [
    ["Mara keeps bees.", "mara", "2025-03-14", "0.8", "hobby, farm", "chat"],
    ['Lives in Málaga; calls it "home",\nmostly', "kim", "2025-04-03", "0.25", "travel", "007"],
    ["用户养了一只橘猫", "kim", "2025-11-25", "", "", ""],
]


def table(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


CLEAN = table()
SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": table(delimiter="\t").encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "decimal commas": table(delimiter=";").replace(";0.", ";0,"),
    "percent": CLEAN.replace("0.8", "80%"),
    "no value": CLEAN.replace("2025-11-25,", "2025-11-25,n/a"),
    "sep line": "sep=|\n" + table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "headers": table([" TEXT ", "User ID", "createdAt", "Importance (0-1)", "Tags ", "Source"]),
    "reversed": table(HEADER[::-1], [row[::-1] for row in ROWS]),
    "empty rows": table(rows=[[], ROWS[0], [""] * 6, ["  "], *ROWS[1:], [""] * 6]),
    "empty column": table([*HEADER, ""], [[*row, ""] for row in ROWS]),
    "short row": CLEAN.replace(",,,\n", "\n"),
    "title": "Notes,,,,,\n,,,,,\n" + CLEAN,
    "bare title": "Memory\n" + CLEAN,
    "details": "# Exported: 2025-12-01\nBy,Kim\n" + CLEAN,
    "total": CLEAN + "Total,,,1.05,,\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "joined": table(rows=ROWS[:1]) + "\ufeff" + table(rows=ROWS[1:]),
    "day first": CLEAN.replace("2025-03-14", "14/03/2025").replace("2025-04-03", "03/04/2025"),
    "month first": CLEAN.replace("2025-11-25", "11/25/2025").replace("2025-04-03", "4/3/2025"),
    "list cell": CLEAN.replace("hobby, farm", "['hobby', 'farm']"),
}


def test_columns_become_arguments_and_the_rest_metadata(read):
    first, second, third = read(CLEAN).records
    assert (first.scope, first.tags, first.importance) == ("mara", ("hobby", "farm"), 0.8)
    assert first.created_at == datetime(2025, 3, 14, tzinfo=UTC)
    assert (second.text, second.metadata) == (ROWS[1][0], {"user_id": "kim", "source": "007"})
    assert (third.importance, third.tags) == (0.5, ())


@pytest.mark.parametrize("name", ["", "notes.CSV", "notes.txt"])
@pytest.mark.parametrize("variant", SAVED)
def test_a_table_saved_another_way_gives_the_same_records_and_ids(read, variant, name):
    result = read(SAVED[variant], name)
    assert (result.records, result.errors) == (read(CLEAN).records, {})


def test_chinese_headers(read):
    content = (
        "记忆导出\n内容（必填）,用户,日期,时间,标签\n养了一只橘猫,小李,2025年3月14日,下午3:05,宠物、家\n"
    )
    (record,) = read(content.encode("gbk"), encoding="gbk").records
    assert (record.text, record.scope, record.tags) == ("养了一只橘猫", "小李", ("宠物", "家"))
    assert record.created_at == datetime(2025, 3, 14, 15, 5, tzinfo=UTC)


@pytest.mark.parametrize("title", ["", "Notes\n\n"])
def test_a_comma_is_text_in_a_table_of_one_column(read, title):
    content = f'{title}text\nnote, buy milk\n"Porto, Portugal"\nMara keeps bees.\n'
    assert read(content, "a.csv").texts == ["note, buy milk", "Porto, Portugal", "Mara keeps bees."]


@pytest.mark.parametrize(
    "content",
    [
        "Note, buy milk\nKim lives in Porto, Portugal\nMara, Lena and Kim met.\n",
        "Kim is here.\nThe fields are id, text, date, tags\nMara keeps bees.\n",
        'Notes\n"Hello" she said\n',
        "[x] Buy milk\n{name} said so\n",
        '["Dune"] is her favourite\n',
        "1,200 people came\n2,400 left\n",
    ],
)
def test_prose_is_not_taken_for_a_table_or_json(read, content):
    assert read(content).texts == content.splitlines()


@pytest.mark.parametrize("name", ["", "a.csv"])
@pytest.mark.parametrize("title", ["", "Notes\n"])
def test_a_table_with_no_known_text_column_asks_for_it(read, name, title):
    content = f"{title}kind,Saying\nnote,Buy milk\nfact,Bees sting\n"
    with pytest.raises(InvalidInputError, match=r"kind, Saying.*--column"):
        read(content, name)
    assert read(content, name, column="saying").texts == ["Buy milk", "Bees sting"]
    with pytest.raises(InvalidInputError, match="no column called sayings"):
        read(content, name, column="sayings")


def test_a_table_with_no_header_is_read_by_number(read):
    result = read("kim;Likes tea, black\nmara;Keeps bees\n", column="2", owner_column="1")
    assert (result.texts, result.scopes) == (["Likes tea, black", "Keeps bees"], ["kim", "mara"])


def test_a_bad_row_is_named_by_its_line_and_takes_no_other_with_it(read):
    lines = [
        "text,importance,user",
        '"Two\nlines",1,kim',
        "Porto, Portugal,1,kim",
        '"Never closed,1,kim',
        "Kept,1,kim",
        "Too much,7,kim",
        ",1,kim",
        "Whose",
        '"Also kept",0,kim',
    ]
    result = read("\n".join(lines))
    assert (result.texts, list(result.errors)) == (["Two\nlines", "Kept", "Also kept"], [4, 5, 7, 8, 9])


def test_a_tsv_with_no_quoting_may_start_a_text_with_a_quote(read):
    assert read('text\tuser\n"Dune" is her favourite\tkim\n', format="tsv").texts == [
        '"Dune" is her favourite'
    ]


def test_a_column_of_remarks_is_taken_for_the_text_with_a_warning(read):
    assert "--column" in read("saying,notes\nBees sting,checked\n").warnings[0]


def test_a_long_cell_is_read_and_one_over_the_limit_fails_alone(read):
    result = read(table(["text", "user"], [["x\n" * 200_000 + "x", "a"], ["y" * 2**21, "a"], ["z", "a"]]))
    assert ([len(text) for text in result.texts], len(result.errors)) == ([400_001, 1], 1)


def test_a_metadata_cell_is_parsed_and_may_name_the_owner(read):
    (record,) = read(table(["text", "Metadata"], [["x", '{"user_id": "kim", "n": 1}']])).records
    assert (record.scope, record.metadata) == ("kim", {"user_id": "kim", "n": 1})


@pytest.mark.parametrize(
    "content",
    [
        "| user | text |\n|---|---|\n| kim | Likes tea |\n",
        "| user | text |\n| :-- | :-: |\n| kim | Likes tea |\n",
        "user | text\n--- | ---\nkim | Likes tea\n",
        " text      | user\n-----------+-----\n Likes tea | kim\n",
    ],
)
def test_the_rule_under_a_header_is_no_memory(read, content):
    result = read(content)
    assert (result.texts, result.scopes, result.errors) == (["Likes tea"], ["kim"], {})


def test_an_escaped_bar_does_not_shift_a_text_into_the_owners_column(read):
    result = read("| text | user |\n|---|---|\n| tea \\| coffee | kim |\n| Keeps bees | kim |\n")
    assert (result.scopes, list(result.errors)) == (["kim"], [3])
