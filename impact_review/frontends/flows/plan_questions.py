"""A plan as questions, and the answers that would leave it as it is."""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

from impact_review.frontends.new_review.audience import answers_about_its_flag
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.questions import AMOUNTS, DIRECTIONS, LAST_DAY, about_a_flag
from impact_review.review.metric import Metric, name_meant_by
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, FormField, filled
from impact_review.review.wording.figures import describe_target
from impact_review.review_files.writing import metric_keys
from impact_review.text.english import shortened

LIMITS = {
    "rises_at_most": "Limit: rise by at most",
    "falls_at_most": "Limit: fall by at most",
    "at_most": "Limit: stay at or under",
    "at_least": "Limit: stay at or over",
}
FOLLOW, REMOVE, NOTHING = "follow", "remove", "(nothing)"
WAYS = DIRECTIONS | LIMITS | {FOLLOW: "Nothing: only follow it"}

_ADDING = "Add a metric"
_ABOUT_PEOPLE = (
    FormField("owner", "Who owns it?", "line", hint="An e-mail address.", fold="People"),
    FormField("reviewers", "Who else may decide?", "line", True, "With commas.", fold="People"),
    FormField("escalate_to", "Who is told if nobody decides?", "line", True, fold="People"),
)


class Names(NamedTuple):
    """Of the questions on one metric."""

    way: str
    amount: str
    event: str = ""

    @classmethod
    def of(cls, metric: Metric) -> "Names":
        """Not by its place, which another amendment could change while the form is open."""
        key = hashlib.sha256(metric.name.encode()).hexdigest()[:8]
        return cls(f"way_{key}", f"amount_{key}", f"event_{key}")


OF_AN_ADDITION = Names("add_way", "add_amount")


def questions_about(plan: Plan, offer: Offer) -> list[FormField]:
    """The primary metric's are always shown."""
    metrics = sorted(plan.metrics, key=lambda each: each is not plan.primary)
    return [
        *(question for each in metrics for question in _about_a_metric(each, plan)),
        *(about_a_flag(offer) if plan.experiment else ()),
        *_about_an_addition(plan, offer),
        LAST_DAY,
        *_ABOUT_PEOPLE,
    ]


def answers_that_give(plan: Plan) -> Answers:
    answers = {"title": plan.title, "hypothesis": plan.hypothesis}
    answers |= {name: ", ".join(people) for name, people in people_in(plan).items()}
    answers["last_day"] = str(plan.checkpoints[-1])
    for metric in plan.metrics:
        names = Names.of(metric)
        answers[names.way], answers[names.amount] = target_of(metric)
        answers[names.event] = event_of(metric, plan)
    return filled(answers | answers_about_its_flag(plan))


def people_in(plan: Plan) -> dict[str, list[str]]:
    escalate_to = [plan.escalate_to] if plan.escalate_to else []
    return {"owner": [plan.owner], "reviewers": list(plan.reviewers), "escalate_to": escalate_to}


def target_of(metric: Metric) -> tuple[str, str]:
    """Its way and its amount, as a person would answer."""
    keys = metric_keys(metric)
    target = keys.get("expect") or keys.get("guardrail") or {}
    way = next((each for each in WAYS if each in target), FOLLOW)
    amount = target.get(way, "")
    return way, amount if isinstance(amount, str) else f"{amount:.12g}"


def event_of(metric: Metric, plan: Plan) -> str:
    """Only the use of a feature has one that a person typed before it had ever occurred."""
    rows = metric.measure.adoption if metric.measure else None
    event = rows.event[0] if rows and len(rows.event) == 1 else ""
    return name_meant_by(event, plan.params_of(metric))


def _about_a_metric(metric: Metric, plan: Plan) -> list[FormField]:
    label, names = shortened(metric.label, 60), Names.of(metric)
    fold = "" if metric is plan.primary else f"{label}: {describe_target(metric)}"
    # Adoption grows until the checkpoint, so no day can be held to a limit.
    ways = {way: it for way, it in WAYS.items() if not (metric.is_running and way in LIMITS)}
    ways[REMOVE] = "Remove it from the review"
    questions = _about_a_target(f"What should “{label}” do?", names, ways, fold)
    if event_of(metric, plan):
        asked = "Which event shows that someone used it?"
        questions.append(FormField(names.event, asked, "line", fold=fold))
    return questions


def _about_an_addition(plan: Plan, offer: Offer) -> list[FormField]:
    have = {name for each in plan.metrics for name in (each.use, each.name)}
    options = {name: offer.title_of(name) for name in offer.metrics if name not in have}
    if not options:
        return []
    options[NOTHING] = "Add nothing"
    which = FormField("add", "Which metric?", "choice", True, "", options, (), _ADDING, True)
    way, amount = _about_a_target("What should it do?", OF_AN_ADDITION, WAYS, _ADDING)
    hint = "Left empty, it keeps any limit that it has in the library."
    return [which, replace(way, hint=hint), amount]


def _about_a_target(label: str, names: Names, ways: dict[str, str], fold: str) -> list[FormField]:
    shared: dict[str, Any] = {"optional": True, "fold": fold, "depends": True}
    return [
        FormField(names.way, label, "choice", options=ways, **shared),
        FormField(names.amount, "How much?", "line", hint=AMOUNTS, **shared),
    ]
