"""The ledger's database: connections, locks and migrations, on SQLite and PostgreSQL."""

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

FORMAT = "0004"
VERSION_TABLE = "impact_review_version"
# Alembic keeps its state in globals, so two ledgers in one process must take turns.
_MIGRATING = threading.Lock()


class Database:
    def __init__(self, url: str) -> None:
        self._url = parse_url(url, "the ledger")
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self._engine = self._create_engine()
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
                self.prepare()
        return self._ready

    def prepare(self) -> None:
        """Creates the ledger, or migrates it to the current format."""
        if self._ready:
            return
        from filelock import FileLock

        if not self.is_sqlite:
            self._migrate()
            return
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
        try:
            with connection:
                yield connection
        except DBAPIError as error:
            cause = scrub(str(error.orig), self._url).partition("\n")[0]
            raise LedgerError(
                f"The ledger's database failed: {cause}. Check it, then try again."
            ) from None

    @contextmanager
    def _locked(self, subject: str) -> Iterator[sa.Connection]:
        with self._writer, self.reading() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            self.lock(connection, subject)
            yield connection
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
