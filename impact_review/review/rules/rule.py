"""What every command's rule has: when the command is available, and what it then records."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from impact_review.review.events import Command, Event
from impact_review.review.state import Review

# Why a command would be refused as the review stands, whatever the command says. None if not.
Objection = Callable[[Review], str | None]
# The event to record, or None when the command changes nothing. Raises RefusalError.
Accept = Callable[[Any, Review], Event | None]


class RefusalError(Exception):
    """Its message tells the sender why, and what to do instead."""


@dataclass(frozen=True)
class Rule:
    command: type[Command]
    unless: tuple[Objection, ...] = ()
    accept: Accept = lambda command, review: command

    def is_open_to(self, person: str, review: Review, admins: Collection[str] = ()) -> bool:
        as_admin = self.command.open_to_admins and person in admins
        return self.command.open_to_anyone or as_admin or person in review.deciders

    def objection(self, review: Review) -> str | None:
        return next((why for each in self.unless if (why := each(review))), None)

    def available(self, review: Review, person: str, admins: Collection[str] = ()) -> bool:
        return self.is_open_to(person, review, admins) and not self.objection(review)
