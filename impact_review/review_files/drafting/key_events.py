"""What an event's name suggests. Each function gets the names that occur, the commonest first."""

import re
from collections.abc import Iterable

from impact_review.review_files.drafting.catalog import snake_case

# Of a new unit's first steps, the likeliest first.
_MILESTONES = (
    r"(^|_)activat|onboard\w*_(complet|finish|done)|(complet|finish)\w*_onboard",
    r"creat|made|publish|connect|import|upload|(^|_)first_|(^|_)add(ed)?(_|$)",
    r"complet|finish|invit|share|submit|sent|send|save|purchas|checkout|book|order|upgrad|subscri",
)
# These come last, as they take no effort.
_A_LOOK = re.compile(r"(^|_)(view|open|seen|shown)")
_SIGN_UP = re.compile(
    r"((user|account)_)?(sign(ed)?_?up|register(ed)?|registration)(_(completed?|success))?"
    r"|(user|account)_created|first_(open|visit)"
)
# The product sends these, whether or not the unit is there.
_PASSIVE = re.compile(r"(^|_)(e?mail|push|notification|sms|digest)_(sent|deliver|bounc|receiv)")
# Nearly everyone does these, or nobody wants more of them.
_NO_MILESTONE = re.compile(
    r"(page|screen)_?(view|leave|ping|load)|session|log(ged)?_?(in|out)|sign(ed)?_?(in|out|up)"
    r"|(^|_)(visit(ed)?|ping|heartbeat|identify|scroll|click|page|screen|user_engagement)$"
    r"|autocapture|app(lication)?_(open|launch|background|install|update)|expos|experiment|flag"
    r"|error|fail|crash|exception|cancel|delet|remov|churn|unsubscri|refund|deactivat|disconnect"
)
_LONGEST = 200


def key_events(events: Iterable[str]) -> list[str]:
    def rank(event: str) -> int:
        name = snake_case(event)
        otherwise = len(_MILESTONES) + 1 if _A_LOOK.search(name) else len(_MILESTONES)
        return next((at for at, each in enumerate(_MILESTONES) if re.search(each, name)), otherwise)

    def may_be_one(event: str) -> bool:
        name = snake_case(event)
        is_ruled_out = (
            _NO_MILESTONE.search(name) or _PASSIVE.search(name) or _SIGN_UP.fullmatch(name)
        )
        return not (is_ruled_out or event.startswith("$"))

    return sorted(filter(may_be_one, _that_can_be_written(events)), key=rank)


def sign_up_event(events: Iterable[str]) -> str | None:
    named = (each for each in _that_can_be_written(events) if _SIGN_UP.fullmatch(snake_case(each)))
    return next(named, None)


def passive_events(events: Iterable[str]) -> list[str]:
    return sorted(
        each for each in _that_can_be_written(events) if _PASSIVE.search(snake_case(each))
    )


def _that_can_be_written(events: Iterable[str]) -> list[str]:
    """In a measure, `:name` would be a parameter, and nobody could see a space at either end."""
    plain = (each for each in events if each.isprintable() and each == each.strip())
    return [it for it in plain if 0 < len(it) <= _LONGEST and not re.search(r"(?<!\w):\w", it)]
