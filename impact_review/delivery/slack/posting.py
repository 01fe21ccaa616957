"""One attempt to post a message to Slack exactly once.

Slack has no idempotency key. So an attempt first writes a claim to the ledger, and any later
attempt that finds a claim unsettled looks for the message in Slack before it posts.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from impact_review.delivery.charts import charts_of
from impact_review.delivery.context import Context
from impact_review.delivery.slack.blocks import Message
from impact_review.delivery.slack.faults import SlackFault
from impact_review.delivery.slack.messages import SlackMessage, people_to_ping
from impact_review.delivery.slack.workspace import PAUSES_FOR_THE_SCAN, Workspace
from impact_review.ledger.related import related_to
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.events import Event, Image
from impact_review.review.state import Review

log = logging.getLogger("impact_review")

_MOST_CHARTS = 8
_CHANGES_THE_PIN = (
    events.Launched,
    events.Amended,
    events.Reassigned,
    events.Extended,
    events.RolledBack,
)
_SHOWN_IN_THE_CHANNEL = (events.Briefed, events.Ask, events.Broke, events.Alerted, events.Decided)


@dataclass
class Posting:
    context: Context
    slack: Workspace
    review: Review
    event: Event
    claim: events.Claimed | None = None
    fault: SlackFault | None = None
    images: dict[str, Image] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # As it stands before this attempt's own claim.
        self._outbox = Outbox(self.review)

    def attempt(self) -> Review:
        try:
            result: events.Delivery | None = self._find() or self._post()
        except SlackFault as fault:
            self.fault, result = fault, self._failure(fault)
        return self.context.apply(self.review.id, result).review if result else self.review

    @property
    def _key(self) -> str:
        return f"{self.review.id}/{self.event.sequence}/{self.event.at:%Y%m%d%H%M%S%f}"

    @property
    def _thread(self) -> str | None:
        opener = self._outbox.thread
        return opener.ts if opener else None

    def _find(self) -> events.Delivered | None:
        if not (claims := self._outbox.open_claims):
            return None
        channel, self.images = claims[-1].channel, claims[-1].images
        ts = self.slack.find(channel, key=self._key, thread=self._thread, since=claims[0].at)
        return self._delivered(channel, ts) if ts else None

    def _post(self) -> events.Delivered | None:
        channel = self._channel()
        if self.event is self.review.ending:
            self._take_the_buttons_away()
        if isinstance(self.event, _CHANGES_THE_PIN):
            self._update_the_pin()
        self.images = self._upload_charts()
        content = self._message_for(self.event)
        if not self._claim(channel):
            return None
        try:
            return self._delivered(channel, self._send(channel, content.message(self.images)))
        except SlackFault as fault:
            if fault.kind != "rejected":
                raise
            log.warning("%s deliver: sending a plainer message. %s", self.review.id, fault)
            self.images, message = {}, content.message({})
            plainer = message if fault.code == "invalid_slack_file" else message.bare()
            return self._delivered(channel, self._send(channel, plainer))

    def _send(self, channel: str, message: Message) -> str:
        return self.slack.post_when_scanned(
            channel,
            key=self._key,
            text=message.text,
            blocks=message.blocks,
            thread=self._thread,
            broadcast=isinstance(self.event, _SHOWN_IN_THE_CHANNEL),
        )

    def _channel(self) -> str:
        if opener := self._outbox.thread:
            return opener.to
        if name := self.review.plan.channel or self.context.settings.channel:
            return self.slack.channel_id(name)
        raise SlackFault(
            "The review names no Slack channel. Set `channel` in the worker's settings.",
            code="no_channel",
            kind="needs_person",
        )

    def _message_for(self, event: Event) -> SlackMessage:
        members = {}
        for person in people_to_ping(event, self.review):
            # Somebody who cannot be looked up is named without a ping.
            with suppress(SlackFault):
                members[person] = self.slack.member_id(person)
        context, review = self.context, self.review
        related = related_to(context.ledger.database, review.plan) if event is review.pin else ()
        return SlackMessage(
            context.templates, review, event, members, related, context.settings.board_url
        )

    def _upload_charts(self) -> dict[str, Image]:
        if not isinstance(self.event, events.Briefed):
            return {}
        claims = (each for each in self._outbox.attempts if isinstance(each, events.Claimed))
        if uploaded := next((each.images for each in claims if each.images), None):
            return uploaded
        charts, images = charts_of(self.context, self.review, self.event, _MOST_CHARTS), {}
        try:
            for name, chart in charts.items():
                file_id = self.slack.upload(chart.png, "chart.png", chart.alt_text)
                images[name] = Image(file_id=file_id, alt_text=chart.alt_text)
        except SlackFault as fault:
            log.warning("%s deliver: the brief goes without a chart. %s", self.review.id, fault)
        return images

    def _update_the_pin(self) -> None:
        if (sent := self._outbox.delivery_of(self.review.pin)) and sent.ts:
            try:
                self._edit(sent.to, sent.ts, self._message_for(self.review.pin).message({}))
            except SlackFault as fault:
                log.warning("%s deliver: the pin is out of date. %s", self.review.id, fault)

    def _take_the_buttons_away(self) -> None:
        """Editing a message twice does no harm, so this needs no claim."""
        for event in [*self.review.briefs, *self.review.all(events.Reminded)]:
            if (sent := self._outbox.delivery_of(event)) and sent.ts:
                whole = self._message_for(event).message(sent.images)
                if not any(self._edit(sent.to, sent.ts, form) for form in (whole, whole.bare())):
                    log.warning("%s deliver: a message keeps its buttons.", self.review.id)

    def _edit(self, channel: str, ts: str, message: Message) -> bool:
        """False if Slack will never take this edit."""
        try:
            self.slack.update(channel, ts, text=message.text, blocks=message.blocks)
        except SlackFault as fault:
            if fault.kind != "rejected":
                raise
            return False
        return True

    def _claim(self, channel: str) -> bool:
        # One time-out for the post, and one for it to show in Slack's history. Any post before it
        # was rejected, which is taken to be quick.
        scan = timedelta(seconds=sum(PAUSES_FOR_THE_SCAN) if self.images else 0)
        until = datetime.now(UTC) + scan + 2 * self.context.settings.slack_timeout
        claim = events.Claimed(
            message=self.event.sequence,
            channel=channel,
            until=until,
            images=self.images,
            follows=len(self._outbox.attempts),
        )
        applied = self.context.apply(self.review.id, claim)
        self.review, self.claim = applied.review, claim if applied.event else None
        return self.claim is not None

    def _delivered(self, channel: str, ts: str) -> events.Delivered:
        return events.Delivered(message=self.event.sequence, to=channel, ts=ts, images=self.images)

    def _failure(self, fault: SlackFault) -> events.Undelivered:
        asked = fault.retry_after
        pause = self._outbox.next_pause if asked is None else timedelta(seconds=asked)
        may_have_posted = self.claim is not None and fault.kind == "uncertain"
        if may_have_posted:
            pause = max(pause, self.context.settings.slack_timeout)
        return events.Undelivered(
            message=self.event.sequence,
            why=str(fault),
            until=datetime.now(UTC) + pause,
            releases_claim=self.claim is not None and not may_have_posted,
            needs_person=fault.kind == "needs_person",
        )
