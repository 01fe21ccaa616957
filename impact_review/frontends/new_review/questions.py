"""The form's questions. Those that the team's library and tables cannot answer are not asked."""

from collections.abc import Iterator
from dataclasses import replace

from impact_review.errors import ImpactReviewError
from impact_review.frontends.new_review.offer import Offer
from impact_review.review.requests.forms import Form, FormField, option_for
from impact_review.settings import Settings

# In place of a metric's name. Slack cannot list a very large library, and then they are typed.
USE, HARM = "will people use it?", "did it do harm?"
# In place of a dimension, as a radio button cannot be cleared.
EVERYONE = "(everyone)"

NO_METRIC = {USE: "None of these. Will people use it?", HARM: "None of these. Did it do harm?"}
DIRECTIONS = {"rise": "Rise by", "fall": "Fall by", "to": "Reach the level"}
SPLITS = {
    "equal": "In equal parts",
    "stated": "In the shares below",
    "varies": "It changes, as in a gradual rollout",
}

SOME_SEGMENTS, BEHIND_A_FLAG = "Only some segments get it", "It is behind a flag"
TITLE = FormField("title", "What are you launching?", "line")
HYPOTHESIS = FormField("hypothesis", "What will it change, and why?")
LAST_DAY = FormField(
    "last_day",
    "On which day since launch is the last brief?",
    "line",
    optional=True,
    hint="Usually 30. A later day can show a smaller change.",
    fold="Decide on another day",
    depends=True,
)

AMOUNTS = (
    "Such as 10%, or 250 in the metric's own units. For a rate, write 3pp for three percentage "
    "points, 10% relative for a tenth of today's rate, or 25% for a level."
)
LAUNCHES = "A date such as 2027-03-05, or now. Leave it empty to mark the launch later."
_EVENTS = "A new feature has no events yet, so type the exact name that its event will have."
_FLAGS = (
    "Its first exposure marks the launch, so the date can stay empty. Each person counts once: "
    'under "How much?", write 10% for a count or a sum, and 3pp or 5% relative for active users.'
)
_NO_METRICS = "The team's library has no metrics to choose from. Ask an analyst to add some."
_NO_SOURCES = (
    "No database was named in the settings when this was started. Ask whoever runs it to set up "
    "impact-review.toml and the library, and then to restart it, which reads the settings again."
)


def form(settings: Settings) -> Form:
    return form_of(Offer(settings))


def form_of(offer: Offer) -> Form:
    if not (offer.metrics or offer.event_tables):
        if offer.settings.tables.exists():
            offer.loader.tables.all  # noqa: B018  Its own mistakes are then the better message.
        raise ImpactReviewError(_NO_METRICS if offer.settings.sources else _NO_SOURCES)
    if not (offer.settings.sources or any(each.get("manual") for each in offer.metrics.values())):
        raise ImpactReviewError(_NO_SOURCES)
    noticed = " Behind a flag, its first exposure marks it for you." if offer.exposures else ""
    questions = (
        TITLE,
        HYPOTHESIS,
        *(_goal(offer) if offer.metrics else _use_alone(offer)),
        *_others(offer),
        FormField("launch", "When does it launch?", "line", True, LAUNCHES + noticed),
        *_folded(SOME_SEGMENTS, _segments(offer)),
        *about_a_flag(offer),
        LAST_DAY,
        FormField("tags", "Tags", "line", True, "Such as checkout, mobile."),
    )
    return Form("New review", "start", questions, submit="Check it")


def _folded(fold: str, questions: Iterator[FormField]) -> list[FormField]:
    return [replace(each, fold=fold, optional=True, depends=True) for each in questions]


def _goal(offer: Offer) -> Iterator[FormField]:
    goals = {name: offer.title_of(name) for name in offer.metrics}
    if offer.event_tables:
        goals[USE] = NO_METRIC[USE]
    if offer.guardrails:
        goals[HARM] = NO_METRIC[HARM]
    yield FormField("goal", "Which metric should move?", "choice", options=goals)
    varies = len(goals) > len(offer.metrics)
    yield FormField("direction", "Which way?", "choice", varies, "", DIRECTIONS, depends=varies)
    yield FormField("amount", "How much?", "line", HARM in goals, AMOUNTS, depends=True)
    level = ' Under "How much?", give the share of active people who should use it, such as 10%.'
    yield from _folded("Will people use it? Name its event", _event(offer, _EVENTS + level))


def _use_alone(offer: Offer) -> Iterator[FormField]:
    yield from _event(offer, _EVENTS)
    yield FormField(
        "amount", "What share of active people should use it?", "line", hint="Such as 10%."
    )


def _event(offer: Offer, hint: str) -> Iterator[FormField]:
    if offer.event_tables:
        yield FormField("event", "Which event shows that someone used it?", "line", hint=hint)
    if len(tables := {name: name for name in offer.event_tables}) > 1:
        hint = "Needed for a new event, or for one that is in several."
        yield FormField("event_table", "Where is it recorded?", "choice", True, hint, tables)


def _others(offer: Offer) -> Iterator[FormField]:
    others = {
        option_for(name): offer.title_of(name)
        + (" (has a limit)" if name in offer.guardrails else "")
        for name in offer.metrics
        if name not in offer.settings.default_guardrails
    }
    if others:
        yield FormField("others", "Follow other metrics too?", "choices", True, options=others)


def _segments(offer: Offer) -> Iterator[FormField]:
    if not offer.dimensions:
        return
    ways = {name: f"By {name.replace('_', ' ')}" for name in offer.dimensions}
    ways[EVERYONE] = "Everyone gets it"
    yield FormField("segment_by", "How are they chosen?", "choice", options=ways)
    hint = "Their names as the data has them, with commas between. They are compared with the rest."
    yield FormField("launched_in", "Which ones get it?", "line", hint=hint)


def about_a_flag(offer: Offer) -> list[FormField]:
    return _folded(BEHIND_A_FLAG, _flag(offer))


def _flag(offer: Offer) -> Iterator[FormField]:
    if not offer.exposures:
        return
    yield FormField("flag", "Which flag?", "line", hint=_FLAGS)
    hint = "The control, such as off or A. Every other variant is compared with it."
    yield FormField("control", "Which variant does not get it?", "line", hint=hint)
    hint = "In equal parts, unless you say otherwise."
    yield FormField("split", "How are people split?", "choice", hint=hint, options=SPLITS)
    hint = "Only if they are not equal. Such as A 50%, B 25%, C 25%."
    yield FormField("shares", "Each variant's share", "line", hint=hint)
