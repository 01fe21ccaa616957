"""Everything that can happen to a review. The ledger is a list of these.

An event is proposed, by a person or a worker, and happens only if the rules accept it.
"""

from impact_review.review.events.base import BY_STORED_NAME, Command, Event, commands_by_signal
from impact_review.review.events.commands import (
    Amended,
    Cancelled,
    ChangeLogged,
    Debriefed,
    Decided,
    EarlyRead,
    Entered,
    Extended,
    HandedOver,
    Launched,
    LaunchMoved,
    LaunchNoticed,
    Noted,
    Reassigned,
    RereadAsked,
    RolledBack,
    Snoozed,
    Superseded,
    Timed,
)
from impact_review.review.events.delivery import Claimed, Delivered, Delivery, Image, Undelivered
from impact_review.review.events.progress import (
    Alerted,
    Ask,
    BaselineFrozen,
    Briefed,
    Broke,
    Deactivated,
    FollowedUp,
    Looked,
    Lost,
    Nudged,
    Pinned,
    Postponed,
    Refused,
    Reminded,
    Resumed,
    Tried,
)
