"""What `metrics` prints."""

from typing import Any

from impact_review.cli.output import complain, progress, say, say_columns, say_json
from impact_review.client.checking import check_metric
from impact_review.review.errors import ImpactReviewError
from impact_review.review.figures import describe_target
from impact_review.review_files.load import Loader
from impact_review.settings import Settings


def list_metrics(check: bool, as_json: bool) -> bool:
    settings = Settings()
    loader = Loader(settings)
    with progress("Reading the library"):
        reports = [_report(loader, name, settings, check) for name in loader.library.files]
    if as_json:
        say_json(reports)
    elif not reports:
        say(f"{settings.library} has no metrics. `impact-review init` writes some to start from.")
    for each in reports:
        if not each["ok"]:
            complain(f"{each['name']}: {each['problem']}")
        elif not as_json:
            default = ", added to each review" * each["default"]
            say(f"{each['name']}: {each['title']} ({each['kind']}; {each['target']}{default})")
            if lines := [*filter(None, [each["description"], *each.get("advice", ())])]:
                say_columns([["", line] for line in lines])
    return all(each["ok"] for each in reports)


def _report(loader: Loader, name: str, settings: Settings, check: bool) -> dict[str, Any]:
    try:
        metric = loader.metric(name)
        advice = check_metric(settings, metric).model_dump(mode="json") if check else {}
    except ImpactReviewError as error:
        return {"name": name, "ok": False, "problem": str(error)}
    return advice | {
        "name": name,
        "ok": True,
        "title": metric.label,
        "kind": metric.kind,
        "target": describe_target(metric),
        "description": str(loader.library.keys_of(name).get("description", "")).strip(),
        "default": name in settings.default_guardrails,
    }
