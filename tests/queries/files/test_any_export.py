"""One table, in many separators, locales, date spellings and layouts, gives the same figures."""

import csv
import io
import random
from datetime import date, timedelta

import pytest

from impact_review.queries.errors import QueryFailed
from tests.queries.files.folders import IN_RANGE, read, save, save_workbook

SQL = f"""SELECT day::date, sum(users), sum(revenue), avg(rate) FROM t
WHERE {IN_RANGE} GROUP BY 1 ORDER BY 1"""
# Each with the order that a reader would have to be told.
DATES = {
    **dict.fromkeys(["%d/%m/%Y", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y 18:45"], "day-first"),
    **dict.fromkeys(["%m/%d/%y", "%m/%d/%Y 6:45:10 PM", "%m-%d-%Y 6:45pm"], "month-first"),
    **dict.fromkeys(["%Y-%m-%d", "%Y%m%d", "%Y.%m.%d", "%d %b %y", "%d-%b-%y", "%A, %B %d, %Y"]),
    **dict.fromkeys(["%Y-%m-%dT00:00:00+02:00", "%Y-%m-%d 00:00:00 +0900"]),
    **dict.fromkeys(["%Y-%m-%d 09:00:00 -0500", "%a %b %d %Y 23:30:00 GMT+0200"]),
    **dict.fromkeys(["%a %b %d %Y 23:30:00 GMT+0200 (Central European Summer Time)"]),
    **dict.fromkeys(["%a %b %d 09:00:00 %Y", "%a %b %d 09:00:00 +0000 %Y", "%b %d, %Y @ 09:00:00"]),
}
# The marks for thousands and for decimals.
LOCALES = [("", "."), (",", "."), (".", ","), ("\u202f", ","), ("\u2019", "."), ("", ",")]
MONEY = ["{}", "${}", "{} €", "EUR {}", "{}\xa0zł"]
TITLES = [
    [],
    [["Daily report"], []],
    [["Report", "Daily"], ["Start date", "2026-01-01"], []],
    [["# ----"], ["# Start date: 20260101"], ["# ----"]],
]
FOOTER = [[], ["Exported by finance@example.com"], ["Confidential"]]
SECOND_TABLE = [[], ["# By country"], ["country", "users"], ["Spain", "7"]]


def export(chance):
    """Saves it, and returns its true rows and the options that say how it is written."""
    form, money = chance.choice([*DATES]), chance.choice(MONEY)
    thousands, point = chance.choice(LOCALES)
    first = date(2026, chance.randint(1, 12), chance.choice([2, 11]))
    table = [
        (first + timedelta(n), chance.randint(1, 9999), chance.randint(1, 10**6) / 100, n / 8)
        for n in range(4)
    ]

    def written(number, decimals):
        return f"{number:,.{decimals}f}".translate({ord(","): thousands, ord("."): point})

    rows = [
        [
            f"{day:{form}}",
            written(n, 0),
            money.format(written(paid, 2)),
            f"{written(100 * rate, 1)} %",
        ]
        for day, n, paid, rate in table
    ]
    total = [["Grand total", "1", money.format("1"), ""]]
    rows = chance.choice([rows, rows + total, total + rows, rows + SECOND_TABLE, rows + FOOTER])
    rows = [*chance.choice(TITLES), ["Day", "Users", "Revenue", "Rate"], *rows]
    if separator := chance.choice([",", ",", ";", "\t", "|", None]):
        page = io.StringIO()
        csv.writer(page, delimiter=separator).writerows(rows)
        save(page.getvalue())
    else:
        save_workbook("t.xlsx", Sheet1=rows)
    options = f"?decimal={'point' if point == '.' else 'comma'}"
    return table, options + (f"&dates={DATES[form]}" if DATES[form] else "")


@pytest.mark.parametrize(
    "seed", [*range(16), *(pytest.param(each, marks=pytest.mark.slow) for each in range(16, 150))]
)
def test_it_gives_the_same_figures_or_names_the_option_that_will(seed):
    table, options = export(random.Random(seed))
    try:
        rows, refusal = read(SQL), None
    except QueryFailed as failure:
        rows, refusal = read(SQL, options), str(failure)
    assert rows == [(day, *map(pytest.approx, figures)) for day, *figures in table]
    if refusal:
        assert all(each in refusal for each in ("t.", 'column "', 'holds "', "in two ways"))
        assert any(each in refusal for each in options[1:].split("&"))
