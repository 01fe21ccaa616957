"""A folder of files as a source: one exported table, saved in the ways that people save it."""

import hashlib
import os
import sys
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import pytest
from sqlalchemy import make_url

from impact_review import Settings
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.queries.databases.files import FilesSession
from impact_review.queries.errors import QueryError, QueryFailed, SourceUnreachable
from impact_review.queries.files.folder import MAX_FILE_BYTES
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.queries.session import QueryRequest
from impact_review.queries.tokens import tokenize
from impact_review.review.calendar import Span
from impact_review.review.receipts import Receipt
from tests.support.plans import INVITES, a_plan

CLEAN = """\
day,plan,seats,amount
2026-03-04,Café,1200,1234.5
2026-03-04,Café,3,20.25
2026-03-14,"Team, large",15,-4.75
"""
SQL = """SELECT day, plan, sum(seats), sum(amount) FROM orders
WHERE day >= :start AND day < :end GROUP BY ALL ORDER BY day, plan"""
SUMS = [
    (date(2026, 3, 4), "Café", 1200 + 3, 1234.5 + 20.25),
    (date(2026, 3, 14), "Team, large", 15, -4.75),
]
MARCH = Bindings(date(2026, 3, 1), date(2026, 4, 1), "Europe/Madrid")
TIMEOUT = timedelta(seconds=60)


def separated_by(separator):
    return CLEAN.replace(",", separator).replace(f"Team{separator}", "Team,")


def dated(fourth, fourteenth):
    return CLEAN.replace("2026-03-04", fourth).replace("2026-03-14", fourteenth)


GERMAN = separated_by(";").replace(".", ",").replace("1234", "1.234")
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "spaces after separators": separated_by(", "),
    "sep line": "sep=;\n" + separated_by(";"),
    "decimal comma": GERMAN,
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands commas in both": CLEAN.replace("1234.5", '"1,234.5"').replace("1200", '"1,200"'),
    "the same, with tabs": separated_by("\t").replace("1234.5", "1,234.5").replace("1200", "1,200"),
    "thousands spaces": CLEAN.replace("1200", "1\xa0200"),
    "typographic minus": CLEAN.replace("-4.75", "\u22124.75"),
    "header case": CLEAN.replace("day,plan,seats", "DAY, Plan ,Seats"),
    "title": "Orders, March\n\n" + CLEAN,
    "padded title": "Orders,,,\nExported,2026-04-01,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("20.25\n", "20.25\n\n,,,\n  \n") + ",,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "day first": dated("04/03/2026", "14/03/2026"),
    "month first": dated("3/4/26", "3/14/26"),
    "month names": dated("4 Mar 2026", "14 Mar 2026"),
    "two-digit year": dated("4 Mar 26", "14 Mar 26"),
    "title of pairs": "Report,Orders\nStart date,2026-01-01\n# ---\n" + CLEAN,
    "total": CLEAN + "Total,,1218,1250\n",
    "total among labels": CLEAN + ",Grand total,1218,1250\n",
    "totals and an average": CLEAN + "Total: Search,,1218,1250\nTotals,,1218,1250\nMean,,406,417\n",
    "footnote": CLEAN + "Exported on 1 April by finance@example.com\n",
    "padded footer": CLEAN + ",,,\nGenerated,2026-04-01,,\nConfidential,,,\n",
    "another table below": CLEAN + "\nCountry,Users\nSpain,4\n",
    "two exports joined": CLEAN.replace("20.25\n", "20.25\nday,plan,seats,amount\n"),
    "comment among the rows": CLEAN.replace("20.25\n", "20.25\n# Second week\n"),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"')
    .replace("20.25", "$20.25")
    .replace("-4.75", "($4.75)"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": separated_by("\t").encode("utf-16"),
    "German Excel": ("Aufträge;;;\n" + GERMAN).replace("\n", "\r\n").encode("cp1252"),
}


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "exports [1]"
    path.mkdir()
    return path


