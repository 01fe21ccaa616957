"""Database URLs, and how to report on them without giving away their secrets."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

from impact_review.errors import ImpactReviewError

_REDACTED = "***"
_DRIVERS = {
    r"psycopg\b|pq wrapper": "psycopg[binary]",
    "pymysql": "pymysql",
    "duckdb": "duckdb",
    "bigquery": "sqlalchemy-bigquery",
    "clickhousedb": "clickhouse-connect",
    "databricks": "databricks-sqlalchemy",
    "psycopg2$": "psycopg2-binary",
    "redshift": "sqlalchemy-redshift",
    "snowflake": "snowflake-sqlalchemy",
    "trino": "trino",
}

# How Databricks answers while a warehouse starts or stops.
LOST_SESSION = r"session ?handle.* has not been initialized|invalid sessionhandle"

# Drivers give a failed connection no error code, so their wording is all there is to go by.
# The first match wins: libpq lists every address it tried, and an answer from the server on one
# of them says more than a refusal on another.
_FAULTS = (
    (r"access denied for user .* to database", "the database is missing or closed to this user"),
    (r"password authentication failed|access denied", "the user or password was rejected"),
    (r"incorrect username or password|authentication failed", "the user or password was rejected"),
    (r"error 40[13]\b|access token|invalid_grant|jwt token", "the credentials were rejected"),
    (r"default credentials were not found", "Google's default credentials were not found"),
    (r"private.key", "the private key cannot be read, or belongs in `source_options`"),
    (r"no password supplied", "the server wants a password and the URL has none"),
    (r"role .* (does not exist|is not permitted)", "the user was rejected"),
    (r"database .* does not exist|unknown database", "there is no such database"),
    (
        r"pg_hba\.conf|permission denied for database|not allowed to connect",
        "the server does not admit this user",
    ),
    (
        r"system is (starting up|shutting down|in recovery|not)",
        "the server is starting or stopping",
    ),
    (LOST_SESSION, "the server is starting or stopping"),
    (r"too many (clients|connections)|slots are reserved", "the server has no free connection"),
    (r"resolve host|translate host name|service not known|getaddrinfo", "the host is unknown"),
    (r"timeout expired|timed out", "the connection timed out"),
    (r"refused", "the connection was refused"),
    (r"no route to host|network is unreachable", "there is no route to the host"),
    (r"closed the connection|connection reset|terminating connection", "the connection was lost"),
    (r"lost connection|gone away|connection was killed|shutdown in", "the connection was lost"),
    (
        r"invalid (connection option|\w+ value|keyword|argument\(s\))|unexpected keyword",
        "the URL has an option the driver rejects",
    ),
    (r"\bssl\b|certificate", "the TLS handshake failed"),
    (r"unable to open database|no such file", "the file is missing or cannot be opened"),
    (r"file is not a database|not a valid duckdb", "the file is not a database"),
    (r"database is locked|could not set lock", "the database is locked by a writer"),
)


def parse_url(url: str, what: str) -> URL:
    """Parse the URL of `what`, such as 'the ledger'. An error holds no part of the URL."""
    if _has_stray_at_sign(url):
        raise ImpactReviewError(
            f"The URL of {what} has an @ in or after its password. "
            "Percent-encode it as %40, leaving only the @ before the host."
        ) from None
    try:
        parsed = make_url(url.strip())
    except (ArgumentError, ValueError):
        raise ImpactReviewError(
            f"The URL of {what} cannot be read. "
            "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE or sqlite:///PATH."
        ) from None
    if parsed.drivername in ("postgres", "postgresql", "postgres+psycopg"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.drivername in ("mysql", "mariadb"):
        return parsed.set(drivername=f"{parsed.drivername}+pymysql")
    return parsed


def _has_stray_at_sign(url: str) -> bool:
    # SQLAlchemy ends the password at its first @, and would look up the rest of it as a host.
    address = url.partition("://")[2]
    return not address.startswith("/") and address.partition(":")[2].count("@") > 1


def variable_of_source(name: str) -> str:
    return f"IMPACT_REVIEW_SOURCES__{name.upper()}"


def connection_fault(error: BaseException) -> str:
    """Say why a connection failed in a fixed phrase, since a driver's own words can leak."""
    cause: BaseException = getattr(error, "orig", None) or error
    if isinstance(cause, ImportError | NoSuchModuleError):
        return _missing_driver(cause)
    if isinstance(cause, TimeoutError):
        return "the connection timed out"
    if isinstance(cause, ConnectionRefusedError):
        return "the connection was refused"
    if isinstance(cause, FileNotFoundError):
        return "the file is missing or cannot be opened"
    if isinstance(cause, NotADirectoryError):
        return "the path is not a folder"
    message = str(cause).lower()
    phrases = (phrase for pattern, phrase in _FAULTS if re.search(pattern, message))
    return next(phrases, type(cause).__name__)


def _missing_driver(error: BaseException) -> str:
    for pattern, driver in _DRIVERS.items():
        if re.search(pattern, f"{error} {getattr(error, 'name', '')}"):
            extra = ", which is the `duckdb` extra" if driver == "duckdb" else ""
            return f'the driver is missing (pip install "{driver}"){extra}'
    return "the driver is missing (install the one that the URL names)"


def scrub(text: str, url: URL, options: Mapping[str, object] | None = None) -> str:
    """Remove the URL's password and every option's value from `text`, encoded or not."""
    patterns: dict[str, str] = {}
    for value in _values([url.query, options]):
        # Whole words only, or `sslmode=require` would take a bite out of "required".
        patterns |= {form: rf"(?<!\w){re.escape(form)}(?!\w)" for form in _spellings(value)}
    patterns |= {form: re.escape(form) for form in _spellings(url.password or "")}
    for form in sorted(patterns, key=len, reverse=True):
        text = re.sub(patterns[form], _REDACTED, text)
    return text


def _values(option: object) -> Iterator[str]:
    if isinstance(option, Mapping | list | tuple):
        for each in option.values() if isinstance(option, Mapping) else option:
            yield from _values(each)
    elif option is not None:
        # An error is cut to its first line, which would leave part of a key that has several.
        yield from map(str.strip, str(option).splitlines())


def _spellings(secret: str) -> set[str]:
    encoded = {quote(secret), quote(secret, safe=""), quote(secret, safe=" +"), quote_plus(secret)}
    return {secret, *encoded} - {""}
