"""The steps of getting one of a review's messages to people."""

from pydantic import AwareDatetime, Field

from impact_review.review.events.base import Event
from impact_review.review.text.fields import Model


class Image(Model):
    file_id: str
    alt_text: str


class Delivery(Event):
    # The sequence number of the event being announced.
    message: int


class Claimed(Delivery):
    """Written before posting, so that after a crash the next attempt looks before it posts."""

    type = "delivery_claimed"

    channel: str
    until: AwareDatetime
    # How many earlier attempts this one knew of when it looked in Slack.
    follows: int = 0
    images: dict[str, Image] = Field(default_factory=dict)


class Delivered(Delivery):
    type = "delivered"

    # A Slack channel's id, a file's name or the log.
    to: str
    ts: str | None = None
    # The charts it showed, by metric, for when the message is edited.
    images: dict[str, Image] = Field(default_factory=dict)


class Undelivered(Delivery):
    type = "undelivered"

    why: str
    until: AwareDatetime
    # Slack answered this attempt's post with a definite no, so its claim left nothing behind.
    releases_claim: bool = False
    needs_person: bool = False
