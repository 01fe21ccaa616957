"""Warnings about SQL whose result depends on when or where it runs."""

from sqlglot import TokenType

from impact_review.queries.tokens import TokenizedSql

_CLOCK_KEYWORDS = {"current_date", "current_time", "current_timestamp", "localtimestamp"}
_CLOCK_LITERALS = {"now", "today", "yesterday", "tomorrow"}
_CLOCK_FUNCTIONS = {
    "clock_timestamp",
    "curdate",
    "curtime",
    "get_current_timestamp",
    "getdate",
    "now",
    "statement_timestamp",
    "sysdate",
    "timeofday",
    "today",
    "transaction_timestamp",
    "utc_date",
    "utc_timestamp",
}
# Called with this many arguments, each takes the present moment for the one left out.
_CLOCK_BY_DEFAULT = {
    "age": 1,
    "date": 0,
    "datetime": 0,
    "julianday": 0,
    "strftime": 1,
    "time": 0,
    "unix_timestamp": 0,
    "unixepoch": 0,
}
_RANDOM_FUNCTIONS = {"gen_random_uuid", "rand", "random", "randomblob", "uuid", "uuid_generate_v4"}


def repeatability_warnings(sql: TokenizedSql, dialect: str) -> tuple[str, ...]:
    """Works on tokens, as the parsed tree forgets how a function was spelled."""
    warnings = (_warning_at(sql, index, dialect) for index in range(len(sql.tokens)))
    return tuple(dict.fromkeys(filter(None, warnings)))


def _warning_at(sql: TokenizedSql, index: int, dialect: str) -> str | None:
    token = sql.tokens[index]
    word = token.text.lower()
    if token.token_type is TokenType.IDENTIFIER:
        return None
    if token.token_type is TokenType.STRING:
        return _literal_warning(word, dialect)
    if word in _CLOCK_KEYWORDS:
        return _clock_warning(word)
    if word not in _CLOCK_FUNCTIONS | _RANDOM_FUNCTIONS and word not in _CLOCK_BY_DEFAULT:
        return None
    arguments = _argument_count(sql, index)
    if arguments is None:
        return None
    if word in _RANDOM_FUNCTIONS:
        return f"The SQL uses {word}(), so a rerun will differ. Select by id and :end instead."
    if word in _CLOCK_FUNCTIONS or _CLOCK_BY_DEFAULT[word] == arguments:
        return _clock_warning(f"{word}()")
    return None


def _literal_warning(literal: str, dialect: str) -> str | None:
    if literal in _CLOCK_LITERALS:
        return _clock_warning(f"'{literal}'")
    # Only SQLite has this modifier, but with the source unknown its SQL may parse as PostgreSQL.
    if literal == "localtime" and dialect in ("sqlite", "postgres"):
        return (
            "The SQL uses 'localtime', which is the zone of the machine that runs it. "
            "Use local_day(column) for the date in the review's zone."
        )
    return None


def _clock_warning(spelling: str) -> str:
    return (
        f"The SQL reads the clock with {spelling}, so a rerun will differ. "
        "Use :end instead, as in `created_at < :end`."
    )


def _argument_count(sql: TokenizedSql, index: int) -> int | None:
    """How many arguments the name at `index` is called with, or None if it is not called."""
    depth = commas = 0
    for position in range(index + 1, len(sql.tokens)):
        kind = sql.tokens[position].token_type
        if depth == 0 and kind is not TokenType.L_PAREN:
            return None
        if kind is TokenType.L_PAREN:
            depth += 1
        elif kind is TokenType.R_PAREN:
            depth -= 1
        elif kind is TokenType.COMMA and depth == 1:
            commas += 1
        if depth == 0:
            return 0 if position == index + 2 else commas + 1
    return None
