"""From a review file to a plan, or to a list of everything that is wrong with it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from impact_review.errors import ImpactReviewError
from impact_review.review.measure import Experiment, Measure, Rows
from impact_review.review.metric import Control, Metric
from impact_review.review.plan import MAX_METRICS, Pilot, Plan, Question
from impact_review.review.seal import oversize
from impact_review.review.section import FileSection
from impact_review.review.targets import Expectation, Guardrail, Movement
from impact_review.review_files.dbt import Dbt
from impact_review.review_files.document import Document, KeyMistakeError, Location, read_file
from impact_review.review_files.library import SUFFIXES, Library
from impact_review.review_files.measures import MeasureLoader
from impact_review.review_files.sql_files import read_if_a_file, read_sql_files
from impact_review.review_files.tables import Tables
from impact_review.settings import Settings
from impact_review.text.fields import cause_in, explain
from impact_review.text_files import MAX_FILE_BYTES

_SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NOTHING_TO_COMPARE = (
    "no metric can be compared by variant. That takes a table with `flag` and `variant` in "
    "tables.yaml, and a `measure` of what units do, such as a conversion or a count."
)
_YES_NO_OR_NAMES = TypeAdapter[bool | list[str]](bool | list[str])
_SECTIONS: dict[str, type[FileSection]] = {
    "metrics": Metric,
    "expect": Expectation,
    "guardrail": Guardrail,
    "control": Control,
    "questions": Question,
    "pilot": Pilot,
    "experiment": Experiment,
    "measure": Measure,
    **dict.fromkeys(("count", "of", "per", "active", "from", "to", "adoption", "among"), Rows),
    **dict.fromkeys(("rise", "fall", "rises_at_most", "falls_at_most"), Movement),
}


def load_review(path: str | PathLike[str], *, settings: Settings | None = None) -> Plan:
    """Reads a review file, with the SQL files, library metrics and dbt names that it uses.

    Raises ImpactReviewError listing each mistake with its file, line, cause and fix.
    """
    return ReviewLoader(settings or Settings()).load(Path(path)).plan


@dataclass(frozen=True)
class Loaded:
    plan: Plan
    # What each of dbt's names stands for, in sentences.
    resolved: list[str]


class ReviewLoader:
    """Expands everything to plain SQL. It reads the library and dbt's manifests only once."""

    def __init__(self, settings: Settings) -> None:
        self.library, self._dbt = Library(settings.library), Dbt(settings.dbt_target)
        self.tables = Tables(settings, self._dbt)
        self._defaults = settings.default_guardrails

    def load(self, path: Path, draft: str | None = None, root: Path | None = None) -> Loaded:
        """A `draft` is read in place of the file. With a `root`, it may name only SQL under it."""
        document = read_file(
            path, "it holds no review. `impact-review init` writes one to start from.", draft
        )
        document.root = root
        document.data.setdefault("id", id_from_name(path.stem))
        loaded = self.expand(document, path.parent)
        document.raise_problems(path)
        assert loaded
        return loaded

    def expand(self, document: Document, folder: Path) -> Loaded | None:
        """None if there are problems, which are added to the document."""
        data, resolved = document.data, list[str]()
        read_if_a_file(data, ("launch_when",), folder, document)
        with document.complaining(("launch_when",)):
            resolved += self._resolve_dbt(data)
        if isinstance(metrics := data.get("metrics"), list):
            self._add_default_guardrails(metrics, document)
            written = metrics[:MAX_METRICS]
            for at, keys in enumerate(written):
                if isinstance(keys, dict):
                    read_sql_files(keys, ("metrics", at), folder, document)
                    with document.complaining(("metrics", at)):
                        if "use" in keys:
                            metrics[at] = self.library.expand(keys, data.get("params"))
                        resolved += self._resolve_dbt(metrics[at])
            self._expand_measures(metrics, written, document)
        plan = self._validate(document)
        if plan and plan.experiment and not any(it.is_in_an_experiment for it in plan.metrics):
            document.complain(
                ("experiment",), f"experiment: {_NOTHING_TO_COMPARE}", _NOTHING_TO_COMPARE
            )
        if plan and (problem := oversize(plan)):
            document.complain((), problem)
        return Loaded(plan, [*dict.fromkeys(resolved)]) if plan and not document.problems else None

    def metric(self, name: str) -> Metric:
        """One of the library's, by itself."""
        return self.metric_of({"use": name})

    def metric_of(self, written: dict[str, Any], experiment: Experiment | None = None) -> Metric:
        """From keys that name no SQL file."""
        keys = self.library.expand(written) if "use" in written else dict(written)
        self._resolve_dbt(keys)
        keys = self._measured(keys, written, experiment, self._lines(written, (), Document("")))
        try:
            return Metric.model_validate(keys)
        except ValidationError as invalid:
            errors = (each for each in invalid.errors() if not _follows_from_a_measure(each))
            found = (explain(each, _keys_beside(("metrics", *each["loc"]))) for each in errors)
            where = self.library.files[written["use"]] if "use" in written else keys.get("name")
            raise ImpactReviewError(f"{where}: {' '.join(found)}") from None

    def _expand_measures(self, metrics: list[Any], written: list[Any], document: Document) -> None:
        """`metrics` have the library's keys by now, and `written` only the review's own."""
        test = document.data.get("experiment")
        for at, keys in Metric.entries(metrics[:MAX_METRICS]).items():
            location = ("metrics", at)
            if "measure" in keys:
                # A mistake in the tables is told once, and not for each metric.
                with document.complaining(("metrics",)):
                    _ = self.tables.all
            if "measure" in keys and not document.has_failed(location):
                with document.complaining(location):
                    lines = self._lines(written[at], location, document)
                    metrics[at] = self._measured(dict(keys), written[at], test, lines)

    def _measured(
        self, keys: dict[str, Any], written: dict[str, Any], test: object, lines: dict[str, str]
    ) -> dict[str, Any]:
        """`written` is what the review itself says of the metric, and `test` its experiment."""
        if "measure" not in keys or "sql" in keys:
            return keys
        inherits_its_target = not written.keys() & {"expect", "guardrail"}
        try:
            measure = Measure.model_validate(keys["measure"])
            experiment = None if test is None else Experiment.model_validate(test)
            loader = MeasureLoader(self.tables, keys, measure, experiment, inherits_its_target)
            return loader.expanded(lines)
        except ValidationError:
            return keys  # Validating the whole reports it, at its own line.
        except KeyMistakeError as mistake:
            if mistake.key in written:
                raise
            where = self.library.line_of(written["use"], mistake.key)
            raise ImpactReviewError(f"{mistake} See {where}.") from None

    def _lines(self, written: dict[str, Any], at: Location, document: Document) -> dict[str, str]:
        """Where a metric's measure is written, for what only the database can find wrong in it."""
        lines = {}
        if document.path:
            lines["measure"] = f"{document.path}:{document.line_of((*at, 'measure'))}"
            lines["experiment"] = f"{document.path}:{document.line_of(('experiment',))}"
        if "use" in written and "measure" not in written:
            lines["measure"] = self.library.line_of(written["use"], "measure")
        return lines

    def _add_default_guardrails(self, metrics: list[Any], document: Document) -> None:
        """Except where the review has the same metric, or one of the same name."""
        written = document.data.get("default_guardrails", True)
        try:
            wanted = _YES_NO_OR_NAMES.validate_python(written)
        except ValidationError:
            return  # The plan reports it.
        own = [it.get(key) for it in Metric.entries(metrics).values() for key in ("use", "name")]
        added: list[str] = []
        names = self._defaults if wanted is True else wanted
        for name in names or ():
            with document.complaining(("default_guardrails",), "default_guardrails: "):
                keys = self.library.keys_of(name)
                if "guardrail" not in keys:
                    raise ImpactReviewError(
                        f"{self.library.files[name]} has no `guardrail`. Add one."
                    )
                if name not in own and keys["name"] not in (*own, *added):
                    metrics.append({"use": name})
                    added.append(keys["name"])
        document.data["default_guardrails"] = added or bool(wanted)

    def _resolve_dbt(self, keys: dict[str, Any]) -> list[str]:
        said: list[str] = []
        for key in ("sql", "freshness", "launch_when"):
            if isinstance(keys.get(key), str):
                keys[key], resolved = self._dbt.resolve(keys[key])
                said += resolved
        if "dbt_metric" in keys and "kind" in keys:
            name, kind = str(keys["dbt_metric"]), str(keys["kind"]).lower()
            segment_by = str(keys["segment_by"]) if keys.get("segment_by") else None
            keys["sql"], resolved = self._dbt.compile(name, kind, segment_by)
            if ramp := self._dbt.ramp_days(name):
                keys.setdefault("ramp_days", ramp)
            said += resolved
        return said

    def _validate(self, document: Document) -> Plan | None:
        try:
            return Plan.model_validate(document.data)
        except ValidationError as invalid:
            for error in invalid.errors():
                if error["type"] == "too_short" and error["input"]:
                    continue  # Its entries were given, and each has an error of its own.
                if _follows_from_a_measure(error):
                    continue
                at = error["loc"]
                if not document.has_failed(at):
                    text = explain(error, _keys_beside(at)) + self._whose(at, document)
                    document.complain(at, text, cause_in(error, _keys_beside(at)))
            return None

    def _whose(self, at: Location, document: Document) -> str:
        """For a mistake in a key that the review took from the library."""
        if at[:1] != ("metrics",) or len(at) < 3 or at[:3] in document.lines:
            return ""
        keys = Metric.entries(document.data["metrics"]).get(int(at[1]), {})
        return f" See {self.library.files[str(keys['use'])]}." if "use" in keys else ""


