"""The team's metrics, each defined once in a folder of YAML files."""

import re
from copy import deepcopy
from functools import cached_property
from os.path import relpath
from pathlib import Path
from typing import Any

from impact_review.errors import ImpactReviewError
from impact_review.queries.errors import QueryRefused
from impact_review.queries.tokens import tokenize
from impact_review.review.metric import BUILT_IN_PARAMETERS
from impact_review.review_files.document import Document, read_file
from impact_review.review_files.sql_files import read_sql_files
from impact_review.text.fields import nearest

SUFFIXES = (".yaml", ".yml")
_NAMED_IN_A_MEASURE = re.compile(r"(?<=[\s.'(=]):([A-Za-z_]\w*)")
# A review that gives any key of a group replaces the library's whole group.
_REPLACED_TOGETHER = (
    {"sql", "query", "dbt_metric", "measure", "manual"},
    {"expect", "guardrail"},
    {"control", "launched_in"},
)


class Library:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read: dict[str, Document] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        found = sorted(self.folder.glob("[!.]*"))
        return {each.stem: each for each in found if each.suffix.lower() in SUFFIXES}

    def keys_of(self, name: str) -> dict[str, Any]:
        """With its SQL files read."""
        if name not in self._read:
            path = self._file_of(name)
            document = read_file(
                path, "it holds no metric. Give it a `measure`, or a `kind` and a `query`."
            )
            if "use" in document.data:
                document.complain(("use",), "use: one library metric cannot use another.")
            read_sql_files(document.data, (), path.parent, document)
            document.raise_problems(path)
            self._read[name] = document
        return {"name": name, **deepcopy(self._read[name].data)}

    def line_of(self, name: str, key: str) -> str:
        """Of a metric that has been read, as FILE:LINE."""
        return f"{relpath(self.files[name])}:{self._read[name].line_of((key,))}"

    def unfilled_parameters(self, name: str) -> list[str]:
        """Those that each review has to give. A mistaken `:start_date` is not among them."""
        keys = self.keys_of(name)
        defaults = keys["params"] if isinstance(keys.get("params"), dict) else {}
        queries = (str(keys.get(key, "")) for key in ("sql", "freshness"))
        try:
            used = [each.name for sql in queries for each in tokenize(sql, "postgres").parameters]
        except QueryRefused:
            return []  # It is in another dialect, or running it will say what is wrong.
        used += _NAMED_IN_A_MEASURE.findall(str(keys.get("measure", "")))
        unfilled = (each for each in dict.fromkeys(used) if each not in defaults)
        return [each for each in unfilled if not each.lower().startswith(BUILT_IN_PARAMETERS)]

    def expand(self, written: dict[str, Any], review_params: object = None) -> dict[str, Any]:
        replaced = (group for group in _REPLACED_TOGETHER if group & written.keys())
        dropped = {"description"}.union(*replaced)
        if written.keys() & {"sql", "query", "manual"}:
            dropped |= {"segment_by", "explain_by"}  # They belong to what is being replaced.
        inherited = self.keys_of(str(written["use"]))
        keys = {key: it for key, it in inherited.items() if key not in dropped} | written
        defaults, own = inherited.get("params"), written.get("params", {})
        if isinstance(defaults, dict) and isinstance(own, dict):
            given = review_params if isinstance(review_params, dict) else {}
            keys["params"] = {name: it for name, it in defaults.items() if name not in given} | own
        return {key: it for key, it in keys.items() if it is not None}

    def _file_of(self, name: str) -> Path:
        if name in self.files:
            return self.files[name]
        near = nearest(name, self.files)
        fix = f"Did you mean {near}?" if near else f"Add {name}.yaml there, or set `library`."
        raise ImpactReviewError(f"{self.folder} has no metric named {name}. {fix}")
