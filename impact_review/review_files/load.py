"""From a review file to a plan, or to a list of everything that is wrong with it."""

import re
import unicodedata
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from impact_review.review.errors import ImpactReviewError
from impact_review.review.metric import Control, Metric
from impact_review.review.plan import MAX_METRICS, Pilot, Plan, Question
from impact_review.review.seal import oversize
from impact_review.review.section import Section
from impact_review.review.targets import Expectation, Guardrail, Movement
from impact_review.review.text.fields import explain
from impact_review.review_files.document import Document, Location, UnreadableError, read_document
from impact_review.text_files import read_text

_SECTIONS: dict[str, type[Section]] = {
    "metrics": Metric,
    "expect": Expectation,
    "guardrail": Guardrail,
    "control": Control,
    "questions": Question,
    "pilot": Pilot,
    **dict.fromkeys(("rise", "fall", "rises_at_most", "falls_at_most"), Movement),
}


def load_review(path: str | PathLike[str]) -> Plan:
    """Reads a review file and the SQL files it names.

    Raises ImpactReviewError listing each mistake with its file, line, cause and fix.
    """
    path = Path(path)
    try:
        document = read_document(read_text(path))
    except UnreadableError as error:
        raise ImpactReviewError(f"{path}:{error.problem.line}: {error.problem.text}") from None
    if not isinstance(document.data, dict):
        raise ImpactReviewError(
            f"{path}:1: it holds no review. `impact-review init` writes one to start from."
        )
    document.data.setdefault("id", _id_from_name(path.stem))
    _read_sql_files(document, path.parent)
    plan = _validate(document)
    if plan and (problem := oversize(plan)):
        document.complain((), problem)
    if plan is None or document.problems:
        raise ImpactReviewError(
            "\n".join(f"{path}:{each.line}: {each.text}" for each in sorted(set(document.problems)))
        )
    return plan


def review_schema() -> dict[str, Any]:
    schema = Plan.model_json_schema()
    schema["required"].remove("id")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _id_from_name(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "-", unaccented).strip("._-") or name


def _read_sql_files(document: Document, folder: Path) -> None:
    metrics = document.data.get("metrics")
    for at, metric in enumerate(metrics[:MAX_METRICS] if isinstance(metrics, list) else []):
        if not isinstance(metric, dict):
            continue
        if "query" in metric and "sql" in metric:
            document.complain(("metrics", at, "sql"), "sql: query is given too. Keep one.")
        elif re.fullmatch(r"(?i)\S+\.sql", str(metric.get("sql"))):
            fix = "it takes the SQL itself. Put the path of a file under `query:`."
            document.complain(("metrics", at, "sql"), f"sql: {fix}")
        elif isinstance(metric.get("query"), str):
            metric["sql"] = _read_sql(folder, metric["query"], ("metrics", at, "query"), document)
        if str(metric.get("freshness")).lower().endswith(".sql"):
            location = ("metrics", at, "freshness")
            metric["freshness"] = _read_sql(folder, metric["freshness"], location, document)


def _read_sql(folder: Path, name: str, location: Location, document: Document) -> str:
    try:
        if re.match(r"(?i)\s*(select|with)\s", name):
            raise ImpactReviewError("it takes the path of a file. Put SQL itself under `sql:`.")
        sql = read_text(folder / name.strip().replace("\\", "/"))
        if not sql.strip():
            raise ImpactReviewError(f"{name} is empty. Write the query there.")
    except ImpactReviewError as error:
        document.complain(location, f"{location[-1]}: {error}")
        return ""
    return sql


def _validate(document: Document) -> Plan | None:
    try:
        return Plan.model_validate(document.data)
    except ValidationError as invalid:
        for error in invalid.errors():
            if error["type"] == "too_short" and error["input"]:
                continue  # Its entries were given, and each has an error of its own.
            document.complain(error["loc"], explain(error, _keys_beside(error["loc"])))
        return None


def _keys_beside(location: Location) -> list[str]:
    parents = [part for part in location[:-1] if isinstance(part, str)]
    section = _SECTIONS.get(parents[-1], Plan) if parents else Plan
    return section.written_keys()
