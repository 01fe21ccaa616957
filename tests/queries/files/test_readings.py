"""What a column is read as, and that a query which converts it by itself is left to."""

from datetime import UTC, date, datetime

import pytest

from impact_review.queries.errors import QueryFailed, QueryRefused
from tests.queries.files.folders import IN_RANGE, read, result, save

MARCH_5 = date(2026, 3, 5)
SHOP = 'day,paid,rate\n20260305,"$1,204.50",12.5%\n20260305,-$4.50,50%\n'
STRIPPED = "sum(try_cast(translate(paid, '$,', '') AS double))"
PARSED = "strptime(day::varchar, '%Y%m%d')::date"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"SELECT day, sum(paid) FROM t WHERE {IN_RANGE} GROUP BY 1", (MARCH_5, 1204.5 - 4.5)),
        (f"SELECT day, {STRIPPED} FROM t WHERE {IN_RANGE} GROUP BY 1", (MARCH_5, 1204.5 - 4.5)),
        (f"SELECT {PARSED}, sum(paid) FROM t GROUP BY 1", (MARCH_5, 1204.5 - 4.5)),
        ("SELECT max(rate), sum(paid), max(day) FROM t", ("50%", 1204.5 - 4.5, 20260305)),
        ("SELECT day, paid AS value, rate AS segment FROM t", (MARCH_5, 1204.5, "12.5%")),
        ("SELECT max(day) FROM t", (MARCH_5,)),
    ],
)
def test_only_the_columns_that_a_query_cannot_do_without_are_converted(sql, expected):
    save(SHOP)
    assert read(sql)[0] == expected


def test_a_percentage_is_noted_only_where_it_was_converted():
    save(SHOP)
    converted = result("SELECT sum(rate) FROM t")
    assert converted.rows == [(0.125 + 0.5,)]
    assert 'column "rate" holds percentages' in converted.files[0].notes[0]
    own = result("SELECT sum(replace(rate, '%', '')::double) FROM t")
    assert (own.rows, own.files[0].notes) == ([(12.5 + 50,)], ())


def test_an_ambiguous_amount_stops_only_a_query_that_needs_it():
    save('day,paid\n2026-03-05,"$1,200"\n')
    assert read(f"SELECT {STRIPPED} FROM t") == [(1200,)]
    with pytest.raises(QueryFailed, match=r'column "paid" holds "\$1,200".*decimal=point'):
        read("SELECT sum(paid) FROM t")


@pytest.mark.parametrize("row", ['2026-07-01,1.554,"12,5%"', "01.07.2026,1.554,x"])
def test_german_thousands_in_a_file_with_commas_are_in_doubt(row):
    save(f"day,users,rate\n{row}\n")
    with pytest.raises(QueryFailed, match=r'In t\.csv, column "users" holds "1\.554"'):
        read("SELECT sum(users) FROM t")
    assert read("SELECT sum(users) FROM t", "?decimal=comma") == [(1554,)]


def test_thousands_with_points_are_in_doubt_beside_a_number_with_no_decimals():
    save("day,users\n2026-07-01,2.100\n2026-07-02,950\n")
    with pytest.raises(QueryFailed, match=r'column "users" holds "2\.100".*decimal=comma'):
        read("SELECT sum(users) FROM t")
    assert read("SELECT sum(users) FROM t", "?decimal=comma") == [(2100 + 950,)]
    save("day,seconds\n2026-07-01,2.100\n2026-07-02,0\n")
    assert read("SELECT sum(seconds) FROM t") == [(2.1,)]


def test_a_two_digit_year_that_comes_first_is_not_taken_for_the_day():
    save("day,n\n26-03-13,1\n26-03-14,2\n")
    with pytest.raises(QueryFailed, match='holds "26-03-13", whose year may come first'):
        read("SELECT max(day) FROM t")


def test_versions_are_not_merged_but_amounts_still_add_up():
    save("v,n\n2.1,1\n2.9,1\n2.10,1\n")
    renamed = "WITH a AS (SELECT v AS w FROM t) SELECT w::varchar AS segment FROM a"
    for sql in ("SELECT v, sum(n) FROM t GROUP BY 1", "SELECT n FROM t WHERE v = '2.10'", renamed):
        with pytest.raises(QueryFailed, match=r'column "v" holds "2\.10".*\?text=v'):
            read(sql)
    assert read(renamed, "?text=v") == [("2.1",), ("2.9",), ("2.10",)]
    assert read("SELECT sum(v) FROM t WHERE v <> 0") == [(pytest.approx(2.1 + 2.9 + 2.1),)]


@pytest.mark.parametrize(
    ("offset", "own_zone", "zone"),
    [
        ("+02:00", "Europe/Berlin", "UTC"),
        ("-04:00", "America/New_York", "UTC"),
        ("Z", "UTC", "America/Los_Angeles"),
    ],
)
def test_a_days_label_keeps_its_date(offset, own_zone, zone):
    save(f"day,n\n2026-07-01T00:00:00{offset},1\n")
    sql = f"SELECT day::date, (day AT TIME ZONE '{own_zone}')::date FROM t"
    assert read(sql, zone=zone) == [(date(2026, 7, 1), date(2026, 7, 1))]


