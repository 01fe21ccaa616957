"""What every command's rule has: when the command is available, and what it then records."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from impact_review.review.events import Command, Event
from impact_review.review.state import Review
from impact_review.text.english import listed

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
        kind = self.command
        as_admin = kind.open_to_admins and person in admins
        as_before = kind.open_to_the_former_owner and person == review.former_owner
        return kind.open_to_anyone or as_admin or as_before or person in review.deciders

    def not_for(self, person: str, review: Review) -> str:
        verb = self.command.signal_name.replace("-", " ")
        return f"{person} may not {verb} on {review.id}. Ask {listed(review.deciders, 'or')}."

    def objection(self, review: Review) -> str | None:
        return next((why for each in self.unless if (why := each(review))), None)
