"""tables.yaml, which describes the team's raw tables once."""

import re
from collections.abc import Iterator
from functools import cached_property
from os.path import relpath
from pathlib import Path

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.queries.errors import QueryRefused
from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.queries.measures.writer import relation_of
from impact_review.queries.run import Source
from impact_review.queries.statement import inspect_sql
from impact_review.queries.tokens import tokenize
from impact_review.review.measure import COLUMN_KEYS, RawTable
from impact_review.review_files.dbt import Dbt
from impact_review.review_files.document import Document, Location, read_file
from impact_review.settings import Settings
from impact_review.text.english import listed
from impact_review.text.fields import explain, nearest

_HOW_TO_DRAFT = "`impact-review init --source URL` drafts it."


class Tables:
    """The file is read when a measure first needs it, and only once."""

    def __init__(self, settings: Settings, dbt: Dbt) -> None:
        self.path, self._settings, self._dbt = settings.tables, settings, dbt

    def named(self, name: str) -> RawTable:
        if name in self.all:
            return self.all[name]
        near = nearest(name, self.all)
        fix = f"Did you mean {near}?" if near else f"Add it, or use {listed(self.all, 'or')}."
        raise ImpactReviewError(f"{self._file} has no table named {name}. {fix}")

    @cached_property
    def all(self) -> dict[str, RawTable]:
        """Each with its source and its dialect filled in."""
        document, found = self._document, {}
        for name, keys in document.data.items():
            if table := self._entry(name, keys, document):
                found[name] = table
        document.raise_problems(self._file)
        return found

    def lines_of(self, name: str) -> dict[str, str]:
        """The file and line of the entry, and of each of its keys."""
        places = (at for at in self._document.lines if at[:1] == (name,) and len(at) <= 2)
        return {".".join(map(str, at)): f"{self._file}:{self._document.lines[at]}" for at in places}

    @cached_property
    def _file(self) -> Path:
        return Path(relpath(self.path))

    @cached_property
    def _document(self) -> Document:
        if not self.path.exists():
            raise ImpactReviewError(
                f"a measure needs {self._file}, which is not there. {_HOW_TO_DRAFT}"
            )
        return read_file(self._file, f"it describes no tables. {_HOW_TO_DRAFT}")

    def _entry(self, name: str, keys: object, document: Document) -> RawTable | None:
        try:
            table = RawTable.model_validate(
                {"from": name} | keys if isinstance(keys, dict) else keys
            )
        except ValidationError as invalid:
            for error in invalid.errors():
                text = explain(error, RawTable.written_keys())
                document.complain((name, *error["loc"]), f"{name}: {text}")
            return None
        with document.complaining((name,), f"{name}: "):
            table = self._filled_in(table)
            for at, problem in _mistakes_in(table):
                document.complain((name, *at), f"{name}: {at[-1]}: {problem}")
        return table

    def _filled_in(self, table: RawTable) -> RawTable:
        urls, relation = self._settings.source_urls, table.relation
        if not table.source and len(urls) != 1:
            raise ImpactReviewError(
                "it does not say which source it is in, and the settings do not have exactly one. "
                "Add `source: NAME`."
            )
        source = table.source or next(iter(urls))
        if source not in urls and not table.dialect:
            raise ImpactReviewError(
                f'the settings have no source "{source}", so its kind of SQL is not known. Add '
                "that source, or say here which it is, as in `dialect: postgres`."
            )
        dialect = table.dialect or Source(source, urls[source]).dialect
        if dialect not in SPELLINGS:
            raise ImpactReviewError(
                f"a measure can be written for {listed(SPELLINGS, most=len(SPELLINGS))}, and "
                f'source "{source}" is none of them. Check its URL, or write the metric in SQL.'
            )
        if re.match(r"(ref|source)\s*\(", relation):
            relation = f"{{{{ {relation} }}}}"
        filled = {"source": source, "dialect": dialect, "relation": self._dbt.resolve(relation)[0]}
        return table.model_copy(update=filled)


def _mistakes_in(table: RawTable) -> Iterator[tuple[Location, str]]:
    dialect = str(table.dialect)
    if table.time_is == "local" and "local" not in SPELLINGS[dialect].day:
        yield ("time_is",), "every time in this database is an instant. Remove this key."
    if problem := _refusal(f"SELECT 1 FROM {relation_of(table)}", dialect):
        yield ("from",), problem
    columns: dict[Location, str | None] = {(key,): getattr(table, key) for key in COLUMN_KEYS}
    columns |= {("dimensions", name): sql for name, sql in table.dimensions.items()}
    for at, expression in columns.items():
        if expression and (problem := problem_with(expression, dialect)):
            yield at, problem


def problem_with(expression: str, dialect: str) -> str | None:
    """Of a column or a condition, so that it is not first refused as part of a long query."""
    return _refusal(f"SELECT 1 WHERE {expression}", dialect)


def _refusal(sql: str, dialect: str) -> str | None:
    try:
        # Whether its parameters are known is up to each review.
        inspect_sql(sql, dialect, [each.name for each in tokenize(sql, dialect).parameters])
    except QueryRefused as refusal:
        if "cannot be parsed" in str(refusal):
            return (
                "it is not valid SQL. Put a name that has a space in it in the database's quotes."
            )
        return str(refusal)
    return None
