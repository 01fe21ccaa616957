"""Check, without a database, that SQL is one read-only SELECT. This stops accidents only."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from impact_review.queries.errors import QueryRefused
from impact_review.queries.repeatability import repeatability_warnings
from impact_review.queries.shape import Shape
from impact_review.queries.tokens import TokenizedSql, tokenize
from impact_review.review.metric import BUILT_IN_PARAMETERS
from impact_review.text.english import listed

# The parser recurses about 25 frames a level, of the 1,000 that Python allows.
MAX_NESTING = 24

_DIALECTS = ("postgres", "sqlite", "mysql", "duckdb")
_OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
_EXECUTABLE_COMMENT = re.compile(r"/\*M?!")
_SIDE_EFFECT_FUNCTION = re.compile(
    r"nextval|setval|set_config|dblink_exec|load_extension|load_file|get_lock"
    r"|lo_(import|export|unlink)|pg_(try_)?advisory_\w+|pg_(cancel|terminate)_backend"
    r"|pg_read_(binary_)?file|pg_ls_dir|pg_reload_conf|pg_stat_reset\w*|pg_notify"
)
_TEMPLATE_SLOT = re.compile(r"\{\{ *[A-Za-z_][\w.]* *\}\}|\$\{\w+\}")
_DATE_TYPES = ("date", "datetime", "timestamp", "timestamptz")
_ONE_SELECT = "A query must be one read-only SELECT."
_UNNEST = "Move the inner parts into WITH clauses or a view."
_TOO_DEEP = f"The SQL is nested more than {MAX_NESTING} levels deep. {_UNNEST}"

# sqlglot logs what it cannot parse, which with no handler set lands on the user's terminal.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Statement:
    """`tables` are lower-cased, and qualified only as far as the SQL qualifies them."""

    tables: frozenset[str]
    warnings: tuple[str, ...]
    dialect: str
    shape: Shape
    # Every name that could be a column's, lower-cased. None if it also reads columns unnamed.
    columns: frozenset[str] | None


def inspect_sql(sql: str, dialect: str | None, params: Collection[str] = ()) -> Statement:
    """Raise QueryRefused unless `sql` is one read-only SELECT with only known parameters.

    `dialect` is a sqlglot name. With None, it is enough that one common dialect accepts it.
    """
    refusals = []
    for candidate in (dialect,) if dialect else _DIALECTS:
        try:
            return _inspect(sql, candidate, frozenset(params))
        except QueryRefused as refusal:
            refusals.append(refusal)
    raise refusals[0]


@lru_cache(maxsize=256)
def _inspect(sql: str, dialect: str, params: frozenset[str]) -> Statement:
    tokenized = tokenize(sql, dialect)
    _refuse_deep_nesting(tokenized)
    _refuse_executable_comments(sql, tokenized)
    _refuse_other_tools_parameters(tokenized, params)
    try:
        query = _only_query(_parse(tokenized, dialect))
        _refuse_side_effects(query)
        _refuse_unknown_parameters(tokenized, query, params, dialect)
        warnings = repeatability_warnings(tokenized, dialect)
        return Statement(_tables(query), warnings, dialect, Shape(query), _columns(query))
    except RecursionError:
        # CASE and NOT nest without brackets, so counting those does not catch everything.
        raise QueryRefused(_TOO_DEEP) from None


def _refuse_deep_nesting(sql: TokenizedSql) -> None:
    depth = 0
    for token in sql.tokens:
        if token.token_type in _OPENERS:
            depth += 1
        elif token.token_type in _CLOSERS:
            depth -= 1
        if depth > MAX_NESTING:
            raise QueryRefused(_TOO_DEEP)


def _refuse_executable_comments(written: str, sql: TokenizedSql) -> None:
    gap_starts = [0, *(token.end + 1 for token in sql.tokens)]
    gap_ends = [*(token.start for token in sql.tokens), len(written)]
    for start, end in zip(gap_starts, gap_ends, strict=True):
        if _EXECUTABLE_COMMENT.search(written, start, end):
            raise QueryRefused(
                "The SQL has a /*! comment, which MySQL and MariaDB run as code. Remove it."
            )


def _parse(sql: TokenizedSql, dialect: str) -> list[exp.Expr]:
    # A name of the same length parses wherever a value can stand, and keeps positions true.
    parseable = sql.substitute(lambda parameter: f"_{parameter.name}")
    # The parser backtracks, and each level of date(date(...)) or ARRAY[ARRAY[...]] doubles its
    # work. Ordinary SQL builds about one node a token.
    budget = 10_000 + 10 * len(sql.tokens)
    try:
        parsed = sqlglot.parse(parseable, read=dialect, max_nodes=budget)
    except (SqlglotError, ValueError, LookupError, AttributeError, TypeError) as error:
        # Some malformed function calls escape the parser as plain Python errors.
        raise QueryRefused(_parse_fault(error)) from None
    return [each for each in parsed if each and not isinstance(each, exp.Semicolon)]


def _only_query(statements: list[exp.Expr]) -> exp.Query:
    if not statements:
        raise QueryRefused(f"The SQL is empty. {_ONE_SELECT}")
    if len(statements) > 1:
        raise QueryRefused(f"The SQL has {len(statements)} statements. {_ONE_SELECT}")
    if isinstance(pivot := statements[0], exp.Pivot):
        whole = exp.select("*").from_(exp.Subquery(this=pivot))
        whole.set("with_", pivot.args.pop("with_", None))
        return whole
    if not isinstance(statements[0], exp.Query):
        raise QueryRefused(f"The SQL is not a SELECT. {_ONE_SELECT}")
    return statements[0]


def _parse_fault(error: Exception) -> str:
    if isinstance(error.__cause__, RecursionError):
        return _TOO_DEEP
    if "Maximum number of AST nodes" in str(error):
        return f"The SQL is nested too intricately to check. {_UNNEST}"
    where = ""
    if isinstance(error, ParseError) and error.errors:
        where = f" at line {error.errors[0]['line']}, column {error.errors[0]['col']}"
    return (
        f"The SQL cannot be parsed{where}. "
        "Correct it, or if your database accepts it, put it in a view and select from that."
    )


def _refuse_side_effects(query: exp.Query) -> None:
    for node in query.walk():
        if isinstance(node, exp.Into):
            raise QueryRefused(f"The SQL writes its result with INTO. {_ONE_SELECT}")
        if isinstance(node, exp.Lock):
            raise QueryRefused(f"The SQL locks rows with FOR UPDATE or FOR SHARE. {_ONE_SELECT}")
        if isinstance(node, exp.DML | exp.DDL | exp.Command):
            raise QueryRefused(f"The SQL contains {node.key.upper()}. {_ONE_SELECT}")
        if isinstance(node, exp.Anonymous) and _SIDE_EFFECT_FUNCTION.fullmatch(node.name.lower()):
            raise QueryRefused(
                f"The SQL calls {node.name}(), which does more than read tables. {_ONE_SELECT}"
            )


def _advice(params: frozenset[str]) -> str:
    known = [*BUILT_IN_PARAMETERS, *sorted(params.difference(BUILT_IN_PARAMETERS))]
    return f"Use {', '.join(f':{name}' for name in known)}, or define another under `params`."


def _refuse_other_tools_parameters(sql: TokenizedSql, params: frozenset[str]) -> None:
    """Habits from dashboards, which would otherwise fail as syntax, or be compared as text."""
    dates = {each.start: each.name for each in sql.parameters if each.name in ("start", "end")}
    for token, following in pairwise(sql.tokens):
        if token.text.lower() in _DATE_TYPES and (name := dates.get(following.start)):
            raise QueryRefused(f"The SQL has `{token.text} :{name}`. Write :{name} alone.")
    for token in sql.tokens:
        start = token.start + 1 if token.token_type is TokenType.STRING else token.start
        if slot := _TEMPLATE_SLOT.match(sql.text, start):
            raise QueryRefused(f"The SQL has {slot[0]}, which nothing fills in. {_advice(params)}")


def _refuse_unknown_parameters(
    sql: TokenizedSql, query: exp.Query, params: frozenset[str], dialect: str
) -> None:
    known = {*BUILT_IN_PARAMETERS, *params}
    if unknown := {f":{each.name}": None for each in sql.parameters if each.name not in known}:
        what = "unknown parameters" if len(unknown) > 1 else "an unknown parameter"
        slices = (each for each in unknown if re.search(rf"[\w)\]\"]\[\s*{each}\b", sql.text))
        hint = next((f" For a slice up to a column, write [1{each}]." for each in slices), "")
        raise QueryRefused(f"The SQL uses {what}, {listed(unknown)}.{hint} {_advice(params)}")
    signs = list(query.find_all(exp.Parameter))
    # MySQL's @name is a variable, and NULL unless it is assigned. Snowflake's $1 is a column.
    assigned = {each.name.lower() for each in signs if isinstance(each.parent, exp.PropertyEQ)}
    unfilled = [
        each
        for each in signs
        if each.name.lower() not in assigned
        and not (dialect == "snowflake" and each.name.isdigit())
    ]
    if unfilled or query.find(exp.Placeholder):
        raise QueryRefused(
            f"The SQL has a parameter that is not written as :name. {_advice(params)}"
        )


def _tables(query: exp.Query) -> frozenset[str]:
    """A table function such as json_each has no name."""
    return frozenset(
        ".".join(part.name for part in table.parts).lower()
        for table in query.find_all(exp.Table)
        if table.name and (table.db or not _names_a_with_clause(table))
    )


def _columns(query: exp.Query) -> frozenset[str] | None:
    tables = list(query.find_all(exp.Table))
    whole_rows = {table.alias_or_name.lower() for table in tables}
    if (
        query.find(exp.Columns, exp.Pivot, exp.PositionalColumn, exp.Summarize)
        or any(not isinstance(star.parent, exp.Count) for star in query.find_all(exp.Star))
        or any(join.method == "NATURAL" for join in query.find_all(exp.Join))
        or any(table.alias_column_names for table in tables)
        or any(column.name.lower() in whole_rows for column in query.find_all(exp.Column))
    ):
        return None
    return frozenset(name.name.lower() for name in query.find_all(exp.Identifier))


def _names_a_with_clause(table: exp.Table) -> bool:
    """A WITH clause sees only the clauses before it, unless the WITH is recursive."""
    inner: exp.Expr = table
    own = None
    while outer := inner.parent:
        if isinstance(inner, exp.CTE):
            own = inner
        if isinstance(clauses := outer.args.get("with_"), exp.With):
            visible = clauses.expressions
            if own and inner is clauses and not clauses.recursive:
                visible = visible[: own.index]
            if table.name.lower() in (each.alias.lower() for each in visible):
                return True
        inner = outer
    return False