def _follows_from_a_measure(error: ErrorDetails) -> bool:
    """A measure supplies the kind, unless it has a mistake of its own."""
    lacks_a_kind = error["type"] == "missing" and error["loc"][-1] == "kind"
    return lacks_a_kind and not Metric.lacks(error["input"], "measure")


def review_schema() -> dict[str, Any]:
    schema = Plan.model_json_schema()
    schema["required"].remove("id")
    metric = schema["$defs"]["Metric"]
    ways = (metric.pop("required"), ["use"], ["name", "measure"])
    metric["anyOf"] = [{"required": keys} for keys in ways]
    return {"$schema": _SCHEMA_DIALECT, **schema}


def library_schema() -> dict[str, Any]:
    schema = Metric.model_json_schema()
    del schema["required"]
    schema["anyOf"] = [{"required": ["kind"]}, {"required": ["measure"]}]
    del schema["properties"]["use"]
    schema["properties"]["description"] = {"type": "string"}
    return {"$schema": _SCHEMA_DIALECT, **schema}


def id_from_name(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "-", unaccented).strip("._-") or name


def _keys_beside(location: Location) -> list[str]:
    parents = [part for part in location[:-1] if isinstance(part, str)]
    section = _SECTIONS.get(parents[-1], Plan) if parents else Plan
    return section.written_keys()


def review_files_in(paths: Iterable[Path], library: Path) -> list[Path]:
    """A folder stands for the reviews in and under it. Its other YAML files are passed over."""
    found: list[Path] = []
    for path in paths:
        within = list(_reviews_under(path, library)) if path.is_dir() else [path]
        if not within:
            raise ImpactReviewError(
                f"{path} holds no review files. `impact-review init` writes one."
            )
        found += within
    return list(dict.fromkeys(found))


def _reviews_under(folder: Path, library: Path) -> Iterator[Path]:
    for each in sorted(folder.glob("[!.]*")):
        if each.is_dir() and not each.is_symlink() and each.resolve() != library.resolve():
            yield from _reviews_under(each, library)
        elif each.suffix.lower() in SUFFIXES and each.is_file() and _is_a_review(each):
            yield each


def _is_a_review(path: Path) -> bool:
    """By either of two keys, so that one misspelling does not hide it."""
    with path.open("rb") as file:
        # Without their zero bytes, UTF-16 and UTF-32 spell these keys as the rest do.
        start = file.read(MAX_FILE_BYTES).replace(b"\0", b"")
    return bool(re.search(rb"(?im)^[^\w\s#]*(hypothesis|owner)\W?\s*:", start))
