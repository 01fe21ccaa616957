"""What `check` prints."""

from pathlib import Path
from typing import Any

from impact_review.cli.output import complain, progress, say, say_columns, say_json
from impact_review.client.checking import check
from impact_review.client.records import Records
from impact_review.review.errors import ImpactReviewError
from impact_review.review_files.load import load_review


def check_files(files: list[Path], offline: bool, rehearsals: bool, as_json: bool) -> bool:
    records, reports = Records(), []
    for file in files:
        try:
            with progress(f"Checking {file}"):
                found = check(records, load_review(file), offline=offline, rehearsals=rehearsals)
            report = {"file": str(file), "ok": True, **found}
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


def _say(report: dict[str, Any]) -> None:
    say(f"{report['file']}: {report['id']} is ready to pin.")
    for metric in report["metrics"]:
        say(f"\n{metric['title']}: {metric['target']}")
        say_columns([["", line] for line in metric["advice"]])
    for each in report["related"]:
        say(f"\nEarlier: {each['text']}")
    for warning in report["warnings"]:
        say(f"\nWarning: {warning}")
