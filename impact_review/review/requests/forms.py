"""The forms that people fill in, declared once for Slack and the board."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from impact_review.review import events
from impact_review.review.errors import ImpactReviewError
from impact_review.review.requests.signals import read_signal
from impact_review.review.state import Review

# By question. Several choices are joined by commas, and a blank answer is left out.
Answers = dict[str, str]


class MistakesError(ImpactReviewError):
    def __init__(self, mistakes: dict[str, str]) -> None:
        super().__init__(" ".join(mistakes.values()))
        # By question, or under "" for the form as a whole.
        self.mistakes = {name: why[:1].upper() + why[1:] for name, why in mistakes.items()}

    @classmethod
    def of(cls, error: ImpactReviewError) -> dict[str, str]:
        return error.mistakes if isinstance(error, cls) else {"": str(error)}


@dataclass(frozen=True)
class Question:
    # The field that the answer fills.
    name: str
    label: str
    kind: Literal["line", "text", "person", "choice", "choices"] = "text"
    optional: bool = False
    hint: str = ""
    # Each answer, and the words that offer it.
    options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Form:
    label: str
    signal: str
    questions: tuple[Question, ...]
    fixed: Answers = field(default_factory=dict)
    # If so, it is refused once the brief that was shown has been replaced.
    about_a_brief: bool = True

    def offering(self, name: str, options: Mapping[str, str]) -> "Form":
        questions = (
            replace(it, options=options) if it.name == name else it for it in self.questions
        )
        return replace(self, questions=tuple(questions))

    def require_answers(self, answers: Answers) -> None:
        if blank := [it for it in self.questions if not (it.optional or it.name in answers)]:
            raise MistakesError(
                {it.name: "Choose one." if it.options else "Write something here." for it in blank}
            )

    def command(self, answers: Answers, by: str, brief: int | None = None) -> events.Command:
        """Raises MistakesError for answers that no review could accept."""
        self.require_answers(answers)
        command = read_signal(
            self.signal, self.fixed | answers | {"by": by, "brief": brief}, "trial"
        )
        if isinstance(command, events.Refused):
            name, _, why = command.why.partition(": ")
            raise MistakesError({name if name in answers else self.questions[0].name: why[:300]})
        return command

    def is_open_to(self, person: str, review: Review, admins: Collection[str]) -> bool:
        command = events.commands_by_signal()[self.signal]
        as_admin = command.open_to_admins and person in admins
        return command.open_to_anyone or as_admin or person in review.deciders


_WHY = Question("reason", "Why?")
_DECISION = (
    _WHY,
    Question("consulted", "Who was consulted?", "line", optional=True),
    Question("surprise", "What surprised you?", optional=True),
    Question("next", "What comes next?", optional=True),
)
_CHOICES = {
    "keep": "Keep: it stays as it is",
    "iterate": "Iterate: it stays, and gets more work",
    "reconsider": "Reconsider: it is pulled back or thought through again",
}
_WHEN = Question(
    "at", "When?", "line", True, "Leave it empty for now, or give a date such as 2027-03-05."
)
_FIGURE = (
    Question("metric", "Which metric?", "choice"),
    Question("value", "What is the figure?", "line"),
    Question(
        "before",
        "When is it from?",
        "choice",
        options={"false": "Since the launch", "true": "Before the launch"},
    ),
)

# By action id. Messages already in Slack carry these ids, so none may be renamed.
FORMS = {
    "launch": Form("Mark the launch", "launch", (_WHEN,), about_a_brief=False),
    "enter": Form("Enter a figure", "enter", _FIGURE, about_a_brief=False),
    "early_read": Form(
        "Record early read", "early-read", (Question("text", "What do you make of it?"),)
    ),
    "note": Form("Add note", "note", (Question("text", "What should a later reader know?"),)),
    "decide": Form(
        "Decide",
        "decide",
        (Question("decision", "What do you decide?", "choice", options=_CHOICES), *_DECISION),
    ),
    **{each: Form(each.capitalize(), "decide", _DECISION, {"decision": each}) for each in _CHOICES},
    "snooze": Form(
        "Snooze", "snooze", (Question("days", "For how many days? (1 to 7)", "line"), _WHY)
    ),
    "extend": Form(
        "Read again later",
        "extend",
        (Question("day", "On which day since launch? (such as 60)", "line"), _WHY),
    ),
    "reassign": Form("Hand over", "reassign", (Question("to", "To whom?", "person"), _WHY)),
}


def manual_metrics(review: Review) -> tuple[str, ...]:
    return tuple(each.name for each in review.plan.metrics if each.manual)


def awaits_its_launch(review: Review) -> bool:
    return not (review.confirmed_launch or review.launch_is_fixed or review.debrief)


def form_for(review: Review, action: str) -> Form:
    labels = {each.name: each.label for each in review.plan.metrics if each.manual}
    return FORMS[action].offering("metric", labels)


def actions_on(review: Review) -> list[str]:
    """Those that make sense as the review now stands."""
    if review.ending:
        return ["note"]
    asked = review.decision_asked
    offered = {
        "launch": awaits_its_launch(review),
        "decide": asked,
        "enter": manual_metrics(review),
        "early_read": review.briefs and not asked,
        "reconsider": review.launch and not asked,
        "extend": asked and not review.last(events.RolledBack),
        "snooze": asked and not review.unread,
        "note": True,
        "reassign": True,
    }
    return [action for action, is_offered in offered.items() if is_offered]
