"""A receipt's rows, sorted into the days that count and the days that do not."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from impact_review.evidence.rows.enrolment import follow_up_was_cut
from impact_review.evidence.rows.gaps import implausible_zeros_at_the_end, implausibly_empty
from impact_review.evidence.rows.running import running_totals, until
from impact_review.evidence.rows.series import Flags, Floats, Series, day_offsets
from impact_review.review.calendar import Span, Windows, days, local_date
from impact_review.review.measure import BEFORE_LAUNCH, SEVERAL_VARIANTS
from impact_review.review.methods import Support
from impact_review.review.metric import Control, Metric
from impact_review.review.plan import Plan
from impact_review.review.receipts import NO_LABEL, Receipt

# Rows that stop this few days short are more likely late than left out on purpose.
USUAL_DELAY_DAYS = 3
_ENOUGH_DAYS_FOR_A_PATTERN = 5
_USUALLY = 0.9
_AS_A_NUMBER = {"false": "0", "true": "1"}


@dataclass(frozen=True)
class Arms:
    """Those who got the launch, and those who did not, on the same usable days."""

    treated: Series
    control: Series | None
    # Whether a holdout's share changes from day to day.
    split_varies: bool = False
    # With `launched_in`, each of the other segments, on the days that it has.
    donors: Mapping[str, Series] = field(default_factory=dict)


@dataclass(frozen=True)
class Daily:
    plan: Plan
    metric: Metric
    windows: Windows
    receipt: Receipt
    support: Support = field(default_factory=Support)

    @cached_property
    def rows(self) -> pd.DataFrame:
        columns = self.receipt.columns or ("day", "value")
        frame = pd.DataFrame(self.receipt.rows, columns=list(columns))
        frame["day"] = np.array(frame["day"], dtype="datetime64[D]")
        if self.metric.is_running:
            return running_totals(frame, self.windows)
        if self.metric.is_in_an_experiment and "variant" in frame:
            return frame[~frame["variant"].isin([SEVERAL_VARIANTS, BEFORE_LAUNCH])]
        return frame

    def units_labelled(self, variant: str) -> float:
        """Among the rows as they came, which include those that an experiment leaves out."""
        columns = self.receipt.columns
        rows = (dict(zip(columns, each, strict=True)) for each in self.receipt.rows)
        return sum(float(it["denominator"] or 0) for it in rows if it.get("variant") == variant)

    def as_seen(self) -> "Daily":
        """With what only the rows say: an experiment's variants, and how far adoption has run."""
        experiment, metric = self.plan.experiment, self.metric
        if metric.is_running:
            return replace(self, windows=until(self.stated_until, self.windows))
        if not (experiment and metric.is_in_an_experiment and "variant" in self.rows):
            return self
        others = self.rows["variant"][~self.labelled(self.rows, "variant", [experiment.control])]
        control = Control.of(experiment, sorted(others.unique()))
        return replace(self, metric=metric.model_copy(update={"control": control}))

    def as_they_stand(self) -> "Daily":
        """An experiment's arms are equally young, so the watch need not wait for them to mature."""
        guardrail, windows = self.metric.guardrail, self.windows
        if not (self.metric.is_in_an_experiment and guardrail and not guardrail.is_fixed):
            return self
        young = self.metric.model_copy(update={"matures_after": 0})
        observed = Span(windows.observed.start, max(windows.observed.start, windows.live.end))
        return replace(self, metric=young, windows=replace(windows, observed=observed))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows that add up to the figure."""
        chosen = self.metric.launched_in or self._total
        return self.rows[self.labelled(self.rows, "segment", chosen)] if chosen else self.rows

    @property
    def _total(self) -> list[str]:
        return [self.metric.total_segment] if self.metric.total_segment else []

    def labelled(self, rows: pd.DataFrame, column: str, labels: Iterable[str]) -> Flags:
        if column not in rows:
            return np.zeros(len(rows), dtype=bool)
        codes, names = pd.factorize(rows[column])
        wanted = {self.label_key(each) for each in labels}
        return np.array([self.label_key(each) in wanted for each in names], dtype=bool)[codes]

    def label_key(self, label: str) -> str:
        """A database may give `false` as 0, and 0 as 0.0."""
        key = label.casefold()
        if self.receipt.version == 1:
            return key
        return _AS_A_NUMBER.get(key) or re.sub(r"^(-?\d+)\.0+$", r"\1", key)

    @cached_property
    def loaded(self) -> Series:
        """Every day with data, including those that the figures leave out."""
        return self._with_absent_days_read(self._rows_of_the_launch(self.frame))

    @cached_property
    def arms(self) -> Arms:
        keep = self.loaded.within(self.while_enrolling(Span(self.span.start, self.mature_until)))
        keep &= ~self.excluded
        # A comparison series with nothing to offer must not blank the metric's own figures.
        if (other := self._comparison) and other.days_in(self.windows.observed):
            keep &= other.usable
        usable = keep & self.loaded.usable
        return replace(self.arms_of(self.frame, usable), donors=self._donors(usable))

    def _donors(self, usable: Flags) -> dict[str, Series]:
        metric = self.metric
        if not (metric.launched_in and "segment" in self.rows):
            return {}
        zero = metric.absent_days == "zero"
        found = Series.by_label(self.rows, "segment", metric.kind, self.span, absent_is_zero=zero)
        taken = {self.label_key(each) for each in (*metric.launched_in, *self._total)}
        # A donor that is late, and filled with zeros, would make the launch look like a success.
        return {
            name: it.only(
                usable
                & ~implausible_zeros_at_the_end(it.numerator, usable & it.usable, it, self.windows)
            )
            for name, it in found.items()
            if self.label_key(name) not in taken
        }

    @cached_property
    def _comparison(self) -> Series | None:
        if self.metric.design != "comparison":
            return None
        return self._with_absent_days_read(self.frame[self._in_control(self.frame)])

    def arms_of(self, frame: pd.DataFrame, usable: Flags) -> Arms:
        def series(rows: pd.DataFrame) -> Series:
            kind, compiled = self.metric.kind, self.metric.compiled
            zero = kind != "level" or bool(compiled and compiled.adds_up)
            return Series.of(rows, kind, self.span, absent_is_zero=zero).only(usable)

        if self.metric.control is None:
            return Arms(series(frame), None)
        treated, control = self.rows_by_arm(frame)
        known = self._comparison.usable if self._comparison else usable & bool(len(control))
        return Arms(series(treated), series(control).only(known), self.metric.split_varies)

    def rows_by_arm(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        treated = self._in_treated(frame)
        if self.metric.design == "holdout" and len(frame):
            # Before launch everyone is baseline. After it, a unit with no variant is in no arm.
            treated &= (frame["variant"] != NO_LABEL).to_numpy()
            treated |= frame["day"].to_numpy() < np.datetime64(self.windows.live.start)
        return frame[treated], frame[self._in_control(frame)]

    @property
    def span(self) -> Span:
        return self.windows.queried

    @cached_property
    def excluded(self) -> Flags:
        if self.metric.is_running:  # It covers such days, whichever day it is read on.
            return np.zeros(len(self.span), dtype=bool)
        return np.array([self.plan.leaves_out(day) for day in self.span.dates()], dtype=bool)

    @cached_property
    def one_cohort(self) -> bool:
        """A holdout of existing customers, who all enter on day 1. No later day has a row."""
        first = self.windows.live.start.isoformat()
        rows = self.receipt.rows if self.receipt.version > 1 else []
        return self.metric.design == "holdout" and {row[0] for row in rows} == {first}

    @cached_property
    def enrolled_until(self) -> date | None:
        """For a holdout that has stopped taking units, the day after its last ones entered."""
        metric, live = self.metric, self.windows.live
        if not (self.support.knows_cohorts and metric.design == "holdout" and len(self.frame)):
            return None
        rows = self.rows_by_arm(self.frame)
        entered = Span(live.start, max(map(self._end_of_units, rows)))
        if not len(entered) or entered.end >= self.stated_until:
            return None
        if (
            self.one_cohort
            or metric.absent_days == "missing"
            or self._leaves_out_young_days(entered.end)
        ):
            return None
        # Rows that came before the test began would also go on after it.
        came_before = metric.absent_days is None and self.loaded.totals(self.windows.baseline)[1]
        if came_before and self._end_of_units(self.frame) == entered.end:
            return None
        if self.receipt.loaded_until:
            return entered.end
        arms = [self._series(each, absent_is_zero=True) for each in rows]
        due = Span(live.start, self.stated_until - days(metric.matures_after))
        # With no follow-up, nothing in the rows could show that the data is still loading.
        has_grounds = metric.matures_after or metric.absent_days == "zero"
        was_cut = follow_up_was_cut(arms, entered, due, metric.matures_after)
        return entered.end if has_grounds and not was_cut else None

    def while_enrolling(self, span: Span) -> Span:
        return Span(span.start, min(span.end, self.enrolled_until or span.end))

    @property
    def enrolment_is_inferred(self) -> bool:
        """Whether its end was read from the rows alone, with nothing to vouch for it."""
        return bool(
            self.enrolled_until and not (self.receipt.loaded_until or self.metric.absent_days)
        )

    def _end_of_units(self, rows: pd.DataFrame) -> date:
        last = day_offsets(rows[rows["denominator"] != 0], self.span).max(initial=-1)
        return self.span.start + days(int(last) + 1)

    @cached_property
    def units_each_day(self) -> Floats | None:
        """A holdout's treated units and its control's, on the days that have both. None if few."""
        if self.frame.empty:
            return None
        arms = (self._series(each, absent_is_zero=False) for each in self.rows_by_arm(self.frame))
        units = np.array([each.denominator[each.cut(self.windows.live)] for each in arms])
        units = units[:, units.all(axis=0)]
        return units if units.shape[1] >= _ENOUGH_DAYS_FOR_A_PATTERN else None

    @cached_property
    def stated_until(self) -> date:
        """The first day that `freshness`, or the time of the reading, shows to be incomplete."""
        limits = (self.receipt.ran_at, self.receipt.loaded_until or self.receipt.ran_at)
        return min(self.span.end, local_date(min(limits), self.plan.zone))

    @cached_property
    def complete_until(self) -> date:
        """As `stated_until`, or sooner where the rows stop and history says they should not."""
        if self.receipt.loaded_until or self.metric.absent_days == "zero" or self.one_cohort:
            return self.stated_until
        if self.enrolled_until and self.enrolled_until == self._end_of_units(self.frame):
            return self.stated_until
        rows = self._series(self._rows_of_the_launch(self.frame), absent_is_zero=False)
        if not rows.usable.any() or not implausibly_empty(rows, self.windows)[-1]:
            return self.stated_until
        stops = rows.dates(rows.usable)[-1] + days(1)
        on_purpose = self._leaves_out_young_days(stops)
        return self.stated_until if on_purpose else min(stops, self.stated_until)

    def _leaves_out_young_days(self, stops: date) -> bool:
        """A query may leave out the days that are still maturing, which is no gap."""
        short_by = (self.span.end - stops).days
        return short_by == self.metric.matures_after and short_by > USUAL_DELAY_DAYS

    @property
    def mature_until(self) -> date:
        """A day's follow-up has to be loaded too, so late data holds back earlier days."""
        return self.complete_until - days(self.metric.matures_after)

    @property
    def is_late(self) -> bool:
        """Whether waiting could fill a gap at the end of the window."""
        too_early = len(self.windows.live) and not len(self.windows.observed)
        if self.receipt.failure or too_early:
            return False
        today, stops = local_date(self.receipt.ran_at, self.plan.zone), self.complete_until
        ended, other = self.enrolled_until, self._comparison
        if ended and self.enrolment_is_inferred and (today - ended).days <= USUAL_DELAY_DAYS:
            stops = min(stops, ended)
        if other and other.usable.any() and implausibly_empty(other, self.windows)[-1]:
            stops = min(stops, other.dates(other.usable)[-1] + days(1))
        unloaded = self.loaded.within(Span(stops, min(self.span.end, today))) & ~self.excluded
        return bool(unloaded.any())

    def missing(self, span: Span) -> list[date]:
        treated, span = self.arms.treated, self.while_enrolling(span)
        return treated.dates(treated.within(span) & ~treated.usable & ~self.excluded)

    @property
    def baseline(self) -> float | None:
        return self.arms.treated.value(self.windows.baseline)

    def _in_control(self, frame: pd.DataFrame) -> Flags:
        control = self.metric.control
        return self.labelled(frame, "variant", [control.variant] if control else [])

    def _in_treated(self, frame: pd.DataFrame) -> Flags:
        named = self.metric.control.treated if self.metric.control else ()
        return self.labelled(frame, "variant", named) if named else ~self._in_control(frame)

    def _rows_of_the_launch(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[self._in_treated(frame)] if self.metric.design == "comparison" else frame

    def _series(self, rows: pd.DataFrame, *, absent_is_zero: bool) -> Series:
        return Series.of(rows, self.metric.kind, self.span, absent_is_zero=absent_is_zero)

    def _with_absent_days_read(self, rows: pd.DataFrame) -> Series:
        present = self._series(rows, absent_is_zero=False)
        nothing_happened = self.metric.kind == "count" or self.one_cohort
        reading = self.metric.absent_days or ("zero" if nothing_happened else "missing")
        # A query that gives no number at all has not shown that the count is zero.
        is_vouched_for = self.metric.compiled and self.receipt.loaded_until
        if reading == "missing" or not (present.usable.any() or is_vouched_for):
            series = present.only(~self._lacks_a_usual_segment(rows))
        else:
            series = self._series(rows, absent_is_zero=True).only(~self._holes(rows, present))
        return series.only(series.within(Span(self.span.start, self.stated_until)))

    def _holes(self, rows: pd.DataFrame, present: Series) -> Flags:
        has_row = np.bincount(day_offsets(rows, self.span), minlength=len(self.span)) > 0
        # Where `freshness` says that a day is loaded, a collapse to nothing is a result.
        vouched = present.within(self.windows.live) & (self.receipt.loaded_until is not None)
        judged = self.metric.absent_days is None and not self.one_cohort
        if self.metric.compiled and self.metric.kind == "level":
            # An amount does not say how many rows to expect, so only the time before any is a hole.
            began_before_launch = has_row[present.cut(self.windows.history)].any()
            return np.asarray((has_row.cumsum() == 0) & began_before_launch)
        judged = judged or bool(self.metric.compiled and not self.metric.control)
        return implausibly_empty(present, self.windows) & ~has_row & ~vouched & judged

    def _lacks_a_usual_segment(self, rows: pd.DataFrame) -> Flags:
        """A level is the sum of its segments, so one that is absent would count as zero."""
        if self.metric.kind != "level" or "segment" not in rows or rows.empty:
            return np.zeros(len(self.span), dtype=bool)
        codes, names = pd.factorize(rows["segment"])
        seen = np.zeros((len(self.span), len(names)), dtype=bool)
        seen[day_offsets(rows, self.span), codes] = True
        before = seen[: len(self.windows.history)][-len(self.windows.baseline) :]
        usual = before.sum(axis=0) >= max(_USUALLY * before.any(axis=1).sum(), 1)
        return np.asarray(~seen[:, usual].all(axis=1))
