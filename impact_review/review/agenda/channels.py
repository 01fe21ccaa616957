"""The channels that a review's news can go through: whom each reaches, and with which events."""

from collections.abc import Callable
from dataclasses import dataclass

from impact_review.review import events
from impact_review.review.events import Event
from impact_review.review.state import Review

SLACK, FILES, MAIL_TO = "slack", "files", "mailto:"

# Of the first edition's events, only these were mailed. The others must not be mailed now.
_MAILED_IN_EDITION_1 = (
    *(events.Pinned, events.Briefed, events.Alerted, events.Decided, events.Cancelled),
    *(events.Broke, events.Postponed, events.Lost),
)


@dataclass(frozen=True)
class Channel:
    # How its destinations' names begin. Each destination has an outbox of its own.
    prefix: str
    # What follows the prefix, for each of a review's destinations.
    addresses: Callable[[Review], list[str]] = lambda review: [""]
    # Whether an address hears all the news, and not only what is meant for it.
    follows: Callable[[Review, str], bool] = lambda review, address: True
    hears: Callable[[Review, str, Event], bool] = lambda review, address, event: True


def _mail_addresses(review: Review) -> list[str]:
    """Each person is a destination, so that one bad address holds up nobody else's mail."""
    return [each for each in review.deciders if "@" in each]


def _follows_by_mail(review: Review, person: str) -> bool:
    return person == review.owner or person in review.reviewers


def _is_mailed(review: Review, person: str, event: Event) -> bool:
    if isinstance(event, events.Ask):
        return person in event.to
    if isinstance(event, events.Undelivered):
        # `escalate_to` too, who may be the only other person.
        then = review.up_to(event.sequence)
        return person != event.refused and MAIL_TO + person in named_by(then)
    if _follows_by_mail(review, person):
        return event.edition > 1 or isinstance(event, _MAILED_IN_EDITION_1)
    # `escalate_to` hears nothing until they have been asked.
    return event is review.ending and any(person in it.to for it in review.all(events.Ask))


# By its name in `notify`. Files are for a review that names none.
CHANNELS = {
    "slack": Channel(SLACK),
    "email": Channel(MAIL_TO, _mail_addresses, _follows_by_mail, _is_mailed),
    "files": Channel(FILES),
}


def named_by(review: Review) -> list[str]:
    chosen = (each for name, each in CHANNELS.items() if name in (review.plan.notify or ()))
    return [each.prefix + address for each in chosen for address in each.addresses(review)]
