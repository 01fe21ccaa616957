"""From the form's answers to a plan, or to a message at each question that is wrong."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from pydantic import TypeAdapter, ValidationError

from impact_review.client.records import Records
from impact_review.frontends.new_review.audience import Flag, Segments
from impact_review.frontends.new_review.goals import Goal, Keys, Mistake
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.preview import preview
from impact_review.frontends.new_review.questions import BEHIND_A_FLAG, SOME_SEGMENTS, form_of
from impact_review.measurement.check import first_day_to_decide
from impact_review.review.plan import DayNumber, Plan
from impact_review.review.requests.forms import Answers, MistakesError
from impact_review.review.wording.view import Section
from impact_review.review_files.document import Document, Location, Problem
from impact_review.review_files.load import id_from_name
from impact_review.text.fields import cause_in

_DAY = TypeAdapter[int](DayNumber)
_QUESTIONS: dict[Location, str] = {
    **{(name,): name for name in ("title", "hypothesis", "launch", "tags")},
    ("metrics", 0, "expect"): "amount",
    ("metrics", 0, "measure", "adoption"): "event",
    ("experiment", "flag"): "flag",
    ("experiment", "control"): "control",
    ("experiment", "split"): "shares",
}
_NO_VARIANTS = (
    "None of the chosen metrics can be compared by variant. Choose one that follows what people "
    "do, such as a conversion or a count, or clear the flag."
)
_A_SHARE_OF_PEOPLE = "Give the share of active people who should use it, such as 10%."
_BECOMES_A_RATE = (
    "Behind a flag, this metric is the share of each variant's people who are active. Write 3pp "
    "for three percentage points, 5% relative for a twentieth of that share, or 25% for a level."
)
_BECOMES_A_MEAN = (
    "Behind a flag, this metric is a total for each person, and no longer a daily figure. Say "
    "that it should rise or fall by a percentage, such as 10%."
)


@dataclass(frozen=True)
class Draft:
    plan: Plan
    launches_now: bool
    # Those that its flag has had so far.
    variants: list[str]
    # The sentences that offer the other designs which its form could give it.
    other_designs: list[str]

    def preview(self, records: Records) -> list[Section]:
        return preview(records, self.plan, self.variants, self.launches_now, self.other_designs)


def draft(records: Records, answers: Answers, owner: str, channel: str | None = None) -> Draft:
    """Raises MistakesError."""
    offer = Offer(records.settings)
    form_of(offer).require_answers(answers)
    goal, segments, flag = Goal(offer, answers), Segments(offer, answers), Flag(offer, answers)
    if mistakes := dict([*goal.mistakes(), *segments.mistakes(), *flag.mistakes()]):
        raise MistakesError(mistakes)
    now = launches_now(answers)
    keys: Keys = {name: answers.get(name) for name in ("title", "hypothesis", "launch", "tags")}
    keys |= {"id": "draft", "owner": owner, "channel": channel, **({"launch": None} if now else {})}
    keys |= flag.keys() | {"metrics": segments.applied_to(goal.metrics())}
    plan = _loaded({key: it for key, it in keys.items() if it}, goal)
    usual = max(plan.checkpoints[-1], first_day_to_decide(records.settings.fill_in(plan)))
    checkpoints = ending_on(answers.get("last_day", usual), plan)
    plan = plan.model_copy(update={"id": _id_for(records, plan), "checkpoints": checkpoints})
    return Draft(plan, now, flag.variants, list(_other_designs(offer, plan)))


def launches_now(answers: Answers) -> bool:
    return answers.get("launch", "").strip().lower() == "now"


def ending_on(last_day: object, plan: Plan) -> tuple[int, ...]:
    """The plan's checkpoints, with this in place of the last."""
    try:
        last = _DAY.validate_python(last_day)
    except ValidationError as invalid:
        raise MistakesError({"last_day": cause_in(invalid.errors()[0])}) from None
    return (*(day for day in plan.checkpoints[:-1] if day < last), last)


def _other_designs(offer: Offer, plan: Plan) -> Iterator[str]:
    metric = plan.primary
    if metric.measure is None or metric.design != "before_after" or plan.experiment:
        return
    if offer.has_variants(metric.measure):
        yield f'A randomized test sees the most. If you can run one, fill in "{BEHIND_A_FLAG}".'
    if offer.dimensions_of(metric.measure):
        yield f'It can help to launch to some people first. If you can, fill in "{SOME_SEGMENTS}".'


def _loaded(keys: Keys, goal: Goal) -> Plan:
    offer, instead = goal.offer, _about_the_amount(keys, goal)
    # With a line, a mistaken amount is not taken for one that the library gave.
    document = Document("", keys, lines={("metrics", 0, "expect"): 1})
    if (loaded := offer.loader.expand(document, offer.settings.library)) is None:
        mistakes = dict(map(_on_the_form, document.problems))
        if instead and "amount" in mistakes:
            mistakes["amount"] = instead
        raise MistakesError(mistakes)
    if expect := loaded.plan.metrics[0].expect:
        move = expect.rise or expect.fall
        # 250 would be read as 250 for each person, and any use at all would pass a level of 0%.
        is_absolute = instead == _BECOMES_A_MEAN and not (move and move.relative)
        if is_absolute or (goal.asks_about_use and not expect.to):
            raise MistakesError({"amount": instead})
    return loaded.plan


def _about_the_amount(keys: Keys, goal: Goal) -> str:
    """What to say of a wrong one, where it does not mean what the question's hint says."""
    if goal.asks_about_use:
        return _A_SHARE_OF_PEOPLE
    measure = goal.offer.measure_of(keys["metrics"][0])
    if not ("experiment" in keys and measure and goal.offer.has_variants(measure)):
        return ""
    by_form = {"active": _BECOMES_A_RATE, "count": _BECOMES_A_MEAN, "sum": _BECOMES_A_MEAN}
    return by_form.get(measure.form, "")


def _on_the_form(problem: Problem) -> Mistake:
    if problem.at == ("experiment",):
        return "flag", _NO_VARIANTS
    for at, question in _QUESTIONS.items():
        if problem.at[: len(at)] == at:
            return question, problem.cause
    return "", problem.text


def _id_for(records: Records, plan: Plan) -> str:
    words = re.findall("[a-z0-9]+", id_from_name(plan.title.casefold()))
    stem = "-".join(words)[:60].strip("-")
    if not stem or any(each.isalnum() and not each.isascii() for each in plan.title):
        # Its letters are lost, which would give other titles the same id.
        stem = f"{stem or 'review'}-{hashlib.sha256(plan.title.encode()).hexdigest()[:6]}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(each for each in names if not records.ledger.find(each))
