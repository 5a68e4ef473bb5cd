from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from memdesk import InvalidInputError
from memdesk._api.importing.dates import read_time


@pytest.mark.parametrize(
    "spelling",
    [
        "2025-03-14T15:30:00Z",
        "2025-03-14 23:30+0800",
        "2025/3/14 15:30",
        "2025.03.14 15:30:00 UTC",
        "14.03.2025 15:30",
        "3/14/2025 3:30 PM",
        "15:30 14/03/2025",
        "14 Mar 2025 15:30",
        "14-Mar-25 15:30",
        "March 14th, 2025 at 3:30 pm",
        "Fri, 14 Mar 2025 15:30:00 GMT",
        "Fri Mar 14 2025 23:30:00 GMT+0800 (中国标准时间)",
        "2025-03-14 23:30 UTC+8",
        "2025年3月14日 星期五 下午3点30分",
        "２０２５／０３／１４ １５：３０",
        "20250314153000",
        "202503141530",
        "45730,645833333",
        1741966200,
        1741966200.0,
        "1741966200000",
        1741966200000000000,
    ],
)
def test_spellings_of_one_moment(spelling):
    assert read_time(spelling, None, UTC) == datetime(2025, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling",
    [
        "2025", "March 2025", "14 March", "3/4", "09:30", "soon", "2025-02-30", "2025-14-03", "03 04 2025",
        "03 04 2025 10:00 UTC", "2025-03-14 09:30 CST", "0001-01-01T00:00+08:00", "9" * 500, True, [],
        "1.74E+12",
    ],
)  # fmt: skip
def test_what_is_not_one_whole_date_is_refused(spelling):
    with pytest.raises(ValueError, match=r"whole date|offset"):
        read_time(spelling, None, UTC)


def test_a_time_with_no_zone_is_in_the_configured_one():
    assert read_time("2025-03-14 08:00", None, ZoneInfo("Asia/Shanghai")) == datetime(2025, 3, 14, tzinfo=UTC)


def dated(*dates):
    return "text,date\n" + "".join(f"x,{date}\n" for date in dates)


@pytest.mark.parametrize(
    "dates",
    [["03/04/2025"], ["03/04/2025", "2025-01-31"], ["3.4.2025", "14.3.2025", "3.14.2025"], ["14/03/25"]],
)
def test_an_ambiguous_date_names_its_line_and_the_flag(read, dates):
    with pytest.raises(InvalidInputError, match=f"Line 2: the date {dates[0]} .*--date-order"):
        read(dated(*dates))


def test_the_flag_or_the_last_line_of_the_file_settles_the_order(read):
    assert read(dated("03/04/2025"), date_order="mdy").records[0].created_at.month == 3
    assert read(dated(*["03/04/2025"] * 2000, "25/12/2025")).records[0].created_at.month == 4
    assert read(dated("04/04/2025")).records[0].created_at.month == 4
    assert list(read(dated("03/14/2025"), date_order="dmy").errors) == [2]
