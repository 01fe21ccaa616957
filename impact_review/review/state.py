"""A review's state, which is nothing but a reading of its events."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any, TypeVar

from impact_review.review.brief import Alert, Entry
from impact_review.review.calendar import Occasion, local_date, planned_launch
from impact_review.review.events import (
    Alerted,
    AlertEnded,
    Amended,
    BaselineFrozen,
    Briefed,
    Cancelled,
    Command,
    Deactivated,
    Decided,
    Entered,
    Event,
    Extended,
    FollowedUp,
    GuardrailNews,
    HandedOver,
    Launched,
    LaunchUndone,
    Looked,
    Lost,
    Pinned,
    Reassigned,
    RereadAsked,
    Resumed,
    RolledBack,
    Sight,
    Superseded,
    Tried,
    Unseen,
)
from impact_review.review.methods import supported_by
from impact_review.review.plan import Debrief, DebriefPlan, Plan
from impact_review.review.seal import SealedPlan
from impact_review.review.summary import Status

E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Review:
    id: str
    events: tuple[Event, ...]

    def after(self, event: Event) -> "Review":
        return Review(self.id, (*self.events, event))

    def up_to(self, sequence: int) -> "Review":
        return Review(self.id, self.events[:sequence])

    def all(self, kind: type[E]) -> list[E]:
        return list(self._by_kind.get(kind, ()))

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        found = defaultdict(list)
        for event in self.events:
            for kind in type(event).__mro__:
                found[kind].append(event)
        return dict(found)

    def last(self, kind: type[E]) -> E | None:
        return next(reversed(self.all(kind)), None)

    @property
    def pin(self) -> Pinned:
        first = self.events[0]
        assert isinstance(first, Pinned)
        return first

    @property
    def versions(self) -> list[SealedPlan]:
        return [self.pin.plan, *(each.plan for each in self.all(Amended))]

    @property
    def sealed(self) -> SealedPlan:
        return (self.last(Amended) or self.pin).plan

    @property
    def seals(self) -> list[str]:
        return [version.seal for version in self.versions]

    @property
    def plan(self) -> Plan:
        return self.sealed.plan

    @property
    def debrief(self) -> Debrief | None:
        """Set when this is a debrief, and not the review of a launch."""
        return self.plan.debrief if isinstance(self.plan, DebriefPlan) else None

    @property
    def epoch(self) -> str:
        return (self.last(Resumed) or self.pin).epoch

    @property
    def owner(self) -> str:
        owner = named = self.pin.plan.plan.owner
        for event in self.all(Command):
            if isinstance(event, Reassigned):
                owner = event.to
            # An amendment that leaves the file's owner as it was does not undo a hand-over.
            elif isinstance(event, Amended) and event.plan.plan.owner != named:
                owner = named = event.plan.plan.owner
            elif isinstance(event, HandedOver) and event.old == owner:
                owner = event.to
        return owner

    @property
    def former_owner(self) -> str | None:
        """Only until the new owner has acted, as their address may have been mistyped."""
        owner = self.owner
        for command in reversed(self.all(Command)):
            if owner in (command.by, command.slack_member):
                return None
            if not isinstance(command, Reassigned | HandedOver | Amended):
                continue
            before = self.up_to(command.sequence - 1)
            if before.owner == owner:
                continue
            if command.as_admin:
                return None
            # A second wrong address does not lock them out either.
            return command.by if command.by == before.former_owner else before.owner
        return None

    @property
    def reviewers(self) -> tuple[str, ...]:
        return self._holders(lambda plan: plan.reviewers)

    @property
    def escalate_to(self) -> str | None:
        holders = self._holders(lambda plan: [plan.escalate_to] if plan.escalate_to else [])
        return holders[0] if holders else None

    def _holders(self, named_in: Callable[[Plan], Iterable[str]]) -> tuple[str, ...]:
        """Whoever now has each place that the plan gives to these people."""
        places = {person: person for person in named_in(self.pin.plan.plan)}
        for event in self.all(Command):
            # A name that was already there keeps its hand-over. One that is put in has none.
            if isinstance(event, Amended):
                places = {it: places.get(it, it) for it in named_in(event.plan.plan)}
            elif isinstance(event, HandedOver):
                places |= {it: event.to for it, holder in places.items() if holder == event.old}
        return tuple(places.values())

    @property
    def deactivated(self) -> list[str]:
        return [each.person for each in self.all(Deactivated) if each.person in self.deciders]

    @property
    def queue(self) -> str | None:
        return (self.last(Resumed) or self.pin).queue

    @property
    def deciders(self) -> list[str]:
        people = (self.owner, *self.reviewers, self.escalate_to)
        return [person for person in dict.fromkeys(people) if person]

    @property
    def rehearsal(self) -> bool:
        return self.pin.clock is not None

    def real_time(self, review_time: datetime) -> datetime:
        return self.pin.clock.real_time(review_time) if self.pin.clock else review_time

    def caught_up(self, due: datetime, done: datetime) -> datetime:
        """When a repeating task counts as done. After an outage, one stands for all those missed;
        a rehearsal, which is always a little behind, plays each.
        """
        return due if self.rehearsal else max(due, done)

    def review_time(self, real_time: datetime) -> datetime:
        return self.pin.clock.review_time(real_time) if self.pin.clock else real_time

    @property
    def confirmed_launch(self) -> datetime | None:
        if launched := self.since_the_launch_was_undone(Launched):
            return launched[-1].instant(self.plan.zone)
        return None if self.last(LaunchUndone) else self.pin.launch

    @property
    def launch(self) -> datetime | None:
        """When it launched or, failing that, when it is planned to."""
        planned, undone = planned_launch(self.plan), self.last(LaunchUndone)
        was_not_kept = planned and undone and planned <= undone.at
        return self.confirmed_launch or (None if was_not_kept else planned)

    def since_the_launch_was_undone(self, kind: type[E]) -> list[E]:
        if (undone := self.last(LaunchUndone)) is None:
            return self.all(kind)
        return [each for each in self.all(kind) if each.sequence > undone.sequence]

    @property
    def undone_after_a_brief(self) -> list[LaunchUndone]:
        return [each for each in self.all(LaunchUndone) if self.up_to(each.sequence).briefs]

    def has_launched(self, now: datetime) -> bool:
        """A review that was closed before its launch never launched, though the date passes."""
        until = self.ending.at if self.ending else now
        if self.launch is None or self.review_time(until) < self.launch:
            return False
        # With a query to notice the launch, a planned date is no evidence of one.
        never_noticed = self.plan.launch_query and not (self.confirmed_launch or self.rehearsal)
        return not (self.ending and never_noticed and not self.briefs)

    @property
    def counts_in_rates(self) -> bool:
        """It launched and came to its last brief or a decision, which was not a mistake.

        A review that waits or is cancelled after its last brief counts, so that leaving a bad
        result undecided cannot improve a rate.
        """
        later = self.superseded
        if self.debrief or (isinstance(later, Superseded) and later.mistaken):
            return False
        return self.decision_asked or bool(self.decision and self.has_launched(self.decision.at))

    @property
    def dated(self) -> date:
        return local_date(self.launch or self.pin.pinned_at, self.plan.zone)

    @property
    def launch_is_fixed(self) -> bool:
        """By what has been made of it."""
        briefs = self.since_the_launch_was_undone(Briefed)
        briefed = any(each.brief.occasion != "pilot" for each in briefs)
        return bool(briefed or self.ending or self.last(RolledBack))

    @property
    def awaits_its_launch(self) -> bool:
        return not (self.confirmed_launch or self.launch_is_fixed or self.debrief)

    @property
    def looks_for_its_launch(self) -> bool:
        """Even after briefs on a planned date, since the date may not have been kept."""
        is_settled = self.confirmed_launch or self.ending or self.last(RolledBack)
        return bool(self.plan.launch_query) and not (is_settled or self.rehearsal)

    @property
    def last_look(self) -> Looked | None:
        look = self.last(Looked)
        return (
            look if look and self.looks_for_its_launch and look.seal == self.sealed.seal else None
        )

    @property
    def briefs(self) -> list[Briefed]:
        return self.all(Briefed)

    @property
    def checkpoints(self) -> list[int]:
        """An amendment cannot take away one that has been read, and so choose the better brief."""
        launch, briefs = self.launch, self.since_the_launch_was_undone(Briefed)
        read = (it.brief for it in briefs if it.launch == launch)
        last = max((it.day for it in read if it.occasion == "checkpoint"), default=0)
        days = sorted({*self.plan.checkpoints, *(each.day for each in self.all(Extended))})
        return [*days, last] if last > days[-1] else days

    @cached_property
    def occasions(self) -> list[Occasion]:
        """Every reading the review calls for, in order."""
        launch = self.launch
        pilot = [each for each in [Occasion.pilot(self.plan, launch)] if each]
        if launch is None:
            return pilot
        checkpoints = [Occasion.checkpoint(self.plan, launch, day) for day in self.checkpoints]
        if (rollback := self.last(RolledBack)) is None:
            return pilot + checkpoints
        ended, asked = rollback.instant(self.plan.zone), self.review_time(rollback.at)
        last = Occasion.rollback(self.plan, launch, ended, due=asked)
        return [*pilot, *(each for each in checkpoints if each.day < last.day), last]

    @property
    def frozen(self) -> list[BaselineFrozen]:
        """Under the present seal and launch, as another plan or date has another baseline."""
        now = (self.sealed.seal, self.launch)
        frozen = self.since_the_launch_was_undone(BaselineFrozen)
        return [each for each in frozen if (each.seal, each.launch) == now]

    @property
    def first_baselines(self) -> dict[str, float]:
        """A metric that could not be read at launch has the baseline of its first brief."""
        found: dict[str, float] = {}
        for event in reversed(self.events):
            if isinstance(event, BaselineFrozen | Briefed) and event.launch == self.launch:
                redefined = self.redefined_since(event)
                found |= {
                    name: value for name, value in event.baselines.items() if name not in redefined
                }
        return found

    def redefined_since(self, event: Event) -> set[str]:
        """The metrics whose figures then cannot be compared with their figures now."""
        then, now = self.up_to(event.sequence).plan, self.plan
        names = [] if then is now else [metric.name for metric in then.metrics]
        return {name for name in names if then.definition_of(name) != now.definition_of(name)}

    def briefs_on(self, occasion: Occasion) -> list[Briefed]:
        return [
            briefed
            for briefed in self.since_the_launch_was_undone(Briefed)
            if (briefed.brief.occasion, briefed.brief.day_one, briefed.brief.day)
            == (occasion.kind, occasion.live.start, occasion.day)
        ]

    @cached_property
    def unread(self) -> list[Occasion]:
        return [occasion for occasion in self.occasions if self._needs_reading(occasion)]

    def _needs_reading(self, occasion: Occasion) -> bool:
        # An amendment can make a checkpoint the last one after its brief has gone out.
        still_to_ask = self.asks_for_decision(occasion) and not self.decision_asked
        if still_to_ask or not self.briefs_on(occasion):
            return True
        return self.reread_of(occasion) is not None or self._lacks_an_entry(occasion)

    def entries_for(self, occasion: Occasion) -> dict[str, tuple[Entry, ...]]:
        """By metric, the latest baseline and the latest figure for this checkpoint."""
        found: dict[str, tuple[Entry, ...]] = {}
        for each in self._standing_entries(occasion):
            found[each.metric] = (*found.get(each.metric, ()), each.entry)
        return found

    def _standing_entries(self, occasion: Occasion) -> list[Entered]:
        manual = [each.name for each in self.plan.manual]
        own = (
            each
            for each in self.since_the_launch_was_undone(Entered)
            if (each.occasion, each.day) == (occasion.kind, occasion.day)
        )
        baselines = (each for each in self.all(Entered) if each.before)
        entries = sorted((*baselines, *own), key=lambda each: each.sequence)
        latest = {(each.metric, each.before): each for each in entries if each.metric in manual}
        return list(latest.values())

    def _lacks_an_entry(self, occasion: Occasion) -> bool:
        """By what the brief shows, as a figure may be entered while its queries run."""
        shown = [it for each in self.briefs_on(occasion)[-1].brief.metrics for it in each.entries]
        return any(
            (each.occasion, each.day) == (occasion.kind, occasion.day) and each.entry not in shown
            for each in self._standing_entries(occasion)
        )

    def reread_of(self, occasion: Occasion) -> RereadAsked | None:
        """A request that no brief has answered yet."""
        read = max((each.sequence for each in self.briefs_on(occasion)), default=0)
        for asked in self.all(RereadAsked):
            is_of_it = (asked.occasion, asked.day) == (occasion.kind, occasion.day)
            if is_of_it and asked.sequence > read:
                return asked
        return None

    def next_revision(self, occasion: Occasion) -> int:
        read = [(each.brief.occasion, each.brief.day) for each in self.briefs]
        return read.count((occasion.kind, occasion.day)) + 1

    @property
    def current_brief(self) -> Briefed | None:
        """The one to act on. A second reading of day 7 does not replace day 30."""
        standing = [each for occasion in self.occasions for each in self.briefs_on(occasion)]
        return next(reversed(standing or self.since_the_launch_was_undone(Briefed)), None)

    def is_replaced(self, shown: int) -> bool:
        """Whether the pin or brief with this sequence number is no longer the one to act on."""
        latest = self.current_brief
        return latest is not None and shown != latest.sequence and not self.ending

    @property
    def is_watched(self) -> bool:
        return self.plan.watch and supported_by(self.sealed.method).daily_watch

    @property
    def standing_alerts(self) -> dict[str, tuple[Alert, Alerted | Briefed]]:
        """By metric, each with the event that raised it."""
        standing: dict[str, tuple[Alert, Alerted | Briefed]] = {}
        # These briefs' alerts have no events of their own.
        for briefed in (each for occasion in self.occasions for each in self.briefs_on(occasion)):
            brief = briefed.brief
            is_the_pilot = brief.occasion == "pilot" and briefed is self.current_brief
            if brief.alert_rules == "alerts-1" or is_the_pilot:
                standing = {it.metric: (it, briefed) for it in brief.alerts if not it.recovered_on}
        for news in self.since_the_launch_was_undone(GuardrailNews):
            if isinstance(news, Alerted):
                standing[news.alert.metric] = (news.alert, news)
            elif isinstance(news, AlertEnded):
                standing.pop(news.alert.metric, None)
        return standing

    @property
    def alerts(self) -> list[Alert]:
        return [it for it, _ in self.standing_alerts.values() if it.metric in self._guardrails]

    @property
    def unseen(self) -> dict[tuple[str, str | None], Unseen]:
        """By metric and segment."""
        latest = {(it.metric, it.segment): it for it in self.since_the_launch_was_undone(Sight)}
        return {
            key: it
            for key, it in latest.items()
            if isinstance(it, Unseen) and it.metric in self._guardrails
        }

    @property
    def _guardrails(self) -> list[str]:
        return [each.name for each in self.plan.queried if each.guardrail]

    @property
    def failing_metrics(self) -> dict[str, str]:
        trial = self.last(Tried)
        return trial.faults if trial and trial.seal == self.sealed.seal else {}

    @property
    def broken_queries(self) -> dict[str, str]:
        look = self.last_look
        return self.failing_metrics | ({"launch_when": look.fault} if look and look.fault else {})

    def asks_for_decision(self, occasion: Occasion) -> bool:
        return (
            occasion.kind != "pilot"
            and self.launch is not None
            and (occasion == self.occasions[-1])
        )

    @property
    def asking_briefs(self) -> list[Briefed]:
        """Those that asked for a decision on the launch as it now stands."""
        return [
            each
            for each in self.since_the_launch_was_undone(Briefed)
            if each.brief.decision_needed and each.launch == self.launch
        ]

    @property
    def decision_asked(self) -> bool:
        return bool(self.asking_briefs)

    @property
    def lost_its_asking_brief(self) -> bool:
        """People have read it, and a restored ledger has yet to measure it again."""
        asked = max((each.sequence for each in self.all(Lost) if each.asked), default=0)
        # A launch that has been moved since calls for another brief.
        moved = any(each.sequence > asked for each in self.all(Launched))
        return bool(asked) and not (moved or self.decision_asked)

    @property
    def decision(self) -> Decided | None:
        return self.last(Decided)

    @property
    def ending(self) -> Decided | Cancelled | None:
        return self.decision or self.last(Cancelled)

    @property
    def superseded(self) -> Superseded | FollowedUp | None:
        return self.last(Superseded) or self.last(FollowedUp)

    def status(self, now: datetime) -> Status:
        if self.ending:
            return "decided" if self.decision else "cancelled"
        if not self.has_launched(now):
            return "pinned"
        return "measuring" if self.unread else "awaiting_decision"
