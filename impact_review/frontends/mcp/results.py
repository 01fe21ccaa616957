"""What the tools return. People's words are in labelled fields, capped in number and length."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel

from impact_review.review import events
from impact_review.review.amendments import target_of
from impact_review.review.state import Review
from impact_review.review.summary import Summary
from impact_review.review.wording.status import status_line, supersession
from impact_review.templates.report import Launch
from impact_review.text.english import shortened

MOST_ITEMS = 25
_LONGEST_TEXT = 2000

Text = Annotated[str, AfterValidator(lambda text: shortened(text, _LONGEST_TEXT))]


class Listed(BaseModel):
    id: str
    title: Text
    status: str
    launched: bool
    date: str
    owner: str
    tags: list[str]
    # What the launch did to its primary goal or, if it has none, whether it did harm.
    effect: str | None
    # The same in words, with the figures and any other cause.
    result: Text | None
    headline: Text | None
    reason: Text | None
    superseded: Text | None
    # The words that a search matched.
    excerpt: Text | None = None

    @classmethod
    def of(cls, summary: Summary) -> "Listed":
        ending = summary["decision"] or summary["cancelled"]
        said = {
            "status": status_line(summary),
            "result": summary["result"] and summary["result"]["text"],
            "reason": ending and ending["reason"],
            "superseded": supersession(summary) or None,
        }
        return cls.model_validate(summary | said)


class Note(BaseModel):
    by: str
    text: Text


class Shown(BaseModel):
    review: Listed
    # Under the report's labels, such as "Effect", "Expected" and "What happened".
    outcome: dict[str, Text]
    # Whether the totals and the report count it.
    in_rates: bool
    # Each metric's target, by its name in the library if it has one.
    targets: dict[str, Text]
    latest_notes: list[Note]

    @classmethod
    def of(cls, review: Review, summary: Summary) -> "Shown":
        launch, notes = Launch(review), review.all(events.Noted)[-MOST_ITEMS:]
        return cls(
            review=Listed.of(summary),
            outcome=dict(launch.lines),
            in_rates=launch.is_counted,
            targets={it.use or it.name: target_of(review, it) for it in review.plan.metrics},
            latest_notes=[Note(by=each.by, text=each.text) for each in notes],
        )


class LibraryMetric(BaseModel):
    name: str
    title: Text | None = None
    kind: str | None = None
    target: Text | None = None
    description: Text | None = None
    # Whether each new review gets it as a guardrail.
    default: bool = False
    problem: Text | None = None


class Checked(BaseModel):
    ok: bool
    problems: list[Text] = []
    warnings: list[Text] = []
    # By the metric's title and target.
    advice: dict[str, list[Text]] = {}
    earlier_decisions: list[Text] = []
