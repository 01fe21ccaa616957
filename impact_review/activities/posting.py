"""One attempt to post a message to Slack exactly once.

Slack has no idempotency key. So an attempt first writes a claim to the ledger, and any later
attempt that finds a claim unsettled looks for the message in Slack before it posts.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from impact_review.activities.services import Services
from impact_review.review import events
from impact_review.review.events import Event
from impact_review.review.outbox import Outbox
from impact_review.review.state import Review
from impact_review.slack.faults import SlackFault
from impact_review.slack.workspace import Workspace
from impact_review.templates.messages import message_for


@dataclass
class Posting:
    services: Services
    slack: Workspace
    review: Review
    event: Event
    claim: events.Claimed | None = None

    def attempt(self) -> Review:
        try:
            result: events.Delivery | None = self._find() or self._post()
        except SlackFault as fault:
            result = self._failure(fault)
        return self.services.apply(self.review.id, result).review if result else self.review

    @property
    def _key(self) -> str:
        return f"{self.review.id}/{self.event.sequence}/{self.event.at:%Y%m%d%H%M%S%f}"

    @property
    def _thread(self) -> events.Delivered | None:
        pin = Outbox(self.review).delivery_of(self.review.pin)
        return pin if pin and pin.ts else None

    def _find(self) -> events.Delivered | None:
        if not (claims := Outbox(self.review).open_claims):
            return None
        channel, thread = claims[-1].channel, self._thread.ts if self._thread else None
        ts = self.slack.find(channel, key=self._key, thread=thread, since=claims[0].at)
        return events.Delivered(message=self.event.sequence, to=channel, ts=ts) if ts else None

    def _post(self) -> events.Delivered | None:
        channel, message = self._channel(), message_for(self.event, self.review)
        if not self._claim(channel):
            return None
        ts = self.slack.post(
            channel,
            key=self._key,
            text=message.text,
            blocks=message.blocks,
            thread=self._thread.ts if self._thread else None,
            broadcast=isinstance(self.event, events.Briefed | events.Decided),
        )
        return events.Delivered(message=self.event.sequence, to=channel, ts=ts)

    def _channel(self) -> str:
        if self._thread:
            return self._thread.to
        if name := self.review.plan.channel or self.services.settings.channel:
            return self.slack.channel_id(name)
        raise SlackFault(
            "The review names no Slack channel. Set `channel` in the worker's settings.",
            code="no_channel",
            kind="needs_person",
        )

    def _claim(self, channel: str) -> bool:
        # It outlasts the call, and leaves time for the message to show in Slack's history.
        until = datetime.now(UTC) + 2 * self.services.settings.slack_timeout
        claim = events.Claimed(message=self.event.sequence, channel=channel, until=until)
        applied = self.services.apply(self.review.id, claim)
        self.review, self.claim = applied.review, claim if applied.event else None
        return self.claim is not None

    def _failure(self, fault: SlackFault) -> events.Undelivered:
        asked = fault.retry_after
        pause = Outbox(self.review).next_pause if asked is None else timedelta(seconds=asked)
        until = datetime.now(UTC) + pause
        may_have_posted = self.claim is not None and fault.kind == "uncertain"
        return events.Undelivered(
            message=self.event.sequence,
            why=str(fault),
            until=max(until, self.claim.until) if self.claim and may_have_posted else until,
            releases_claim=self.claim is not None and not may_have_posted,
        )
