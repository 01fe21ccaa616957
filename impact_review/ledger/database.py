"""The ledger's database: connections, locks and migrations, on SQLite and PostgreSQL."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, NoSuchModuleError

from impact_review.database_urls import connection_fault, parse_url, scrub
from impact_review.errors import LedgerError

if TYPE_CHECKING:
    from alembic.config import Config

FORMAT = "0005"
VERSION_TABLE = "impact_review_version"
# Alembic keeps its state in globals, so two ledgers in one process must take turns.
_MIGRATING = threading.Lock()

# PostgreSQL's codes for a missing privilege, and for a read-only transaction, as on a replica.
_WRITE_REFUSED = ("42501", "25006")


class _ReadOnlyError(LedgerError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The ledger is read-only here: {cause}. Use an account that may write to it, or "
            "point IMPACT_REVIEW_LEDGER or IMPACT_REVIEW_HOME at one that can be written."
        )


class Database:
    def __init__(self, url: str) -> None:
        self._url = parse_url(url, "the ledger")
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self._engine = self._create_engine()
        if self.is_sqlite:
            sa.event.listen(self._engine, "do_connect", self._open_if_read_only)
        self._ready = False
        # Threads queue here: SQLite's own wait for its lock is a slow poll.
        self._writer = threading.Lock() if self.is_sqlite else nullcontext()

    def exists(self) -> bool:
        """Whether anything was ever written. Asking creates nothing."""
        if not self._ready and (not self.is_sqlite or self._file.exists()):
            with self.reading() as connection:
                found = _format_of(connection)
            self._ready = found == FORMAT
            if found and not self._ready:
                try:
                    self.prepare()
                except _ReadOnlyError:
                    raise LedgerError(
                        f"The ledger has format {found}, and is read-only here, so it cannot be "
                        f"migrated to {FORMAT}. Run `impact-review list` once with an account "
                        "that may write to it, or read a writable copy."
                    ) from None
        return self._ready

    def prepare(self) -> None:
        """Creates the ledger, or migrates it to the current format."""
        if self._ready:
            return
        from filelock import FileLock

        if not self.is_sqlite:
            self._migrate()
            return
        self._require_a_writable_file()
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            # Two processes that switch a new file to WAL at once can both fail.
            with FileLock(f"{self._file}-lock"):
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                self._migrate()
        except OSError as error:
            raise LedgerError(
                f"The ledger cannot be written in {self._file.parent}: {error.strerror}. "
                "Set IMPACT_REVIEW_HOME to a folder you can write to."
            ) from None

    def rows(self, query: sa.Executable) -> list[Any]:
        """A ledger that was never written has none, and asking does not create it."""
        if not self.exists():
            return []
        with self.reading() as connection:
            return list(connection.execute(query))

    def scalars(self, query: sa.Executable) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    @contextmanager
    def writing(self, subject: str) -> Iterator[sa.Connection]:
        """A transaction that no other writer on the same subject can overlap."""
        self.prepare()
        with self._locked(subject) as connection:
            yield connection

    def lock(self, connection: sa.Connection, subject: str) -> None:
        """Until the transaction ends. A writer to SQLite already holds the whole file."""
        if not self.is_sqlite:
            key = sa.func.hashtextextended(f"impact-review/{subject}", 0)
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))

    def close(self) -> None:
        self._engine.dispose()

    @property
    def _file(self) -> Path:
        return Path(self._url.database or "")

    @property
    def _is_read_only_file(self) -> bool:
        """SQLite writes its log beside the file, so the folder counts too."""
        if not (self.is_sqlite and self._file.exists()):
            return False
        file = self._file.resolve()
        return not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))

    def _require_a_writable_file(self) -> None:
        if self._is_read_only_file:
            raise _ReadOnlyError(f"{self._file} or its folder cannot be written")

    def _open_if_read_only(self, *_details: object) -> sqlite3.Connection | None:
        """None leaves it to SQLAlchemy.

        Even to read in WAL mode, SQLite makes a -shm file. In a read-only folder that fails. Beside
        a read-only file it leaves one behind that the ledger's owner cannot write to.
        """
        file = self._file.resolve()
        if not self._is_read_only_file or Path(f"{file}-shm").exists():
            return None
        # With no -shm file nobody is writing, so no lock is needed.
        if not Path(f"{file}-wal").exists():
            return sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)
        # A copy whose newest events are still in its log. This keeps the log's index in memory.
        connection = sqlite3.connect(f"{file.as_uri()}?mode=ro&vfs=unix-none", uri=True)
        connection.execute("PRAGMA locking_mode=EXCLUSIVE")
        return connection

    def _create_engine(self) -> sa.Engine:
        on_disk = self.is_sqlite and self._url.database not in (None, "", ":memory:")
        if not on_disk and self._url.get_backend_name() != "postgresql":
            raise LedgerError(
                "The ledger must be a SQLite file or a PostgreSQL database. Set "
                "IMPACT_REVIEW_LEDGER to sqlite:///PATH or postgresql://HOST/DATABASE."
            )
        # With no isolation level the SQLite driver leaves BEGIN to us.
        options = {"isolation_level": None, "timeout": 30} if on_disk else {"connect_timeout": 10}
        if self._url.drivername == "postgresql+psycopg":
            # Behind PgBouncer, the next transaction may not get the connection that prepared it.
            options = {**options, "prepare_threshold": None}
        try:
            return sa.create_engine(
                self._url, connect_args=options, pool_pre_ping=not on_disk, hide_parameters=True
            )
        except (ImportError, NoSuchModuleError) as error:
            raise LedgerError(f"The ledger cannot be opened: {connection_fault(error)}.") from None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            connection = self._engine.connect()
        except DBAPIError as error:
            raise LedgerError(
                f"The ledger cannot be reached: {connection_fault(error)}. "
                "Check IMPACT_REVIEW_LEDGER and that the database is running."
            ) from None
        if self._is_read_only_file:
            # Not to be used again, as it may be blind to what a writer adds later.
            connection.detach()
        try:
            with connection:
                yield connection
        except DBAPIError as error:
            raise LedgerError(
                f"The ledger's database failed: {self._cause_of(error)}. Check it, then try again."
            ) from None

    def _cause_of(self, error: DBAPIError) -> str:
        return scrub(str(error.orig), self._url).partition("\n")[0]

    @contextmanager
    def _locked(self, subject: str) -> Iterator[sa.Connection]:
        self._require_a_writable_file()
        with self._writer, self.reading() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            self.lock(connection, subject)
            try:
                yield connection
            except DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) not in _WRITE_REFUSED:
                    raise
                raise _ReadOnlyError(self._cause_of(error)) from None
            connection.commit()

    def _migrate(self) -> None:
        with self._locked("/migration") as connection:
            if _format_of(connection) != FORMAT:
                # Imported only when needed, as they are slow to load.
                from alembic import command

                from impact_review.ledger.caches import rebuild

                with _MIGRATING:
                    command.upgrade(migration_config(connection), FORMAT)
                rebuild(connection)
        self._ready = True


def migration_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def _format_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    found: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if found and found > FORMAT:
        raise LedgerError(
            f"The ledger has format {found}, and this impact-review reads up to {FORMAT}. "
            "Upgrade impact-review. The ledger was not changed."
        )
    return found
