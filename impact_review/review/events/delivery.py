"""The steps of getting one of a review's messages to people."""

from pydantic import AwareDatetime, Field

from impact_review.review.events.base import Event
from impact_review.text.fields import Model


class Image(Model):
    file_id: str
    alt_text: str


class Delivery(Event):
    # The sequence number of the event being announced.
    message: int
    # None in the first release, whose one delivery stands for every destination.
    destination: str | None = None


class Claimed(Delivery):
    """Written before posting, so that after a crash the next attempt looks before it posts."""

    type = "delivery_claimed"

    channel: str
    # What the message can be found by. The first release worked it out from the event.
    key: str | None = None
    until: AwareDatetime
    # How many earlier attempts this one knew of when it looked in Slack.
    follows: int = 0
    images: dict[str, Image] = Field(default_factory=dict)


class Delivered(Delivery):
    type = "delivered"

    # A Slack channel's id, a file's name or the log.
    to: str
    ts: str | None = None
    # The plan's channel at the time, as written. Empty if it named none.
    channel: str | None = None
    # The deciders' member ids, by which Slack can later say that one has left.
    members: dict[str, str] = Field(default_factory=dict)
    # The charts it showed, by metric, for when the message is edited.
    images: dict[str, Image] = Field(default_factory=dict)
    # It was sent as often as it may be, and the mail server never said that it had it.
    unconfirmed: bool = False


class Undelivered(Delivery):
    type = "undelivered"
    prominent = True

    why: str
    until: AwareDatetime
    # Slack answered this attempt's post with a definite no, so its claim left nothing behind.
    releases_claim: bool = False
    needs_person: bool = False
    # The fault may lie in this message alone, so the ones after it need not wait for ever.
    own_fault: bool = False
    # The person whose mail the server refused for good.
    refused: str | None = None
    # Set on the first such refusal, so that the review's other people hear of it once.
    announce: bool = False

    @property
    def is_announced(self) -> bool:
        return self.announce
