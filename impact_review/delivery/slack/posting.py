"""Slack as a destination."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, partial

from impact_review.bounded import bounded
from impact_review.delivery.announcement import Announcement
from impact_review.delivery.destination import Destination, key_of
from impact_review.delivery.slack.blocks import Message
from impact_review.delivery.slack.faults import NOT_IN_A_THREAD, SlackFault
from impact_review.delivery.slack.messages import SlackMessage
from impact_review.delivery.slack.workspace import PAUSES_FOR_THE_SCAN, Workspace
from impact_review.review import events
from impact_review.review.events import Event, Image

log = logging.getLogger("impact_review")

_MOST_WAITS_FOR_CHARTS = 5
_LONGEST_WAIT_FOR_CHARTS = timedelta(minutes=5)


@dataclass
class Posting(Destination):
    # None on a worker with no token.
    workspace: Workspace | None
    worker_started: datetime
    images: dict[str, Image] = field(default_factory=dict)
    members: dict[str, str] = field(default_factory=dict)
    _forms: list[Message] = field(default_factory=list)

    @property
    def patience(self) -> timedelta:
        return self.context.settings.slack_timeout

    def find(self) -> events.Delivered | None:
        event, review = self.event, self.review
        if claims := [each for each in self.outbox.open_claims if each.channel == self._channel]:
            self.images, since = claims[-1].images, claims[0].at
            key = claims[-1].key or f"{review.id}/{event.sequence}/{event.at:%Y%m%d%H%M%S%f}"
        elif review.all(events.Lost):
            # The ledger has forgotten what it posted, and claimed, since its backup.
            key, since = key_of(event, review), review.pin.pinned_at
        elif self._owed_since < self.worker_started:
            # So it may have, unnoticed, if Temporal never heard of the post or was restored too.
            key, since = key_of(event, review), self._owed_since
        else:
            return None
        if not (ts := self._slack.find(self._channel, key=key, thread=self._thread, since=since)):
            return None
        if not claims:
            self._edit(self._delivered(ts), event)  # Its buttons name a brief that was lost.
        return self._delivered(ts)

    def prepare(self) -> events.Claimed:
        channel = self._channel
        self._bring_up_to_date()
        if isinstance(self.event, events.Pinned | events.Briefed | events.Ask):
            bounded(self._look_for_leavers, _note)
        if fault := bounded(self._upload_charts, _note):
            if self._is_worth_waiting_out(fault):
                raise fault
            log.warning("%s deliver: the brief goes without a chart. %s", self.review.id, fault)
        # One time-out for the post, and one for it to show in Slack's history. Any post before it
        # was rejected, which is taken to be quick.
        scan = timedelta(seconds=sum(PAUSES_FOR_THE_SCAN) if self.images else 0)
        self._forms = list(self._forms_of(self.event, self.images))
        return events.Claimed(
            message=self.event.sequence,
            channel=channel,
            key=key_of(self.event, self.review),
            until=self.now + scan + 2 * self.patience,
            images=self.images,
            follows=len(self.outbox.attempts),
        )

    def send(self) -> events.Delivered:
        *richer, plainest = self._forms
        for message in richer:
            try:
                return self._delivered(self._post(message, self._thread))
            except SlackFault as fault:
                if fault.kind != "rejected":
                    raise
                log.warning("%s deliver: sending a plainer message. %s", self.review.id, fault)
                self.images = {}
        return self._delivered(self._post(plainest, self._thread))

    @property
    def _owed_since(self) -> datetime:
        event, review = self.event, self.review
        if isinstance(event, events.Briefed | events.Ask):
            return max(review.real_time(event.due), review.pin.pinned_at)
        return event.at

    @property
    def _slack(self) -> Workspace:
        if self.workspace is None:
            advice = "It belongs in Slack, and this worker has no SLACK_BOT_TOKEN. Set one."
            raise SlackFault(advice, code="no_token", kind="needs_person")
        return self.workspace

    @cached_property
    def _channel(self) -> str:
        slack = self._slack
        if opener := self.outbox.thread:
            return opener.to
        if name := self.review.plan.channel or self.context.settings.channel:
            return slack.channel_id(name)
        advice = "The review names no Slack channel. Set `channel` in the worker's settings."
        raise SlackFault(advice, code="no_channel", kind="needs_person")

    @property
    def _thread(self) -> str | None:
        """The channel's copy of a reply has no buttons, so a decision is asked for at the top."""
        opener = self.outbox.thread
        return opener.ts if opener and not self.announcement.asks_for_a_decision else None

    def _post(self, message: Message, thread: str | None) -> str:
        try:
            return self._slack.post_when_scanned(
                self._channel,
                key=key_of(self.event, self.review),
                text=message.text,
                blocks=message.blocks,
                thread=thread,
                broadcast=self.event.prominent,
            )
        except SlackFault as fault:
            if not (thread and fault.code in NOT_IN_A_THREAD):
                raise
        return self._post(message, None)

    def _forms_of(self, event: Event, images: dict[str, Image]) -> Iterator[Message]:
        """Each plainer than the last, for when Slack rejects one."""
        slack, review, context = self._slack, self.review, self.context
        told = Announcement.of(review, event, context.ledger.database, "slack")
        # Somebody who cannot be looked up is named without a ping.
        members = {
            person: bounded(partial(slack.member_id, person), _note) for person in told.addressed_to
        }
        pin, link = self.outbox.thread, None
        if pin and pin.ts and told.asks_for_a_decision:
            link = bounded(partial(slack.link, pin.to, pin.ts), _note)
        content = SlackMessage(
            context.templates, told, members, told.page_on(context.settings.board_url), link
        )
        if images:
            yield content.message(images)
        yield (plain := content.message({}))
        yield plain.bare()

    def _upload_charts(self) -> SlackFault | None:
        """Returns the fault that stopped it, if Slack's did."""
        if not isinstance(self.event, events.Briefed):
            return None
        claims = (each for each in self.outbox.attempts if isinstance(each, events.Claimed))
        self.images = next((each.images for each in claims if each.images), {})
        if self.images:
            return None
        charts = self.context.charts.of(self.review, self.event)
        try:
            for name, chart in charts.items():
                file_id = self._slack.upload(chart.png, "chart.png", chart.alt_text)
                self.images[name] = Image(file_id=file_id, alt_text=chart.alt_text)
        except SlackFault as fault:
            return fault
        return None

    def _is_worth_waiting_out(self, fault: SlackFault) -> bool:
        """A brief that is posted without its charts never gets them, so it waits a little."""
        waits = 0
        for attempt in self.outbox.attempts:
            # Waiting for a post to succeed, or for a person, was not waiting for the charts.
            starts_afresh = isinstance(attempt, events.Claimed) or attempt.needs_person
            waits = 0 if starts_afresh else waits + 1
        return (
            fault.kind in ("rate_limited", "passing")
            and waits < _MOST_WAITS_FOR_CHARTS
            and (fault.retry_after or 0) <= _LONGEST_WAIT_FOR_CHARTS.total_seconds()
        )

    def _look_for_leavers(self) -> None:
        review, admins = self.review, self.context.settings.admins
        known = {
            name: it for each in review.all(events.Delivered) for name, it in each.members.items()
        }
        for person in (each for each in review.deciders if each not in review.deactivated):
            if person not in known and (member := self._slack.member_id(person)):
                self.members[person] = member
            elif self._slack.is_deactivated(person, known.get(person)):
                self.context.apply(review.id, events.Deactivated(person=person, admins=admins))

    def _bring_up_to_date(self) -> None:
        """Editing a message twice does no harm, so this needs no claim."""
        review, stale = self.review, list[Event]()
        if self.event is review.ending:
            stale = [*review.briefs, *review.all(events.Reminded)]
            stale += [] if review.confirmed_launch else [review.pin]  # It has a button too.
        elif self.event.changes_the_pin:
            stale = [review.pin]
        for event in stale:
            for sent in self.outbox.deliveries_of(event):
                self._edit(sent, event)

    def _edit(self, sent: events.Delivered, event: Event) -> None:
        """A failure only leaves the old message as it was. It never holds up a new one."""

        def edit() -> None:
            for message in self._forms_of(event, sent.images):
                try:
                    return self._slack.update(
                        sent.to, str(sent.ts), text=message.text, blocks=message.blocks
                    )
                except SlackFault as fault:
                    if fault.kind != "rejected":
                        raise
            return _note(f"{self.review.id}: Slack would not edit an earlier message.")

        bounded(edit, _note)

    def _delivered(self, ts: str) -> events.Delivered:
        return events.Delivered(
            message=self.event.sequence,
            to=self._channel,
            ts=ts,
            channel=self.review.plan.channel or "",
            images=self.images,
            members=self.members,
        )


def _note(cause: str) -> None:
    log.warning("deliver: going on regardless. %s", cause)
