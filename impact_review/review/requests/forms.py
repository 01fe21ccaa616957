"""A form that people fill in, declared once for Slack and the board."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.review import events
from impact_review.review.requests.signals import command_from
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
    about_a_brief: bool = False
    # What a person should know before they answer.
    intro: str = ""
    # The answers that it starts with.
    initial: Answers = field(default_factory=dict)
    submit: str = "Record"

    @property
    def parts(self) -> list[tuple[str, list[FormField]]]:
        """The questions in order, by fold. Those that are always shown have none."""
        return [(fold, list(its)) for fold, its in groupby(self.questions, lambda it: it.fold)]

    def folds_to_open(self, answers: Answers, mistakes: Collection[str]) -> set[str]:
        """Those that hold a mistake, or an answer that the person has changed."""

        def is_changed(name: str) -> bool:
            return answers.get(name, "").split() != self.initial.get(name, "").split()

        return {it.fold for it in self.questions if it.name in mistakes or is_changed(it.name)}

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

    def fields(self, answers: Answers) -> Answers:
        """Of its signal."""
        fields = self.fixed | answers
        # One question asks whether a figure is from before the launch, or for which checkpoint.
        if fields.get("before", "").isdecimal():
            return fields | {"before": "false", "day": fields["before"]}
        return fields

    def command(self, answers: Answers, **sender: object) -> events.Command:
        """Raises MistakesError for answers that no review could accept."""
        self.require_answers(answers)
        kind = events.commands_by_signal()[self.signal]
        try:
            return command_from(kind, {**self.fields(answers), **sender})
        except ValidationError as invalid:
            error = invalid.errors()[0]
        name = error["loc"][0] if error["loc"][0] in answers else self.questions[0].name
        raise MistakesError({str(name): cause_in(error)[:300]})


def filled(given: Mapping[str, str]) -> Answers:
    """Without the answers in which a reader would see nothing, such as a zero-width space."""
    return {
        name: text
        for name, text in given.items()
        if any(unicodedata.category(each)[0] not in "CZM" for each in text)
    }


def option_for(name: str) -> str:
    """Among several choices, where a comma of its own would split it."""
    return name.replace(",", "%2C")


def chosen_in(answer: str, names: Iterable[str]) -> list[str]:
    by_option = {option_for(name): name for name in names}
    options = filter(None, (each.strip() for each in answer.split(",")))
    return [by_option.get(each, each) for each in options]