def save(folder, content, name="orders.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def read(folder, sql=SQL, options=""):
    source = Source("exports", f"files:///{folder}{options}")
    return run_query(source, sql, MARCH, timeout=TIMEOUT).rows


@pytest.mark.parametrize("variant", SAVED_AS)
def test_every_way_to_save_it_gives_the_same_sums(folder, variant):
    save(folder, SAVED_AS[variant])
    assert read(folder) == SUMS


def test_parquet_and_tsv_files_are_tables_too(folder):
    save(folder, CLEAN, "export.txt")
    duckdb.from_csv_auto(str(folder / "export.txt")).to_parquet(str(folder / "orders.parquet"))
    save(folder, "Plan name\tPrice\nCafé\t2\n", "Price list.TSV")
    joined = 'SELECT sum(seats * price) FROM orders JOIN "price list" ON plan = "plan name"'
    assert read(folder) == SUMS
    assert read(folder, joined) == [((1200 + 3) * 2,)]


@pytest.mark.parametrize(
    ("content", "column", "value", "option"),
    [
        (dated("04/03/2026", "04/03/2026"), "day", "04/03/2026", "?dates=day-first"),
        (dated("03/04/2026", "03/04/2026"), "day", "03/04/2026", "?dates=month-first"),
        (CLEAN.replace("1200", '"1,200"'), "seats", "1,200", "?decimal=point"),
        (GERMAN.replace("1200", "1.200"), "seats", "1.200", "?decimal=comma"),
        (
            dated("04/03/26", "14/03/26") + "14/03/25,Team,1,1\n",
            "day",
            "04/03/26",
            "?dates=day-first",
        ),
    ],
)
def test_an_ambiguous_column_waits_for_an_option(folder, content, column, value, option):
    save(folder, content)
    with pytest.raises(QueryFailed) as failure:
        read(folder)
    assert str(failure.value).startswith(f'In orders.csv, column "{column}" holds "{value}"')
    assert option in str(failure.value)
    assert read(folder, options=option)[0] == SUMS[0]


def test_three_decimals_are_decimals_in_a_plain_csv_file(folder):
    save(folder, "day,amount\n2026-03-04,1.125\n")
    assert read(folder, "SELECT amount FROM orders") == [(1.125,)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Checked,,1218,1250\n", 'In orders.csv, column "day" holds "Checked"'),
        (CLEAN.replace("20.25", "#DIV/0!"), 'column "amount" holds "#DIV/0!"'),
        (CLEAN.replace("1200", "1,200"), 'the row "2026-03-04,Café,1,200,1234.5" does not have'),
        (CLEAN.replace(",-4.75", ""), "does not have the 4 cells of the header on line 1"),
        (CLEAN.replace("\n", ",Seats\n"), 'two columns are named "Seats"'),
        (CLEAN.replace("5\n", "5 kg\n"), '^In orders.csv, column "amount" holds text, [^I]*$'),
        (dated("46085", "46095"), '^In orders.csv, column "day" holds numbers, [^I]*$'),
        (CLEAN.replace("seats", "seat"), 'no column "seats".* orders.csv .* Did you mean "seat"'),
        (CLEAN.replace("5\n", "5 €\n").replace("20.25 €", "$2"), 'holds ".2", .* same currency'),
        (dated("4 Mar 2026 9:00 CST", "4 Mar 2026 9:00 CST"), 'column "day" holds text'),
        (CLEAN + "\nDay,Users\n2026-03-04,4\n", "several tables, save each"),
        (CLEAN + "2026-03-1", 'the row "2026-03-1" does not have the 4 cells'),
        (CLEAN + "\nChecked\n2026-03-15,Team,1,2\n", 'the row "Checked" does not have'),
        (CLEAN.partition("\n")[0], "no rows under the header"),
        ("", "no row names the columns"),
        (b"PK\x03\x04\0\0\xff\x81", "Save it as CSV UTF-8"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(folder, content, message):
    save(folder, content)
    with pytest.raises(QueryFailed, match=message):
        read(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_last_row_of_a_long_file_counts_as_much_as_the_first(folder, encoding):
    rows = "03/03/2026,Team,1,2\n" * 20_000 + "03/03/2026,Café,1,0.5\n"
    save(folder, f"day,plan,seats,amount\n{rows}".encode(encoding))
    assert sorted(read(folder)) == [
        (date(2026, 3, 3), "Café", 1, 0.5),
        (date(2026, 3, 3), "Team", 20_000, 2 * 20_000),
    ]


@pytest.mark.parametrize(
    ("usual", "last"),
    [
        ("2026-03-04", "03/04/26"),
        ("2026-03-04 10:00:00", "2026-03-04 10:00+02"),
        ("2026-03-04", "2026-02-30"),
        ("2.5", "inf"),
        ("2.5", "2,5"),
        ("2", "two"),
    ],
)
def test_a_stray_value_far_down_is_found(folder, usual, last):
    save(folder, "plan;cell\n" + f"Team;{usual}\n" * 2000 + f"Team;{last}\n")
    with pytest.raises(QueryFailed) as failure:
        read(folder, "SELECT max(cell) FROM orders")
    assert f'column "cell" holds "{last}"' in str(failure.value)


def test_labels_stay_labels(folder):
    save(folder, "postcode,region,band,amount\n01234,NA,1,n/a\n90210,EU,2,5\n10001,NA,3+,\n")
    assert read(folder, "SELECT * FROM orders", "?text=Band") == [
        ("01234", "NA", "1", None),
        ("90210", "EU", "2", 5),
        ("10001", "NA", "3+", None),
    ]


def test_an_instant_falls_on_its_day_in_the_reviews_zone(folder):
    save(folder, "paid,note\n2026-03-04T23:30:00Z,late\n")
    assert read(folder, "SELECT paid::date FROM orders") == [(date(2026, 3, 5),)]


def test_only_the_files_and_columns_named_are_read(folder):
    save(folder, CLEAN.replace("1200", '"1,200"') + ",,,\n")
    save(folder, b"\0", "broken.parquet")
    assert read(folder, "SELECT 1") == [(1,)]
    assert read(folder, "SELECT count(*) FROM orders") == [(3,)]
    assert read(folder, "SELECT sum(amount) FROM orders") == [(1234.5 + 20.25 - 4.75,)]
    with pytest.raises(QueryFailed, match=r"In broken\.parquet, the content is not whole Parquet"):
        read(folder, "SELECT * FROM broken")


def test_a_table_has_exactly_one_file(folder):
    save(folder, CLEAN)
    with pytest.raises(QueryFailed, match=r'no table "sales".*"orders"'):
        read(folder, "SELECT * FROM sales")
    save(folder, CLEAN, "Orders.tsv")
    with pytest.raises(QueryFailed, match=r"Orders\.tsv and orders\.csv would share"):
        read(folder)


@pytest.mark.parametrize(
    "sql", ["FROM read_csv('{}')", "FROM read_text('{}')", "FROM glob('{}')", "FROM '{}'"]
)
def test_no_other_file_can_be_read(folder, sql):
    save(folder.parent, CLEAN, "private.csv")
    with pytest.raises(QueryError, match=r"Permission Error|has no table"):
        read(folder, "SELECT * " + sql.format(folder.parent / "private.csv"))


def test_duckdb_itself_would_refuse_a_write(folder):
    with closing(FilesSession(make_url(f"files:///{folder}"), 1, {})) as session:
        session.fetch(QueryRequest(tokenize("SELECT 1", "duckdb"), {}, "UTC", TIMEOUT, 10, 1000))
        for sql in (f"COPY (SELECT 1) TO '{folder}/new.csv'", "SET enable_external_access = true"):
            with pytest.raises(duckdb.Error):
                session._connection.execute(sql)
    assert not list(folder.iterdir())


def test_a_file_over_the_limit_is_refused_unread(folder):
    save(folder, "")
    os.truncate(folder / "orders.csv", MAX_FILE_BYTES + 1_000_000)
    with pytest.raises(QueryFailed, match=r"251 MB in orders\.csv, over the limit of 250 MB"):
        read(folder)


def test_a_mistaken_url_says_what_to_fix(folder):
    with pytest.raises(SourceUnreachable, match="the path is not a folder"):
        read(folder / "missing", "SELECT 1")
    with pytest.raises(QueryFailed, match="takes only these options: decimal=point"):
        read(folder, "SELECT 1", "?dates=dmy")


def test_without_duckdb_the_extra_is_named(folder, monkeypatch):
    monkeypatch.delitem(sys.modules, "impact_review.queries.databases.files")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(SourceUnreachable, match="the `duckdb` extra"):
        read(folder, "SELECT 1")


def test_a_relative_folder_is_beside_the_settings_file():
    Path("impact-review.toml").write_text('sources.exports = "files:///data?dates=day-first"')
    assert Settings().source_urls["exports"] == f"files:///{Path.cwd()}/data?dates=day-first"


def test_the_receipt_has_each_files_hash_and_time(folder):
    save(folder, CLEAN)
    saved = datetime(2026, 4, 1, tzinfo=UTC)
    os.utime(folder / "orders.csv", (saved.timestamp(), saved.timestamp()))
    sql = """SELECT day, count(*) AS numerator, sum(seats) AS denominator FROM orders
    WHERE day >= :start AND day < :end GROUP BY 1"""
    plan = a_plan(metrics=[INVITES | {"sql": sql, "freshness": "SELECT max(day) FROM orders"}])
    query = Query(plan, plan.metrics[0], Span(MARCH.start, MARCH.end))
    receipt = Fetcher({"warehouse": f"files:///{folder}"}, TIMEOUT).fetch(query)
    assert [(each.name, each.sha256, each.modified_at) for each in receipt.files] == [
        ("orders.csv", hashlib.sha256(CLEAN.encode()).hexdigest(), saved)
    ]
    assert Receipt.model_validate_json(receipt.model_dump_json()) == receipt
    assert Receipt.model_validate_json(receipt.model_dump_json(exclude={"files"})).files == ()
