"""From the form's answers to a plan, or to a message at each question that is wrong."""

import hashlib
import re
from dataclasses import dataclass
from itertools import count

from impact_review.client.records import Records
from impact_review.client.reviews import Reviews
from impact_review.frontends.new_review.audience import Flag, Segments
from impact_review.frontends.new_review.goals import Goal, Keys, Mistake
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.preview import preview
from impact_review.frontends.new_review.questions import form_of
from impact_review.measurement.check import first_day_to_decide
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, MistakesError
from impact_review.review.requests.outcome import Started
from impact_review.review.seal import SealedPlan
from impact_review.review.wording.view import Section
from impact_review.review_files.document import Document, Location, Problem
from impact_review.review_files.load import id_from_name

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
    # It changes with the answers, and with what the library makes of them.
    fingerprint: str
    was_shown: bool
    # Those that its flag has had so far.
    variants: list[str]

    def preview(self, records: Records) -> list[Section]:
        return preview(records, self.plan, self.variants, self.launches_now)

    async def start(self, reviews: Reviews) -> Started:
        launch = "now" if self.launches_now else None
        return await reviews.start(self.plan, launch=launch, by=self.plan.owner)


def draft(
    records: Records, answers: Answers, owner: str, shown: str, channel: str | None = None
) -> Draft:
    """`shown` is the fingerprint of the draft that the person last saw. Raises MistakesError."""
    settings, offer = records.settings, Offer(records.settings)
    form_of(offer).require_answers(answers)
    goal, segments, flag = Goal(offer, answers), Segments(offer, answers), Flag(offer, answers)
    if mistakes := dict([*goal.mistakes(), *segments.mistakes(), *flag.mistakes()]):
        raise MistakesError(mistakes)
    now = answers.get("launch", "").strip().lower() == "now"
    keys: Keys = {name: answers.get(name) for name in ("title", "hypothesis", "launch", "tags")}
    keys |= {"id": "draft", "owner": owner, "channel": channel, **({"launch": None} if now else {})}
    keys |= flag.keys() | {"metrics": segments.applied_to(goal.metrics())}
    plan = _loaded({key: it for key, it in keys.items() if it}, goal)
    *early, last = plan.checkpoints
    last = max(last, first_day_to_decide(settings.fill_in(plan)))
    digest = hashlib.sha256(repr(sorted(answers.items())).encode()).hexdigest()[:16]
    same = re.fullmatch(rf"{digest}/(.+)/\w+", shown)
    review_id = _id_for(records, plan, same[1] if same else "")
    plan = plan.model_copy(update={"id": review_id, "checkpoints": (*early, last)})
    fingerprint = f"{digest}/{review_id}/{SealedPlan.of(settings.fill_in(plan)).seal}"
    return Draft(plan, now, fingerprint, fingerprint == shown, flag.variants)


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
