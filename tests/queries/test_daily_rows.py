from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import pytest

from impact_review.queries.daily_rows import MAX_SEGMENTS, BadRow, daily_rows, loaded_until
from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.queries.run import Bindings, Table

FIRST, SECOND = date(2026, 6, 1), date(2026, 6, 2)
WEEK = Bindings(FIRST, date(2026, 6, 8), "Europe/Berlin")
COLUMNS = {
    "count": "day value",
    "level": "day value",
    "share": "day numerator denominator",
    "mean": "day numerator denominator sum_squares",
}


def read(kind, rows, columns=None, needs=()):
    table = Table(tuple((columns or COLUMNS[kind]).split()), rows)
    return daily_rows(table, kind, WEEK, needs=needs)


def test_the_frame_has_the_contracts_columns_in_order():
    rows = [(4, True, "x", None, Decimal("1.5"), SECOND), ("8", False, "x", 7, 2, FIRST)]
    result = read("share", rows, "DENOMINATOR Variant note Segment Numerator Day")
    assert list(result.frame) == ["day", "segment", "variant", "numerator", "denominator"]
    assert result.frame.to_numpy().tolist() == [
        [pd.Timestamp(FIRST), "7", "false", 2.0, 8.0],
        [pd.Timestamp(SECOND), "(none)", "true", 1.5, 4.0],
    ]
    assert result.bad == ()


def test_no_rows_give_an_empty_frame_with_the_same_types():
    empty = read("count", [], "day segment value").frame
    assert empty.empty
    assert empty.dtypes.equals(read("count", [(FIRST, "a", 1)], "day segment value").frame.dtypes)


@pytest.mark.parametrize(
    "day",
    [
        "2026-06-02",
        "2026-06-02 23:59:00",
        "2026-06-01T22:30:00Z",
        datetime.fromisoformat("2026-06-02 00:00"),
        datetime.fromisoformat("2026-06-02 00:00+09:00"),
        datetime(2026, 6, 1, 22, tzinfo=UTC),
    ],
)
def test_a_day_may_be_a_timestamp_or_text(day):
    assert read("count", [(day, 1)]).frame["day"].tolist() == [pd.Timestamp(SECOND)]


def test_rows_outside_the_range_are_dropped_unchecked():
    result = read("count", [("2026-05-31", -1), (FIRST, 3), ("2026-06-08", "x"), (date.max, 1)])
    assert (result.frame["value"].tolist(), result.bad) == ([3.0], ())


def test_null_is_missing_except_beside_a_zero_denominator():
    result = read("mean", [(FIRST, None, 0, None), (SECOND, None, 5, None)])
    assert result.frame.iloc[:, 1:].fillna(-1).to_numpy().tolist() == [[0, 0, 0], [-1, 5, -1]]
    assert result.bad == ()


@pytest.mark.parametrize(
    ("kind", "numbers"),
    [
        ("level", (-3,)),
        ("share", (0, 0)),
        ("share", (0.1 + 0.2, 0.3)),
        ("mean", (-6, 2, 18)),
        ("mean", (29.97, 3, 299.4)),
    ],
)
def test_unusual_but_possible_numbers_are_kept(kind, numbers):
    result = read(kind, [(FIRST, *numbers)])
    assert (tuple(result.frame.iloc[0, 1:]), result.bad) == (numbers, ())


@pytest.mark.parametrize(
    ("kind", "numbers", "problem"),
    [
        ("level", (Decimal("NaN"),), "the value is NaN"),
        ("level", (float("-inf"),), "the value is infinity"),
        ("level", ("n/a",), 'the value ("n/a") is not a number'),
        ("count", (-1,), "the value (-1) is negative"),
        ("share", (-1, 10), "the numerator (-1) is negative"),
        ("share", (12, 10), "the numerator (12) is above its denominator (10)"),
        ("mean", (1, -2, 1), "the denominator (-2) is negative"),
        ("mean", (5, 0, 25), "the numerator is 5 but its denominator is 0"),
        ("mean", (10, 2, 49), "the sum_squares (49) is below the least possible"),
    ],
)
def test_an_impossible_row_is_named_and_its_day_reads_as_missing(kind, numbers, problem):
    result = read(kind, [(FIRST, *numbers), (SECOND, *[1] * len(numbers))])
    (bad,) = result.bad
    assert bad.day == FIRST
    assert bad.problem.startswith(problem)
    assert result.frame.iloc[0, 1:].isna().all()
    assert (result.frame.iloc[1, 1:] == 1).all()


def test_a_repeat_blanks_every_segment_of_its_day():
    rows = [(FIRST, "a", 1)] * 3 + [(FIRST, "b", 2), (SECOND, "a", 3)]
    result = read("count", rows, "day segment value")
    assert result.bad == (
        BadRow(day=FIRST, problem='the day appears more than once for segment "a"'),
    )
    assert result.frame["segment"].tolist() == ["a", "b", "a"]
    assert result.frame["value"].fillna(-1).tolist() == [-1, -1, 3]


def test_a_row_with_no_readable_day_is_named_and_left_out():
    result = read("count", [(None, 1), ("June", 1), (FIRST, 2)])
    assert set(result.bad) == {
        BadRow(day=None, problem="the day is NULL"),
        BadRow(day=None, problem='the day ("June") is not a date'),
    }
    assert result.frame["value"].tolist() == [2]


@pytest.mark.parametrize(
    ("kind", "columns", "needs", "message"),
    [
        ("share", "day rate", (), "day, numerator, denominator; it returned day, rate.*ready-made"),
        ("count", "date value", (), "no `day` column"),
        ("count", "day value VALUE", (), "`value` twice"),
        ("count", "day value", ["variant"], "no `variant` column"),
        ("mean", "day numerator denominator", ["sum_squares"], "no `sum_squares` column"),
    ],
)
def test_wrong_columns_are_refused(kind, columns, needs, message):
    with pytest.raises(QueryRefused, match=message):
        read(kind, [], columns, needs)


def test_segments_are_limited():
    rows = [(FIRST, number, 1) for number in range(MAX_SEGMENTS + 1)]
    assert len(read("count", rows[1:], "day segment value").frame) == MAX_SEGMENTS
    with pytest.raises(QueryRefused, match="201 segments"):
        read("count", rows, "day segment value")


@pytest.mark.parametrize(
    "cell", [FIRST, "2026-06-01", "2026-06-01 22:00:00", "2026-06-02T00:00:00+02:00"]
)
def test_freshness_is_an_instant_or_the_end_of_a_local_day(cell):
    loaded = loaded_until(Table(("max",), [(cell,)]), "Europe/Berlin")
    assert loaded.isoformat() == "2026-06-01T22:00:00+00:00"


@pytest.mark.parametrize(
    ("columns", "rows", "error"),
    [
        ("a", [], QueryFailed),
        ("a", [(None,)], QueryFailed),
        ("a", [(42,)], QueryRefused),
        ("a", [(date.max,)], QueryRefused),
        ("a", [(FIRST,), (SECOND,)], QueryRefused),
        ("ab", [(FIRST, SECOND)], QueryRefused),
    ],
)
def test_any_other_freshness_is_an_error(columns, rows, error):
    with pytest.raises(error, match="freshness query returned"):
        loaded_until(Table(tuple(columns), rows), "UTC")
