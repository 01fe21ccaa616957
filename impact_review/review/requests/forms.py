"""A form that people fill in, declared once for Slack and the board."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.review import events
from impact_review.review.requests.signals import command_from
from impact_review.review.state import Review
from impact_review.text.english import capitalised
from impact_review.text.fields import cause_in

# By question. Several choices are joined by commas, and a blank answer is left out.
Answers = dict[str, str]


class MistakesError(ImpactReviewError):
    def __init__(self, mistakes: dict[str, str]) -> None:
        super().__init__(" ".join(mistakes.values()))
        # By question, or under "" for the form as a whole.
        self.mistakes = {name: capitalised(why) for name, why in mistakes.items()}

    @classmethod
    def of(cls, error: ImpactReviewError) -> dict[str, str]:
        return error.mistakes if isinstance(error, cls) else {"": str(error)}


@dataclass(frozen=True)
class FormField:
    # The field that the answer fills.
    name: str
    label: str
    kind: Literal["line", "text", "person", "choice", "choices"] = "text"
    optional: bool = False
    hint: str = ""
    # Each answer, and the words that offer it.
    options: Mapping[str, str] = field(default_factory=dict)
    # Answers to choose from, where any other may be typed.
    suggestions: tuple[str, ...] = ()
    # The heading of the part that holds it, which stays closed until a person opens it.
    fold: str = ""
    # Other answers decide whether it is needed, so it is not shown as optional.
    depends: bool = False


@dataclass(frozen=True)
class Form:
    label: str
    signal: str
    questions: tuple[FormField, ...]
    fixed: Answers = field(default_factory=dict)
    # If so, it is refused once the brief that was shown has been replaced.
    about_a_brief: bool = True
    # What this form needs beyond its rule: to have something to ask, or to change.
    useful: Callable[[Review], object] = lambda review: True

    @property
    def parts(self) -> list[tuple[str, list[FormField]]]:
        """The questions in order, by fold. Those that are always shown have none."""
        return [(fold, list(its)) for fold, its in groupby(self.questions, lambda it: it.fold)]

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
        kind = events.commands_by_signal()[self.signal]
        try:
            return command_from(kind, self.fixed | answers | {"by": by, "brief": brief})
        except ValidationError as invalid:
            error = invalid.errors()[0]
        name = error["loc"][0] if error["loc"][0] in answers else self.questions[0].name
        raise MistakesError({str(name): cause_in(error)[:300]})
