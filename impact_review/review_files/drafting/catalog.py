"""The tables that a source lists, and their columns. Only a file's rows are read here."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from sqlalchemy import URL
from sqlglot import Dialect, exp

from impact_review.database_urls import parse_url
from impact_review.queries.errors import QueryError
from impact_review.queries.files.columns import Column, Contents
from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.queries.session import Options
from impact_review.review_files.drafting.database import Database

# Each gives a schema, whether that goes without saying, a table, a column and its type.
_STANDARD = """
    SELECT table_schema, table_schema = {current}, table_name, column_name, data_type
    FROM {columns}
    WHERE LOWER(table_schema) NOT IN ('information_schema', 'pg_catalog', 'pg_internal') {more}
    ORDER BY table_schema, table_name, ordinal_position
"""
# Its information_schema lacks materialized views, and lists each partition as a table.
_POSTGRES = """
    SELECT nspname, pg_table_is_visible(c.oid), relname,
           CASE WHEN has_schema_privilege(n.oid, 'USAGE')
                 AND has_column_privilege(c.oid, attnum, 'SELECT') THEN attname END,
           CASE WHEN typtype = 'e' THEN 'enum' ELSE CAST(typname AS text) END
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    JOIN pg_type t ON t.oid = atttypid
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
      AND nspname !~ '^(pg_|information_schema$|_timescaledb)'
    ORDER BY nspname, relname, attnum
"""
_CLICKHOUSE = """
    SELECT c.database, c.database = currentDatabase(), c.table, c.name, c.type
    FROM system.columns AS c
    WHERE lower(c.database) NOT IN ('system', 'information_schema')
      AND currentDatabase() IN (c.database, 'default')
    ORDER BY c.database, c.table, c.position
"""
_SQLITE = """
    SELECT name FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name
"""
_ITS_OWN_DATABASE = """
    AND table_schema = COALESCE(DATABASE(), table_schema)
    AND table_schema NOT IN ('mysql', 'performance_schema', 'sys')
"""
# It also leaves out GA4's intraday tables, whose rows the daily ones repeat.
_SHARDS = "_TABLE_SUFFIX BETWEEN FORMAT_DATE('%Y%m%d', :start) AND FORMAT_DATE('%Y%m%d', :end)"
_A_SHARD = re.compile(r"(?<=_)(intraday_)?20\d{6}$")


@dataclass(frozen=True)
class Listed:
    """A table or a view."""

    schema: str
    name: str
    # As a FROM clause has it.
    sql: str
    # The SQL of each, by its name in snake case.
    columns: dict[str, str]
    # Those that are declared as times or dates.
    times: tuple[str, ...] = ()
    # Why it cannot be read, if that is known already.
    problem: str | None = None
    # Of a file: how it was read, and each column that a query can use, by its name in snake case.
    contents: Contents | None = None
    read_as: dict[str, Column] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def partition(self) -> str | None:
        """BigQuery's tables of one day each are listed as one, whose name ends in a star."""
        return _SHARDS if self.sql.endswith("_*`") else None

    def find(self, *patterns: str) -> list[str]:
        """The columns that match, those of the first pattern first."""
        found = (name for each in patterns for name in self.columns if re.fullmatch(each, name))
        return list(dict.fromkeys(found))


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return "_".join(re.findall(r"[a-z0-9]+", unaccented.lower()))


def read_catalog(database: Database) -> list[Listed]:
    database.run("SELECT 1")  # A source that is out of reach must not pass for an empty one.
    url, dialect = parse_url(database.source.url, "the source"), database.dialect
    if url.get_backend_name() == "files":
        return list(_files(url, database.source.options))
    if dialect == "sqlite":
        return list(_one_by_one(database, (name for (name,) in database.run(_SQLITE).rows)))
    sql = _query(dialect, url.database, str(url.query.get("location", "us")))
    tables: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for schema, is_implied, table, column, kind in database.run(sql).rows:
        name = _A_SHARD.sub("*", table) if dialect == "bigquery" else table
        tables["" if is_implied else schema, name][column or ""] = str(kind)
    return [listed_as(*where, types, dialect) for where, types in tables.items()]


def _query(dialect: str, dataset: str | None, location: str) -> str:
    columns, current, more = "information_schema.columns", "CURRENT_SCHEMA()", ""
    match dialect:
        case "postgres":
            return _POSTGRES
        case "clickhouse":
            return _CLICKHOUSE
        case "mysql":
            current, more = "DATABASE()", _ITS_OWN_DATABASE
        case "trino":
            current = "CURRENT_SCHEMA"
        case "bigquery":
            place = _quoted(dataset or f"region-{location.lower()}", dialect)
            columns, current = f"{place}.INFORMATION_SCHEMA.COLUMNS", "''"
    return _STANDARD.format(columns=columns, current=current, more=more)


def _one_by_one(database: Database, names: Iterable[str]) -> Iterator[Listed]:
    for name in names:
        sql = _quoted(name, database.dialect)
        try:
            columns = database.run(f"SELECT * FROM {sql} WHERE 1 = 0").columns
        except QueryError as error:
            yield Listed("", name, sql, {}, problem=f"It cannot be read. {error}")
        else:
            yield listed_as("", name, dict.fromkeys(columns, ""), database.dialect)


def _files(url: URL, options: Options) -> Iterator[Listed]:
    # DuckDB is an extra.
    from impact_review.queries.databases.files import contents_of_each

    for name, contents in contents_of_each(url, options):
        if isinstance(contents, QueryError):
            yield Listed("", name, "", {}, problem=f"It cannot be read. {contents}")
            continue
        usable = [each for each in contents.columns if not each.refusal]
        types = {it.name: "date" if it.holds in ("dates", "times") else "" for it in usable}
        table = listed_as("", name, types, "duckdb")
        by_sql = {_quoted(each.name, "duckdb"): each for each in usable}
        read_as = {key: by_sql[sql] for key, sql in table.columns.items()}
        problem = table.problem if usable else "None of its columns can be read."
        yield replace(table, contents=contents, read_as=read_as, problem=problem)


def listed_as(schema: str, name: str, types: dict[str, str], dialect: str) -> Listed:
    columns, times = dict[str, str](), list[str]()
    for column, kind in types.items():
        if (key := snake_case(column)) and key not in columns and column.isprintable():
            # To compare an enum with an event that it does not have yet would be an error.
            cast = SPELLINGS[dialect].as_text if re.match("(?i)enum", kind) else "{}"
            columns[key] = cast.format(_quoted(column, dialect))
            if re.search("(?i)timestamp|date", kind):
                times.append(key)
    sql = ".".join(_quoted(each, dialect) for each in (schema, name) if each)
    problem = None if any(types) else "This account may not read it."
    if not sql.isprintable():
        problem = "Its name holds a character that cannot be printed."
    return Listed(schema, name, sql, columns, tuple(times), problem)


def _quoted(name: str, dialect: str) -> str:
    as_folded = r"[A-Z_][A-Z0-9_]*" if dialect == "snowflake" else r"[a-z_][a-z0-9_]*"
    if re.fullmatch(as_folded, name) and name.lower() not in _reserved():
        return name
    return exp.to_identifier(name, quoted=True).sql(dialect)


@cache
def _reserved() -> frozenset[str]:
    """In any of them: sqlglot has no list for some, and quotes that were not needed do no harm."""
    words = {"at", "user", "when"}
    for dialect in map(Dialect.get_or_raise, ("duckdb", "mysql", "redshift")):
        words.update(dialect.generator_class.RESERVED_KEYWORDS, dialect.tokenizer_class.KEYWORDS)
    return frozenset(map(str.lower, words))
