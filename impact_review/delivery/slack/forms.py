"""Slack's buttons, and the form that each one opens."""

from dataclasses import dataclass, field
from typing import Self

from impact_review.delivery.slack.blocks import Block, plain
from impact_review.review import events
from impact_review.review.state import Review
from impact_review.review.text.fields import Model
from impact_review.review.text.wording import shortened

_LONGEST_ANSWER = 3000


class Subject(Model):
    """Travels in a button and then in its form, so that opening one needs no look-up."""

    review: str
    brief: int
    heading: str
    channel: str = ""
    thread: str | None = None

    @classmethod
    def of(cls, review: Review, briefed: events.Briefed) -> Self:
        heading = f"{briefed.brief.label} · {shortened(briefed.brief.title, 150)}"
        return cls(review=review.id, brief=briefed.sequence, heading=heading)


@dataclass(frozen=True)
class Question:
    # The field of the signal that the answer fills.
    name: str
    label: str
    element: Block
    optional: bool = False


@dataclass(frozen=True)
class Form:
    label: str
    signal: str
    questions: tuple[Question, ...]
    fixed: dict[str, str] = field(default_factory=dict)


def _text(name: str, label: str, *, optional: bool = False, lines: bool = True) -> Question:
    element = {"type": "plain_text_input", "multiline": lines, "max_length": _LONGEST_ANSWER}
    return Question(name, label, element, optional)


_WHY = _text("reason", "Why?")
_DECISION = (
    _WHY,
    _text("consulted", "Who was consulted?", optional=True, lines=False),
    _text("surprise", "What surprised you?", optional=True),
    _text("next", "What comes next?", optional=True),
)

# By action id. Messages already in Slack carry these ids, so none may be renamed.
FORMS = {
    "early_read": Form(
        "Record early read", "early-read", (_text("text", "What do you make of it?"),)
    ),
    "note": Form("Add note", "note", (_text("text", "What should a later reader know?"),)),
    "keep": Form("Keep", "decide", _DECISION, {"decision": "keep"}),
    "iterate": Form("Iterate", "decide", _DECISION, {"decision": "iterate"}),
    "reconsider": Form("Reconsider", "decide", _DECISION, {"decision": "reconsider"}),
    "snooze": Form(
        "Snooze", "snooze", (_text("days", "For how many days? (1 to 7)", lines=False), _WHY)
    ),
    "extend": Form(
        "Read again later",
        "extend",
        (_text("day", "On which day since launch? (such as 60)", lines=False), _WHY),
    ),
    "reassign": Form(
        "Hand over", "reassign", (Question("to", "To whom?", {"type": "users_select"}), _WHY)
    ),
}

_ON_AN_EARLIER_BRIEF = ("early_read", "note", "reconsider")
_ON_THE_LAST_BRIEF = ("keep", "iterate", "reconsider", "snooze", "extend", "reassign")


def buttons(subject: Subject, decision_needed: bool) -> Block:
    """None is highlighted, since that would recommend it."""
    return {
        "type": "actions",
        "elements": [
            {
                "type": "button",
                "action_id": action,
                "text": plain(FORMS[action].label, 75),
                "value": subject.model_dump_json(),
            }
            for action in (_ON_THE_LAST_BRIEF if decision_needed else _ON_AN_EARLIER_BRIEF)
        ],
    }


def modal(action: str, subject: Subject) -> Block:
    form = FORMS[action]
    inputs = [
        {
            "type": "input",
            "block_id": question.name,
            "label": plain(question.label, 2000),
            "optional": question.optional,
            "element": question.element | {"action_id": question.name},
        }
        for question in form.questions
    ]
    return {
        "type": "modal",
        "callback_id": action,
        "private_metadata": subject.model_dump_json(),
        "title": plain(form.label, 24),
        "submit": plain("Record", 24),
        "close": plain("Cancel", 24),
        "blocks": [{"type": "section", "text": plain(subject.heading, 3000)}, *inputs],
    }
