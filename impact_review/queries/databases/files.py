"""A folder of CSV, TSV and Parquet files as a source, each one a table in an in-memory DuckDB."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import duckdb
from sqlalchemy import URL

from impact_review.queries.databases.duckdb import DuckdbSession
from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.files.cells import Notation, Unreadable
from impact_review.queries.files.loading import TableLoader
from impact_review.queries.session import Options, QueryRequest, Table
from impact_review.queries.statement import inspect_sql
from impact_review.review.receipts import FileRead
from impact_review.text.english import listed

MAX_FILE_BYTES = 250_000_000

_SUFFIXES = (".csv", ".tsv", ".parquet")
_MOST_NAMES = 12


class FilesSession(DuckdbSession):
    def __init__(self, url: URL, connect_timeout: float, options: Options) -> None:
        self._url = url
        self._folder = Path(url.database or "").expanduser().absolute()
        if url.host or not url.database or not self._folder.is_dir():
            raise NotADirectoryError
        self._connection = duckdb.connect(
            config={
                "memory_limit": "1GB",
                **options,
                "temp_directory": "",
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        # In an interactive Python, a slow load would draw it on standard output.
        self._connection.execute("SET enable_progress_bar = false")

    def fetch(self, request: QueryRequest) -> Table:
        statement = inspect_sql(request.sql.text, "duckdb", request.values)
        loader = TableLoader(self._connection, Notation.of(self._url), statement.columns)
        paths = self._paths(sorted(statement.tables))
        loaded = {path: self._load(loader, path) for path in paths}
        # Nothing can turn this on again. `allowed_directories` would save the copy, but permits
        # writes in the folder.
        self._connection.execute("SET enable_external_access = false")
        try:
            table = super().fetch(request)
        except (duckdb.BinderException, duckdb.ConversionException) as error:
            contents = (self._describe(path, names) for path, (_, names) in loaded.items())
            reason = self.explain(error).partition(". ")[0].rstrip(".!")
            advice = "Check the names, and save numbers with no unit and dates as YYYY-MM-DD."
            message = " ".join([f"The query failed: {reason}.", *contents, advice])
            raise QueryFailed(message) from None
        return replace(table, files=tuple(file for file, _ in loaded.values()))

    def explain(self, error: Exception) -> str:
        if isinstance(error, duckdb.OutOfMemoryException):
            return "it ran out of memory. Export fewer rows, or raise `memory_limit` in its options"
        return super().explain(error)

    def _paths(self, tables: list[str]) -> list[Path]:
        files = sorted(
            path
            for path in self._folder.iterdir()
            if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()
        )
        paths = list(dict.fromkeys(_file_of(table, files) for table in tables))
        if (size := sum(path.stat().st_size for path in paths)) > MAX_FILE_BYTES:
            raise QueryFailed(
                f"The query reads {size / 1e6:,.0f} MB in {listed(path.name for path in paths)}, "
                f"over the limit of {MAX_FILE_BYTES / 1e6:g} MB. Export fewer days or columns, or "
                "load the data into a database."
            )
        return paths

    def _load(self, loader: TableLoader, path: Path) -> tuple[FileRead, list[str]]:
        try:
            before = path.stat()
            # Hashing takes a fifth as long as loading, which leaves a core idle at first.
            with path.open("rb") as file, ThreadPoolExecutor(1) as pool:
                hashing = pool.submit(hashlib.file_digest, file, "sha256")
                try:
                    names = loader.load(path)
                finally:
                    digest = hashing.result().hexdigest()
                    _refuse_if_changed(path, before)
        except Unreadable as error:
            raise QueryFailed(f"In {path.name}, {error}") from None
        except OSError as error:
            raise SourceUnreachable(
                f"{path.name} cannot be read: {error.strerror}. Check that the worker may open it."
            ) from None
        modified = datetime.fromtimestamp(before.st_mtime, UTC)
        return FileRead(name=path.name, sha256=digest, modified_at=modified), names

    def _describe(self, path: Path, names: list[str]) -> str:
        query = "SELECT column_name, data_type FROM duckdb_columns WHERE table_name = ?"
        types = dict(self._connection.execute(query, [path.stem]).fetchall())
        columns = [f"{name} ({types[name]})" for name in names if name in types]
        columns += [name for name in names if name and name not in types]
        return f"{path.name} has {listed(columns, most=_MOST_NAMES)}."


def _file_of(table: str, files: list[Path]) -> Path:
    match [path for path in files if path.stem.lower() == table.removeprefix("main.")]:
        case [path]:
            return path
        case []:
            tables = listed((f'"{path.stem}"' for path in files), most=_MOST_NAMES) or "none"
            raise QueryFailed(
                f'The folder has no table "{table}". Its tables are its CSV, TSV and Parquet '
                f"files, named without the extension: {tables}."
            )
        case several:
            names = listed(path.name for path in several)
            raise QueryFailed(f'{names} would share the table name "{table}". Keep only one.')


def _refuse_if_changed(path: Path, before: os.stat_result) -> None:
    """The hash would not be of the rows read, and a half-written file is not a faulty one."""
    after = path.stat()
    if (after.st_mtime_ns, after.st_size) != (before.st_mtime_ns, before.st_size):
        raise SourceUnreachable(f"{path.name} changed while it was being read. Try again.")
