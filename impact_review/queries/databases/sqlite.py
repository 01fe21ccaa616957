"""SQLite as a source. The driver is used directly: an engine would add only start-up time."""

import re
import sqlite3
from contextlib import closing
from datetime import date, datetime
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import URL

from impact_review.queries.moments import assume_utc, read_moment
from impact_review.queries.session import Options, QueryRequest, Table
from impact_review.review.calendar import instant

# An interrupt does not end a wait for a lock, so this also bounds how late a cancel can be.
_LOCK_WAIT_SECONDS = 5.0
_EPOCH_TEXT = re.compile(r"\d{9,}(\.\d+)?")
_OUTAGES = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_NOTADB")


class SqliteSession:
    def __init__(self, url: URL, connect_timeout: float, options: Options) -> None:
        self._unreadable_timestamp: str | None = None
        options = {"timeout": min(connect_timeout, _LOCK_WAIT_SECONDS), **options}
        self._connection: sqlite3.Connection = sqlite3.connect(
            _read_only_uri(url), uri=True, isolation_level=None, **options
        )

    def fetch(self, request: QueryRequest) -> Table:
        self._connection.execute("PRAGMA query_only = ON")
        self._connection.set_authorizer(_authorize)
        zone = ZoneInfo(request.timezone)
        self._register_local_day(zone)
        self._connection.create_function(
            "from_local", 1, partial(_from_local, zone), deterministic=True
        )
        values = {name: _as_stored(value) for name, value in request.values.items()}
        # An unfinished cursor would hold its read lock for as long as a traceback holds it.
        with closing(self._connection.execute(request.sql.text, values)) as cursor:
            columns = tuple(column[0] for column in cursor.description or ())
            return Table(columns, request.take(cursor))

    def interrupt(self) -> None:
        self._connection.interrupt()

    def hang_up(self) -> None:
        self.interrupt()

    def is_outage(self, error: Exception) -> bool:
        return str(getattr(error, "sqlite_errorname", "")).startswith(_OUTAGES)

    def explain(self, error: Exception) -> str:
        # The driver hides what a registered function raised.
        if self._unreadable_timestamp:
            return f"local_day() needs ISO text or epoch seconds, not {self._unreadable_timestamp}"
        return str(error)

    def close(self) -> None:
        self._connection.close()

    def _register_local_day(self, zone: ZoneInfo) -> None:
        def local_day(timestamp: object) -> str | None:
            if timestamp is None or timestamp == "":
                return None
            try:
                return _day_in_zone(timestamp, zone).isoformat()
            except (ValueError, OverflowError, OSError):
                # Not NULL, as date() would give: a WHERE clause would drop the row unnoticed.
                self._unreadable_timestamp = repr(timestamp)
                raise

        self._connection.create_function("local_day", 1, local_day, deterministic=True)


def _read_only_uri(url: URL) -> str:
    if url.host:
        # sqlite://name.db is a slash short, and would otherwise open an empty database.
        raise FileNotFoundError
    path = url.database or ":memory:"
    if path == ":memory:":
        return "file::memory:"
    if path.startswith("file:"):
        return f"{path.replace('?', '%3F').replace('#', '%23')}?mode=ro"
    return f"{Path(path).expanduser().absolute().as_uri()}?mode=ro"


def _authorize(action: int, subject: str | None, *_details: str | None) -> int:
    """Deny what a read-only file still permits: ATTACH (and so VACUUM INTO) and PRAGMA.

    Allowing only reads instead would break json_each and other virtual tables, which prepare
    writes that they never run.
    """
    if action == sqlite3.SQLITE_ATTACH:
        return sqlite3.SQLITE_DENY
    # Full-text tables read data_version.
    if action == sqlite3.SQLITE_PRAGMA and subject != "data_version":
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _as_stored(value: object) -> object:
    """SQLite compares dates as text, so they are bound the way its own functions write them."""
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M:%S")
    return value.isoformat() if isinstance(value, date) else value


def _from_local(zone: ZoneInfo, timestamp: object) -> str | None:
    """A time on the review's own clocks, in UTC."""
    moment = read_moment(timestamp)
    return instant(moment, zone).isoformat() if moment else None


def _day_in_zone(timestamp: object, zone: ZoneInfo) -> date:
    if isinstance(timestamp, str) and _EPOCH_TEXT.fullmatch(timestamp):
        timestamp = float(timestamp)
    if isinstance(timestamp, int | float):
        return datetime.fromtimestamp(timestamp, zone).date()
    moment = read_moment(timestamp)
    if moment is None:
        raise ValueError("not a timestamp")
    return assume_utc(moment).astimezone(zone).date() if isinstance(moment, datetime) else moment
