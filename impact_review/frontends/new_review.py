"""The form that starts a review. Sent once, it shows a preview; sent again unchanged, it pins."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from impact_review.client.checking import check
from impact_review.client.records import Records
from impact_review.client.reviews import Reviews
from impact_review.errors import ImpactReviewError
from impact_review.measurement.check import first_day_to_decide
from impact_review.review.calendar import planned_launch
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, Form, FormField, MistakesError
from impact_review.review.requests.outcome import Started
from impact_review.review.seal import SealedPlan
from impact_review.review.wording.view import Section
from impact_review.review_files.document import Document, Problem
from impact_review.review_files.library import Library
from impact_review.review_files.load import ReviewLoader, id_from_name
from impact_review.settings import Settings
from impact_review.text.english import listed

_UNPINNED = "Nothing is pinned yet. Pin it as it is, or change an answer to check again."
_TOO_LATE = (
    "The launch has passed. The baseline is from before it, and each brief will say that the "
    "expectation was written down afterwards."
)

_DIRECTIONS = {"rise": "Rise by", "fall": "Fall by", "to": "Reach the level"}
_AMOUNTS = (
    "Such as 10%, or 250 in the metric's own units. For a rate, write 3pp for three percentage "
    "points, 10% relative for a tenth of today's rate, or 25% for a level."
)
_LAUNCHES = "A date such as 2027-03-05, or now. Leave it empty to mark the launch later."


def form(settings: Settings) -> Form:
    library, titles = Library(settings.library), {}
    for name in library.files:
        # One broken file must not stop the whole team. `metrics` reports it.
        with suppress(ImpactReviewError):
            # The form cannot ask for a parameter.
            if not library.unfilled_parameters(name):
                titles[name] = str(library.keys_of(name).get("title", name))
    if not titles:
        raise ImpactReviewError(
            "The team's library has no metrics to choose from. Ask an analyst to add some: "
            "`impact-review init NAME` writes the first."
        )
    others = {name: it for name, it in titles.items() if name not in settings.default_guardrails}
    questions = (
        FormField("title", "What are you launching?", "line"),
        FormField("hypothesis", "What will it change, and why?"),
        FormField("goal", "Which metric should move?", "choice", options=titles),
        FormField("direction", "Which way?", "choice", options=_DIRECTIONS),
        FormField("amount", "How much?", "line", hint=_AMOUNTS),
        FormField("others", "Follow other metrics too?", "choices", True, options=others),
        FormField("launch", "When does it launch?", "line", True, _LAUNCHES),
        FormField("tags", "Tags", "line", True, "Such as checkout, mobile."),
    )
    return Form(
        "New review", "start", tuple(it for it in questions if it.name != "others" or others)
    )


@dataclass(frozen=True)
class Draft:
    plan: Plan
    launches_now: bool
    # It changes with the answers, and with what the library makes of them.
    fingerprint: str
    was_shown: bool

    def preview(self, records: Records) -> list[Section]:
        found = check(records, self.plan, offline=False, rehearsals=False)
        earlier = [f"{each['title']}: {each['text']}" for each in found["related"]]
        launch = planned_launch(records.settings.fill_in(self.plan))
        warnings = list(found["warnings"])
        if launch and launch < datetime.now(UTC):
            warnings.append(_TOO_LATE)
        days = listed(map(str, self.plan.checkpoints))
        return [
            *(Section(f"{it['title']}: {it['target']}", _advice(it)) for it in found["metrics"]),
            *(Section("Warning", [each]) for each in warnings),
            Section("Earlier decisions", earlier or ["None is related."]),
            Section(
                "Next", [f"Briefs come on days {days}. Then {self.plan.owner} decides.", _UNPINNED]
            ),
        ]

    async def start(self, reviews: Reviews) -> Started:
        launch = "now" if self.launches_now else None
        return await reviews.start(self.plan, launch=launch, by=self.plan.owner)


def draft(
    records: Records, answers: Answers, owner: str, shown: str, channel: str | None = None
) -> Draft:
    """`shown` is the fingerprint of the draft that the person last saw. Raises MistakesError."""
    settings = records.settings
    form(settings).require_answers(answers)
    digest = hashlib.sha256(repr(sorted(answers.items())).encode()).hexdigest()[:16]
    now = answers.get("launch", "").strip().lower() == "now"
    keys = {name: answers.get(name) for name in ("title", "hypothesis", "launch", "tags")}
    keys |= {"id": "draft", "owner": owner, "channel": channel, **({"launch": None} if now else {})}
    loader = ReviewLoader(settings)
    keys_given = {key: it for key, it in keys.items() if it} | _metrics(answers, loader.library)
    # With a line, a mistaken amount is not taken for one that the library gave.
    document = Document("", keys_given, lines={("metrics", 0, "expect"): 1})
    if (loaded := loader.expand(document, settings.library)) is None:
        raise MistakesError(dict(map(_on_the_form, document.problems)))
    *early, last = loaded.plan.checkpoints
    last = max(last, first_day_to_decide(settings.fill_in(loaded.plan)))
    same = re.fullmatch(rf"{digest}/(.+)/\w+", shown)
    review_id = _id_for(records, loaded.plan, same[1] if same else "")
    plan = loaded.plan.model_copy(update={"id": review_id, "checkpoints": (*early, last)})
    fingerprint = f"{digest}/{review_id}/{SealedPlan.of(settings.fill_in(plan)).seal}"
    return Draft(plan, now, fingerprint, fingerprint == shown)


def _metrics(answers: Answers, library: Library) -> dict[str, Any]:
    goal = answers["goal"].strip()
    metrics: list[Any] = [{"use": goal, "expect": {answers["direction"]: answers["amount"]}}]
    for name in dict.fromkeys(each.strip() for each in answers.get("others", "").split(",")):
        if name not in ("", goal):
            # It is followed, and not made a second goal that nobody asked for.
            has_a_goal = "expect" in library.keys_of(name)
            metrics.append({"use": name, "expect": None} if has_a_goal else {"use": name})
    return {"metrics": metrics}


def _on_the_form(problem: Problem) -> tuple[str, str]:
    """The question that a problem is about, and what to say there."""
    if problem.at[:3] == ("metrics", 0, "expect"):
        return "amount", problem.cause
    if problem.at[:1] in (("title",), ("hypothesis",), ("launch",), ("tags",)):
        return str(problem.at[0]), problem.cause
    return "", problem.text


def _advice(metric: dict[str, Any]) -> list[str]:
    """Without the last line, about a launch in one segment, which the form cannot ask for."""
    return list(metric["advice"][: -1 if metric["segments"] else None])


def _id_for(records: Records, plan: Plan, previewed: str) -> str:
    # A second click on the same preview must not find its id taken, and pin a twin.
    if previewed:
        taken = records.ledger.find(previewed)
        own = {"title", "hypothesis", "owner"}
        if not taken or taken.plan.model_dump(include=own) == plan.model_dump(include=own):
            return previewed
    words = re.findall("[a-z0-9]+", id_from_name(plan.title.casefold()))
    stem = "-".join(words)[:60].strip("-")
    if not stem or any(each.isalnum() and not each.isascii() for each in plan.title):
        # Its letters are lost, which would give other titles the same id.
        stem = f"{stem or 'review'}-{hashlib.sha256(plan.title.encode()).hexdigest()[:6]}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(each for each in names if not records.ledger.find(each))
