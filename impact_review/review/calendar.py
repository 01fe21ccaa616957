"""Which days a reading covers, and the instant it is due."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from impact_review.review.brief import OccasionKind
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan

MIN_USABLE_DAYS = 7


def days(count: float) -> timedelta:
    return timedelta(days=count)


def instant(moment: date | datetime, zone: ZoneInfo) -> datetime:
    """A date is its local midnight, and a time with no zone is local."""
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def local_date(moment: datetime, zone: ZoneInfo) -> date:
    return moment.astimezone(zone).date()


def planned_launch(plan: Plan) -> datetime | None:
    return instant(plan.launch, plan.zone) if plan.launch else None


def trial_launch(plan: Plan, now: datetime) -> datetime:
    """The launch to try a plan against: its own if that has passed, or else today."""
    today = instant(local_date(now, plan.zone), plan.zone)
    return min(planned_launch(plan) or today, today)


def reading_time(plan: Plan, day: date) -> datetime:
    return instant(datetime.combine(day, plan.read_at), plan.zone)


def day_one(plan: Plan, launch: datetime) -> date:
    """A launch after midnight leaves a mixed day, which belongs to neither window."""
    launch_date = local_date(launch, plan.zone)
    return launch_date if launch == instant(launch_date, plan.zone) else launch_date + days(1)


@dataclass(frozen=True)
class Span:
    """Whole days, from `start` up to but not including `end`."""

    start: date
    end: date

    def __len__(self) -> int:
        return max((self.end - self.start).days, 0)

    def __contains__(self, day: date) -> bool:
        return self.start <= day < self.end

    def dates(self) -> list[date]:
        return list(map(date.fromordinal, range(self.start.toordinal(), self.end.toordinal())))


@dataclass(frozen=True)
class Windows:
    """One metric's days for one reading."""

    history: Span
    baseline: Span
    live: Span
    observed: Span
    untouched_until: date
    # By a rollback, so that no later day is coming.
    cut_short: bool = False
    # Days on which the metric's level is known to have moved, for some other reason.
    known_changes: tuple[date, ...] = ()

    @property
    def queried(self) -> Span:
        return Span(self.history.start, max(self.history.end, self.live.end))

    @property
    def before_launch(self) -> "Windows":
        """The same history, with the days that its follow-up needs and none after them."""
        nothing = Span(self.untouched_until, self.untouched_until)
        return replace(self, live=nothing, observed=nothing)


@dataclass(frozen=True)
class Occasion:
    """A reason to read the metrics: a checkpoint, a pilot's end or a rollback."""

    kind: OccasionKind
    live: Span
    untouched_until: date
    due: datetime

    @classmethod
    def checkpoint(cls, plan: Plan, launch: datetime, day: int) -> "Occasion":
        first = day_one(plan, launch)
        live = Span(first, first + days(day))
        untouched_until = min(
            local_date(launch, plan.zone), plan.pilot.start if plan.pilot else date.max
        )
        return cls("checkpoint", live, untouched_until, reading_time(plan, live.end))

    @classmethod
    def pilot(cls, plan: Plan, launch: datetime | None) -> "Occasion | None":
        """A launch that comes early cuts the pilot short."""
        if plan.pilot is None:
            return None
        end = min(plan.pilot.end + days(1), local_date(launch, plan.zone) if launch else date.max)
        if end <= plan.pilot.start:
            return None
        return cls("pilot", Span(plan.pilot.start, end), plan.pilot.start, reading_time(plan, end))

    @classmethod
    def rollback(cls, plan: Plan, launch: datetime, ended: datetime, due: datetime) -> "Occasion":
        """The day it ended on is mixed, like a launch's, and is left out."""
        live_days = (local_date(ended, plan.zone) - day_one(plan, launch)).days
        return replace(cls.checkpoint(plan, launch, max(live_days, 0)), kind="rollback", due=due)

    @property
    def day(self) -> int:
        return len(self.live)

    def windows(self, plan: Plan, metric: Metric) -> Windows:
        if metric.is_running:
            return self._running(plan)
        # Follow-up on the last days before launch would reach into the launch.
        end, live = self.untouched_until - days(metric.matures_after), self.live
        if (
            metric.is_in_an_experiment
            and len(live)
            and live.start - self.untouched_until == days(1)
        ):
            # Exposure says who got the launch, so the day that it came on is not a mixed one.
            live = Span(self.untouched_until, live.end)
        first = live.start + days(plan.ramp_of(metric))
        return Windows(
            history=Span(end - days(max(plan.history_days, plan.baseline_days)), end),
            baseline=Span(end - days(plan.baseline_days), end),
            live=live,
            observed=Span(first, max(first, live.end - days(metric.matures_after))),
            untouched_until=self.untouched_until,
            cut_short=self.kind == "rollback",
            known_changes=metric.known_changes,
        )

    def _running(self, plan: Plan) -> Windows:
        """A figure that grows with its days can be compared only with as many days before."""
        end = self.untouched_until
        before = Span(end - days(self.day or plan.checkpoints[-1]), end)
        last_days = (Span(max(it.start, it.end - days(1)), it.end) for it in (before, self.live))
        baseline, observed = last_days
        return Windows(before, baseline, self.live, observed, end, self.kind == "rollback")


def days_over(plan: Plan, launch: datetime, now: datetime) -> int:
    """The latest day since launch that is due to be read by `now`."""
    today = local_date(now, plan.zone)
    read_on = today if now >= reading_time(plan, today) else today - days(1)
    return (read_on - day_one(plan, launch)).days


def first_day_with(usable_days: int, plan: Plan, metric: Metric, first: date | None = None) -> int:
    """The earliest checkpoint that holds this many usable days. `first` is day 1, if known."""
    day, found = plan.ramp_of(metric), 0
    while found < usable_days:
        if first is None or not plan.leaves_out(first + days(day)):
            found += 1
        day += 1
    return day + metric.matures_after