def test_an_order_at_midnight_is_still_an_instant():
    save("day,n\n2026-03-05 00:00:00 +0200,1\n2026-03-05 21:15:30 -0500,1\n")
    assert read(f"SELECT day, n FROM t WHERE {IN_RANGE}") == [
        (datetime(2026, 3, 4, 22, tzinfo=UTC), 1),
        (datetime(2026, 3, 6, 2, 15, 30, tzinfo=UTC), 1),
    ]


def test_dates_in_doubt_are_found_below_rows_that_are_not():
    save("day,n\n" + "01/01/2026,1\n" * 1500 + "01/02/2026,1\n")
    with pytest.raises(QueryFailed, match='holds "01/02/2026", which can be read as a date in two'):
        read("SELECT max(day) FROM t")


def test_a_placeholder_for_never_is_a_date_too():
    save("day,n\n14/01/70,1\n31/12/9999,1\n")
    assert read("SELECT day, n FROM t") == [(date(1970, 1, 14), 1), (date.max, 1)]


def test_a_title_as_wide_as_the_table_is_skipped():
    save("Report,Sign-ups\nStart date,2026-01-01\nday,n\n2026-03-05,4\n2026-03-06,5\n")
    assert read("SELECT * FROM t") == [(MARCH_5, 4), (date(2026, 3, 6), 5)]


def test_a_total_that_is_one_of_each_days_labels_stays():
    save("day,age,n\n2026-03-05,18-24,4\n2026-03-05,Total,4\n2026-03-06,Total,5\n")
    assert read("SELECT sum(n) FROM t WHERE age = 'Total'", "?text=age") == [(4 + 5,)]


def test_what_is_skipped_below_the_table_is_noted():
    save(
        "plan,day,n\n"
        + "Team,2026-03-05,4\n" * 3
        + "Free,,5\n\nSign-ups by plan\nGenerated today\n"
    )
    table = result("SELECT sum(n) FROM t")
    assert table.rows == [(3 * 4 + 5,)]
    assert table.files[0].notes == (
        'In t.csv, the row "Sign-ups by plan" was skipped as a note or another table, with the 1 '
        "row below it.",
    )


@pytest.mark.parametrize("last", ["d,never,", 'd,,"one\n\nTotal\ntwo"', "d,,"])
def test_a_last_row_with_no_date_is_still_a_row(last):
    save("name,ends,remark\n" + "a,2026-03-05,\n" * 3 + f"{last}\n")
    assert read("SELECT count(name) FROM t") == [(4,)]


def test_of_several_tables_the_first_is_read_and_the_receipt_says_so():
    save("# One\nday,n\n20260305,4\n\n# Two\nday,n\n20260305,9\n")
    table = result("SELECT sum(n) FROM t")
    assert table.rows == [(4,)]
    assert "several tables, and only the one on line 2 was read" in table.files[0].notes[0]


def test_a_column_for_each_date_is_read_as_rows_unless_the_query_does_that():
    save("Plan,5 Mar 2026,6 Mar 2026,7 Mar 2026\nFree,1,2,3\nTeam,10,20,30\n")
    rows = read(f"SELECT day, sum(value) FROM t WHERE {IN_RANGE} GROUP BY 1 ORDER BY 1")
    assert rows == [(date(2026, 3, 4 + n), n + 10 * n) for n in (1, 2, 3)]
    assert read('SELECT sum("6 Mar 2026") FROM t') == [(2 + 20,)]
    own = "SELECT sum(n) FROM (UNPIVOT t ON COLUMNS(* EXCLUDE plan) INTO NAME d VALUE n)"
    assert read(own) == [(1 + 2 + 3 + 10 + 20 + 30,)]


@pytest.mark.parametrize("cell", ["{}", '"\t{}"'])
def test_a_column_for_each_date_may_have_a_title_and_a_total(cell):
    header = ",".join(map(cell.format, ["Plan", "2026-03-05", "2026-03-06", "2026-03-07", "Total"]))
    save(f"Sign-ups\n\nUniques\n\n{header}\nFree,1,2,3,6\nTeam,10,20,30,60\nTotal,11,22,33,66\n")
    rows = read("SELECT day, sum(value) FROM t GROUP BY 1 ORDER BY 1")
    assert rows == [(date(2026, 3, 4 + n), n + 10 * n) for n in (1, 2, 3)]


def test_a_download_of_another_kind_is_named():
    save("", "t.xls")
    with pytest.raises(QueryFailed, match=r"Unpack t\.xls, or save it as CSV or \.xlsx"):
        read("SELECT n FROM t")


def test_a_value_that_the_query_cannot_convert_is_named():
    save("day,size\n2026-03-05,large\n")
    for cast in ("size::double", "size::date", "strptime(size, '%Y')"):
        with pytest.raises(QueryFailed, match=r'In t\.csv, column "size" holds "large"'):
            read(f"SELECT {cast} FROM t")


def test_a_slice_up_to_a_column_is_told_how_to_run():
    sql = "SELECT list[{}:two] FROM (SELECT [7, 8, 9] AS list, 2 AS two)"
    with pytest.raises(QueryRefused, match=r"write \[1:two\]"):
        read(sql.format(""))
    assert read(sql.format(1)) == [([7, 8],)]
