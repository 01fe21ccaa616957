"""A folder of files as a source, each file or sheet a table in an in-memory DuckDB."""

import hashlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import duckdb
from sqlalchemy import URL

from impact_review.queries.databases.duckdb import DuckdbSession
from impact_review.queries.errors import QueryError, QueryFailed, SourceUnreachable
from impact_review.queries.files.columns import Contents
from impact_review.queries.files.folder import Folder
from impact_review.queries.files.loading import TableLoader
from impact_review.queries.files.rereading import Rereader
from impact_review.queries.files.spellings import Notation
from impact_review.queries.files.tables import LoadedTable
from impact_review.queries.files.usage import Usage
from impact_review.queries.session import Options, QueryRequest, Table
from impact_review.queries.statement import inspect_sql
from impact_review.review.receipts import FileRead
from impact_review.text.english import capitalised


class FilesSession(DuckdbSession):
    def __init__(self, url: URL, connect_timeout: float, options: Options) -> None:
        self._url = url
        self._folder = _folder_of(url)
        if url.host or not url.database or not self._folder.path.is_dir():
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
        usage, notation = Usage.of(statement), Notation.of(self._url)
        # A day's label with an offset is loaded as that day in the review's zone.
        self._connection.execute("SET SESSION TimeZone = ?", [request.timezone])
        loaded = []
        for name, place in self._folder.places_of(sorted(statement.tables)).items():
            table, file = _load(TableLoader(self._connection, notation, usage, name, place))
            if refusal := next(iter(table.refusals.values()), None):
                raise QueryFailed(f"In {place}, {refusal}")
            loaded.append((table, file))
        # Nothing can turn this on again. `allowed_directories` would save the copy, but permits
        # writes in the folder.
        self._connection.execute("SET enable_external_access = false")
        tables = [table for table, _ in loaded]
        result = Rereader(tables, usage, partial(super().fetch, request)).result()
        files = (file.model_copy(update={"notes": _notes(table)}) for table, file in loaded)
        return replace(result, files=tuple(dict.fromkeys(files)))

    def contents(self, name: str) -> Contents:
        """How each of a table's columns is read, including any that a query would be refused."""
        [place] = self._folder.places_of([name.lower()]).values()
        notation = Notation.of(self._url)
        table, _ = _load(TableLoader(self._connection, notation, Usage(), name, place))
        return Contents(str(place), table.columns(), _notes(table))

    def explain(self, error: Exception) -> str:
        if isinstance(error, duckdb.OutOfMemoryException):
            return "it ran out of memory. Export fewer rows, or raise `memory_limit` in its options"
        return super().explain(error)


def contents_of_each(url: URL, options: Options) -> Iterator[tuple[str, Contents | QueryError]]:
    """By the table's name. One file at a time is in memory."""
    for name in _folder_of(url).tables():
        with closing(FilesSession(url, 0, options)) as session:
            try:
                yield name, session.contents(name)
            except QueryError as error:
                yield name, error
            except duckdb.OutOfMemoryException as error:
                yield name, QueryFailed(f"{capitalised(session.explain(error))}.")


def _folder_of(url: URL) -> Folder:
    return Folder(Path(url.database or "").expanduser().absolute())


def _load(loader: TableLoader) -> tuple[LoadedTable, FileRead]:
    path = loader.place.path
    with loader.place.being_read():
        before = path.stat()
        # Hashing takes a fifth as long as loading, which leaves a core idle at first.
        with path.open("rb") as file, ThreadPoolExecutor(1) as pool:
            hashing = pool.submit(hashlib.file_digest, file, "sha256")
            try:
                table = loader.load()
            finally:
                digest = hashing.result().hexdigest()
                _refuse_if_changed(path, before)
    modified = datetime.fromtimestamp(before.st_mtime, UTC)
    return table, FileRead(name=path.name, sha256=digest, modified_at=modified)


def _notes(table: LoadedTable) -> tuple[str, ...]:
    return tuple(f"In {table.place}, {note}" for note in table.notes)


def _refuse_if_changed(path: Path, before: os.stat_result) -> None:
    """The hash would not be of the rows read, and a half-written file is not a faulty one."""
    after = path.stat()
    if (after.st_mtime_ns, after.st_size) != (before.st_mtime_ns, before.st_size):
        raise SourceUnreachable(f"{path.name} changed while it was being read. Try again.")
