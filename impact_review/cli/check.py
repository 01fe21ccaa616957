"""What `check` prints."""

from pathlib import Path
from typing import Any

from impact_review.cli.output import complain, progress, say, say_columns, say_json
from impact_review.ledger.store import Ledger
from impact_review.measurement.advice import advise
from impact_review.measurement.check import check_plan, related_decisions
from impact_review.measurement.fetch import Fetcher
from impact_review.review.errors import ImpactReviewError
from impact_review.review.seal import SealedPlan
from impact_review.review_files.load import load_review
from impact_review.settings import Settings


def check_files(files: list[Path], offline: bool, rehearsals: bool, as_json: bool) -> bool:
    settings, reports = Settings(), []
    for file in files:
        try:
            with progress(f"Checking {file}"):
                report = _check(file, settings, offline, rehearsals)
        except ImpactReviewError as error:
            lines = str(error).splitlines()
            problems = [line if line.startswith(str(file)) else f"{file}: {line}" for line in lines]
            report = {"file": str(file), "ok": False, "problems": problems}
            complain("\n".join(problems))
        if report["ok"] and not as_json:
            _say(report)
        reports.append(report)
    if as_json:
        say_json(reports)
    return all(report["ok"] for report in reports)


def _check(file: Path, settings: Settings, offline: bool, rehearsals: bool) -> dict[str, Any]:
    plan = load_review(file).with_defaults(settings.sources, settings.timezone)
    fetcher = Fetcher(settings.source_urls, settings.query_timeout)
    checked = check_plan(plan, fetcher, dry_run=not offline)
    related, doubts = related_decisions(Ledger(settings.ledger_url), plan, rehearsals=rehearsals)
    histories = {each.metric.name: each for each in checked.histories}
    # The seal covers the sources' names, which an offline check may have no way to know.
    sealable = not offline or all(metric.source or plan.source for metric in plan.metrics)
    return {
        "file": str(file),
        "ok": True,
        "id": plan.id,
        "seal": SealedPlan.of(plan).seal if sealable else None,
        "warnings": [*checked.warnings, *doubts],
        "related": [each.model_dump() for each in related],
        "metrics": [
            advise(plan, metric, histories.get(metric.name)).model_dump(mode="json")
            for metric in plan.metrics
        ],
    }


def _say(report: dict[str, Any]) -> None:
    say(f"{report['file']}: {report['id']} is ready to pin.")
    for metric in report["metrics"]:
        say(f"\n{metric['title']}: {metric['target']}")
        say_columns([["", line] for line in metric["advice"]])
    for each in report["related"]:
        say(f"\nEarlier: {each['text']}")
    for warning in report["warnings"]:
        say(f"\nWarning: {warning}")
