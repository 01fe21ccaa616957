"""What `check` and `metrics` print."""

from pathlib import Path
from typing import Any

from impact_review.cli.output import complain, progress, say, say_columns, say_json
from impact_review.client.checking import check, describe_library
from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.review_files.load import ReviewLoader, review_files_in
from impact_review.settings import Settings


def check_files(
    paths: list[Path], offline: bool, rehearsals: bool, as_json: bool, *, strict: bool = False
) -> bool:
    records, reports, files_by_id = Records(), [], dict[str, Path]()
    loader = ReviewLoader(records.settings)
    for file in review_files_in(paths, loader.library.folder):
        try:
            with progress(f"Checking {file}"):
                loaded = loader.load(file)
                found = check(records, loaded.plan, offline=offline, rehearsals=rehearsals)
            if (first := files_by_id.setdefault(found["id"], file)) != file:
                found["warnings"].append(f"{first} has the same id. Rename one of them.")
            report = {"file": str(file), "ok": True, **found, "resolved": loaded.resolved}
        except ImpactReviewError as error:
            report = {"file": str(file), "ok": False, "problems": problems_in(file, error)}
            complain("\n".join(report["problems"]))
        if report["ok"] and not as_json:
            _say(report)
        reports.append(report)
    if as_json:
        say_json(reports)
    return all(each["ok"] and not (strict and each["warnings"]) for each in reports)


def problems_in(file: Path, error: ImpactReviewError) -> list[str]:
    return [it if it.startswith(str(file)) else f"{file}: {it}" for it in str(error).splitlines()]


def _say(report: dict[str, Any]) -> None:
    say(f"{report['file']}: {report['id']} is ready to pin.")
    for metric in report["metrics"]:
        say(f"\n{metric['title']}: {metric['target']}")
        say_columns([["", line] for line in metric["advice"]])
    for sentence in report["resolved"]:
        say(f"\n{sentence}")
    for each in report["related"]:
        say(f"\nEarlier: {each['text']}")
    for warning in report["warnings"]:
        say(f"\nWarning: {warning}")


def say_sql(name: str, as_json: bool) -> None:
    metric = ReviewLoader(Settings()).metric(name)
    if metric.manual:
        raise ImpactReviewError(f"{name} has no SQL, as a person enters its figure.")
    if as_json:
        breakdowns = metric.compiled.breakdowns if metric.compiled else {}
        say_json(
            metric.model_dump(include={"name", "sql", "freshness"}) | {"breakdowns": breakdowns}
        )
    else:
        say(metric.sql)


def list_metrics(with_history: bool, as_json: bool) -> bool:
    settings = Settings()
    with progress("Reading the library"):
        reports = describe_library(settings, with_history=with_history)
    if as_json:
        say_json(reports)
    elif not reports:
        say(f"{settings.library} has no metrics. `impact-review init` writes some to start from.")
    for each in reports:
        if not each["ok"]:
            complain(f"{each['name']}: {each['problem']}")
        elif not as_json:
            default = ", added to each review" if each["default"] else ""
            say(f"{each['name']}: {each['title']} ({each['kind']}; {each['target']}{default})")
            if lines := [*filter(None, [each["description"], *each.get("advice", ())])]:
                say_columns([["", line] for line in lines])
    return all(each["ok"] for each in reports)
