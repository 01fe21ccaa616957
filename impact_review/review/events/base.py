"""What every event has, and the register of their stored names."""

from typing import Annotated, Any, ClassVar
from uuid import uuid4
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from impact_review.review.clock import real_clock
from impact_review.text.fields import Line, Model, Name

# The ledger writes this on each event. It rises when recording an event comes to have new effects,
# which those already stored must not have.
EDITION = 2

BY_STORED_NAME: dict[str, type["Event"]] = {}


class Event(Model):
    type: ClassVar[str]
    # Whether people are told of it.
    announced: ClassVar[bool] = False
    # In Slack: it shows outside the thread too; it pings the owner; it edits the pin.
    prominent: ClassVar[bool] = False
    for_the_owner: ClassVar[bool] = False
    changes_the_pin: ClassVar[bool] = False

    sequence: int = 0
    edition: int = 1
    at: AwareDatetime = Field(default_factory=real_clock)
    request_id: Annotated[Line, Field(max_length=200)] = Field(default_factory=lambda: uuid4().hex)

    @property
    def is_announced(self) -> bool:
        return self.announced

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "type" in vars(cls):
            BY_STORED_NAME[cls.type] = cls


def commands_by_signal() -> dict[str, type["Command"]]:
    kinds = (kind for kind in BY_STORED_NAME.values() if issubclass(kind, Command))
    return {kind.signal_name: kind for kind in kinds if "signal_name" in vars(kind)}


class Command(Event):
    """What a person asked for."""

    # Its name as a Temporal signal and on the command line.
    signal_name: ClassVar[str]
    open_to_anyone: ClassVar[bool] = False
    open_to_admins: ClassVar[bool] = False
    open_to_the_former_owner: ClassVar[bool] = False

    by: Name
    via: Annotated[Line, Field(max_length=40)] = "signal"
    # A queued command is recorded late, but its "now" is when it was sent.
    sent_at: AwareDatetime | None = None
    # From a Slack form: the sender's member id, and the sequence number of the brief they read.
    slack_member: Name | None = None
    brief: int | None = None
    # Set by the worker, from its own list, when an admin who is not a decider acts.
    as_admin: bool = False

    def in_words(self, zone: ZoneInfo) -> str | None:
        """For `show` and for messages. One that needs the plan is worded in the timeline."""
        return None

    @property
    def is_from_a_form(self) -> bool:
        return self.via in ("board", "slack")

    @property
    def sender(self) -> str:
        return f"{self.by}, as an admin," if self.as_admin else self.by
