"""What `metrics` prints."""

from impact_review.cli.output import complain, progress, say, say_columns, say_json
from impact_review.client.checking import describe_library
from impact_review.settings import Settings


def list_metrics(check: bool, as_json: bool) -> bool:
    settings = Settings()
    with progress("Reading the library"):
        reports = describe_library(settings, with_history=check)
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
