from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from mutuals.errors import InputError, UsageError
from mutuals.read.times import moment, to_seconds
from tests.read.reading import read

DAY = datetime(2024, 1, 31, tzinfo=UTC).timestamp()
EVENING = DAY + 21.5 * 3600

DAYS = [
    *["2024-01-31", " 2024-01-31 ", "2024/1/31", "2024.01.31", "2024年1月31日", "20240131"],
    *["31 Jan 2024", "31-JAN-24", "31st of January, 2024", "January 31, 2024", "Wednesday, Jan. 31 2024"],
]
EVENINGS = [
    *["2024-01-31T21:30:00Z", "2024-01-31 21:30", "2024-01-31 22:30:00+01", "2024-01-31 21:30:00 UTC"],
    *["2024-02-01T03:00:00.000+05:30", "2024-01-31 13:30:00 -0800", "20240131T213000Z", "20240131213000"],
    *["1/31/2024 9:30 PM", "1/31/24, 9:30\u202fp.m.", "Wed, 31 Jan 2024 21:30:00 GMT"],
    *["Wed Jan 31 21:30:00 +0000 2024", "Wed Jan 31 2024 22:30:00 GMT+0100 (Central European Time)"],
    *["1706736600", "1706736600.0", "1.7067366e9", "1706736600000", "1706736600000000"],
]


def seconds(values, kind=None):
    return to_seconds(
        pa.chunked_array([values[:1], values[1:]], kind or pa.array(values).type), "t"
    ).to_pylist()


@pytest.mark.parametrize(
    ("text", "expected"), [*((text, DAY) for text in DAYS), *((text, EVENING) for text in EVENINGS)]
)
def test_written_times(text, expected):
    assert moment(text) == expected


def test_a_column_may_mix_shapes_and_units():
    assert set(seconds(DAYS)) == {DAY}
    assert set(seconds(EVENINGS)) == {EVENING}
    assert seconds([int(DAY) * 1000**power for power in range(4)]) == [DAY] * 4


def test_noon_and_midnight():
    assert seconds(["1/31/2024 12:00 AM", "1/31/2024 12:00 PM"]) == [DAY, DAY + 12 * 3600]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (date(2024, 1, 31), pa.date32()),
        (date(2024, 1, 31), pa.date64()),
        (datetime(2024, 1, 31), pa.timestamp("ns")),
        (datetime(2024, 1, 31, 9, tzinfo=timezone(timedelta(hours=9))), pa.timestamp("s", "+09:00")),
        (Decimal(int(DAY)), pa.decimal128(12, 2)),
        ("2024-01-31", pa.dictionary(pa.int8(), pa.string())),
    ],
)
def test_typed_times(value, kind):
    assert seconds([value], kind) == [moment(value)] == [DAY]


def test_small_numbers_are_seconds_and_years_are_years():
    assert seconds([0, 2000, 20_240_131]) == [0, 2000, 20_240_131]
    assert seconds([197001, 197002]) == [0, 31 * 86_400]
    assert seconds([1970, 1971]) == [0, 365 * 86_400]


def test_one_date_settles_the_order_of_all():
    assert (
        seconds(["01/02/2024", "31/01/2024"]) == seconds(["02/01/2024", "01/31/2024"]) == [DAY + 86_400, DAY]
    )
    assert moment("01/01/2024") == DAY - 30 * 86_400


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2024", "01/02/2024"], "'01/02/2024' in row 2, which could be day/month/year or month/day"),
        (["24/01/15"], "could be day/month/year or year/month/day"),
        (["31/01/2024", "30/01/2024", "01/31/2024"], "row 3, which is not day/month/year"),
        ([45322, 45323], "spreadsheet"),
        (["2024-01-31", "2024-02-30"], "'2024-02-30' in row 2, which is not a time"),
        ([20240131, 20240230], "20240230 in row 2, which is not a time"),
        (["2024-01-31 25:00"], "not a time"),
        (["2024-01-31 09:00 CST"], "not a time"),
        (["2024-01-31", " "], "no time in row 2"),
        ([1, None], "no time in row 2"),
        ([1.0, float("nan")], "no time in row 2"),
        (["1", "inf"], "not a time"),
        ([True], "holds bool values"),
    ],
)
def test_doubtful_times_get_a_message(values, message):
    with pytest.raises(InputError, match=message):
        seconds(values)


def test_a_bad_flag_is_a_bad_call():
    with pytest.raises(UsageError, match="--as-of has 'yesterday'"):
        moment("yesterday")


def test_a_date64_may_hold_a_time_of_day():
    assert to_seconds(pa.array([1500]).view(pa.date64()), "t").to_pylist() == [1.5]


def test_a_null_among_categories_is_a_missing_time():
    with pytest.raises(InputError, match="no time in row 2"):
        to_seconds(pa.DictionaryArray.from_arrays([0, 1], ["2024-01-31", None]), "t")


@pytest.mark.parametrize("first", [date(2024, 1, 31), datetime(2024, 1, 31), "31 Jan 2024", int(DAY)])
@pytest.mark.parametrize("second", [datetime(2024, 1, 31, 21, 30), np.datetime64("2024-01-31T21:30")])
@pytest.mark.parametrize("step", [1, -1])
def test_python_values_may_mix_kinds_of_time(first, second, step):
    rows = [{"user": 1, "friend": 2, "at": at} for at in (first, second, None, float("nan"))][::step]
    assert read(rows, time="at", where="at>=2024-01-01").time.to_pylist() == [DAY, EVENING][::step]


def test_a_date_among_ids_is_refused():
    with pytest.raises(InputError, match="holds Python date values"):
        read([("ann", "bob"), ("ann", date(2024, 1, 2))])
