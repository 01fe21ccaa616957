"""Replaces the name of a SQL file with what it holds."""

import os
import re
from pathlib import Path
from typing import Any

from impact_review.errors import ImpactReviewError
from impact_review.review_files.document import Document, Location
from impact_review.text_files import read_text


def read_sql_files(keys: dict[str, Any], at: Location, folder: Path, document: Document) -> None:
    """For the keys of one metric."""
    given = [key for key in ("query", "dbt_metric", "measure", "sql") if key in keys]
    if len(given) > 1:
        document.complain((*at, given[1]), f"{given[1]}: {given[0]} is given too. Keep one.")
    elif re.fullmatch(r"(?i)\S+\.sql", str(keys.get("sql"))):
        fix = "it takes the SQL itself. Put the path of a file under `query:`."
        document.complain((*at, "sql"), f"sql: {fix}")
    elif isinstance(keys.get("query"), str):
        keys["sql"] = _read_sql(folder, keys["query"], (*at, "query"), document)
    read_if_a_file(keys, (*at, "freshness"), folder, document)


def read_if_a_file(keys: dict[str, Any], at: Location, folder: Path, document: Document) -> None:
    """For a key that takes either SQL or a path."""
    key = str(at[-1])
    if str(keys.get(key)).lower().endswith(".sql"):
        keys[key] = _read_sql(folder, keys[key], at, document)


def _read_sql(folder: Path, name: str, location: Location, document: Document) -> str:
    try:
        if re.match(r"(?i)\s*(select|with)\s", name):
            raise ImpactReviewError("it takes the path of a file. Put SQL itself under `sql:`.")
        path, root = folder / name.strip().replace("\\", "/"), document.root
        if root and not _is_sql_under(root, path):
            raise ImpactReviewError(f"{name} is not a .sql file in the project. Name one that is.")
        sql = read_text(path)
        if not sql.strip():
            raise ImpactReviewError(f"{name} is empty. Write the query there.")
    except ImpactReviewError as error:
        document.complain(location, f"{location[-1]}: {error}")
        return ""
    return sql


def _is_sql_under(root: Path, path: Path) -> bool:
    real = Path(os.path.realpath(str(path).replace("\0", "")))
    return real.suffix.lower() == ".sql" and real.is_relative_to(root.resolve())
