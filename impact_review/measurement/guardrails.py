"""Each guardrail is clear, alerting or unseen. This finds what a reading changes about that."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from impact_review.bounded import bounded
from impact_review.evidence.findings.alerts import alerts_2
from impact_review.evidence.findings.blind_spots import (
    BlindSpot,
    blind_spot,
    control_ends,
    has_figures_since,
    stopped_segment,
)
from impact_review.evidence.findings.result import Evidence
from impact_review.measurement.doubts import doubts_about
from impact_review.review import events
from impact_review.review.amendments import altered_metrics
from impact_review.review.brief import Alert, Brief
from impact_review.review.calendar import Occasion, days
from impact_review.review.metric import Metric
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review
from impact_review.review.wording.figures import Scale
from impact_review.text.english import date_range, listed, short_date, shortened

_MOST_STOPPED_SEGMENTS = 5
# Two mornings are only 23 hours apart when the clocks go forward.
_CLOCK_CHANGE = timedelta(hours=1)


def news_of_the_day(
    review: Review, occasion: Occasion, readings: Sequence[Evidence]
) -> tuple[list[events.GuardrailNews], tuple[events.Behind, ...]]:
    """Also what is behind, by which tomorrow can tell how long it has been."""
    news: list[events.GuardrailNews] = [*_alerts_of_removed_guardrails(review)]
    behind: list[events.Behind] = []
    for evidence in (each for each in readings if each.daily.metric.guardrail):
        alerts, spots = _examined(review, evidence)
        news += [*_sight_news(review, occasion, evidence, spots), *alerts]
        behind += [(evidence.daily.metric.name, each.segment, each.since) for each in spots]
    return news, tuple(behind)


def news_beside(
    brief: Brief, review: Review, readings: Sequence[Evidence]
) -> Iterator[events.GuardrailNews]:
    """What the brief itself says needs no message of its own."""
    yield from _alerts_of_removed_guardrails(review)
    shown = {(each.metric, each.date) for each in brief.alerts}
    recovered = {(each.metric, each.recovered_on) for each in brief.alerts if each.recovered_on}
    for evidence in (each for each in readings if each.daily.metric.guardrail):
        own = [each for each in brief.alerts if each.metric == evidence.daily.metric.name]
        alerts, spots = _examined(review, evidence, own)
        for unseen in _unseen_of(review, evidence.daily.metric).values():
            covers_it = unseen.since < evidence.daily.windows.observed.end
            if covers_it and not spots and _is_back(evidence, unseen, None):
                yield _seen_again(review, evidence.daily.metric, unseen)
        for news in alerts:
            if isinstance(news, events.Alerted):
                is_shown = (news.alert.metric, news.alert.date) in shown
            else:
                is_shown = (news.alert.metric, news.alert.recovered_on) in recovered
            yield news.model_copy(update={"quiet": news.quiet or is_shown})


def unseen_as_they_failed(
    review: Review, occasion: Occasion, receipts: Sequence[Receipt]
) -> Iterator[events.Unseen]:
    """People hear of this with the failure itself. It is recorded so that they get an all-clear."""
    failures = {each.metric: each.failure for each in receipts if each.failure}
    for metric in (
        each for each in review.plan.queried if each.guardrail and each.name in failures
    ):
        since = occasion.live.end - days(1 + metric.matures_after)
        text = f"{_subject(metric)} cannot be watched. {failures[metric.name]}"
        yield events.Unseen(**_now(review), metric=metric.name, since=since, text=text, quiet=True)


def _examined(
    review: Review, evidence: Evidence, since_launch: list[Alert] | None = None
) -> tuple[list[events.Alerted | events.AlertEnded], list[BlindSpot]]:
    """A guardrail that cannot be examined is unseen, and costs the others nothing."""

    def examine() -> tuple[list[events.Alerted | events.AlertEnded], list[BlindSpot]]:
        judged = _without_a_stopped_control(evidence)
        reading = _GuardrailReading(review, judged, since_launch if judged is evidence else None)
        return list(reading.alert_news()), reading.blind_spots

    return bounded(
        examine, lambda cause: ([], [BlindSpot(evidence.daily.windows.live.start, cause)])
    )


def _without_a_stopped_control(evidence: Evidence) -> Evidence:
    """A limit that is a level can be judged without one."""
    daily, metric = evidence.daily, evidence.daily.metric
    if not (metric.control and metric.guardrail and metric.guardrail.is_fixed):
        return evidence
    if not (blind_spot(evidence) and control_ends(daily)):
        return evidence
    treated, _ = daily.rows_by_arm(daily.rows)
    receipt = daily.receipt.model_copy(
        update={"rows": [daily.receipt.rows[at] for at in treated.index]}
    )
    alone = replace(daily, metric=metric.model_copy(update={"control": None}), receipt=receipt)
    return Evidence(alone, evidence.method)


def _alerts_of_removed_guardrails(review: Review) -> Iterator[events.AlertEnded]:
    for alert, raised in review.standing_alerts.values():
        if alert not in review.alerts:
            then = next(
                it for it in review.up_to(raised.sequence).plan.metrics if it.name == alert.metric
            )
            text = (
                f"The alert on {shortened(then.label, 100)} is over: it is no longer a guardrail."
            )
            yield events.AlertEnded(**_now(review), alert=alert, how="amended", text=text)


@dataclass(frozen=True)
class _GuardrailReading:
    review: Review
    evidence: Evidence
    # The evidence's alerts, where a brief has already looked for them.
    since_launch: list[Alert] | None

    def alert_news(self) -> Iterator[events.Alerted | events.AlertEnded]:
        review, name = self.review, self.evidence.daily.metric.name
        standing, raised = review.standing_alerts.get(name, (None, None))
        # It is judged as before until it can be judged afresh.
        if self.evidence.fit is None or self.evidence.daily.receipt.failure:
            return
        ended = self._end_of(standing, raised) if standing and raised else None
        if standing and not ended:
            return
        found = self._alerts_after([*review.all(events.GuardrailNews), *filter(None, [ended])])
        # Where one alert only takes another's place, nothing has changed for the reader.
        carries_on = (
            ended is not None
            and ended.how == "amended"
            and any(not it.recovered_on for it in found)
        )
        if ended:
            yield ended.model_copy(update={"quiet": carries_on})
        for alert in found[-1:] if carries_on else found:
            fresh = alert.model_copy(update={"recovered_on": None})
            yield events.Alerted(**_now(review), alert=fresh, quiet=carries_on)
            if alert.recovered_on:
                yield self._recovery(alert)

    @cached_property
    def blind_spots(self) -> list[BlindSpot]:
        stopped: list[BlindSpot] = []
        rest = self.evidence
        while len(stopped) < _MOST_STOPPED_SEGMENTS and (spot := stopped_segment(rest)):
            stopped.append(spot)
            rest = self._without([str(each.segment) for each in stopped])
        if stopped and _is_a_floor_on_a_total(self.evidence):
            first = stopped[0]
            return [
                BlindSpot(
                    first.since, f"It is a total, and {first.segment} is missing. {first.why}"
                )
            ]
        return [*stopped, *filter(None, [blind_spot(rest)])]

    def _end_of(
        self, alert: Alert, raised: events.Alerted | events.Briefed
    ) -> events.AlertEnded | None:
        review, metric, evidence = (
            self.review,
            self.evidence.daily.metric,
            self._without(alert.without),
        )
        altered = altered_metrics(review.up_to(raised.sequence).plan, review.plan)
        moved = raised.launch != review.launch
        if moved or any(each.name == metric.name for each in altered):
            how = "counted from the new launch" if moved else "as amended"
            text = f"The alert on {self._label} is over: {how}, it is not clearly broken now."
            return events.AlertEnded(**_now(review), alert=alert, how="amended", text=text)
        if (value := alerts_2.restated_as(evidence, alert)) is not None:
            scale = Scale.fitting(metric, [value, alert.value])
            text = (
                f"The alert on {self._label} is withdrawn, as its data has changed. The figure for "
                f"{date_range(alert.since, alert.date)} is now {scale.short(value)}, and not "
                f"{scale.short(alert.value)}."
            )
            return events.AlertEnded(**_now(review), alert=alert, how="withdrawn", text=text)
        day = alerts_2.recovered_on(evidence, alert)
        return self._recovery(alert.model_copy(update={"recovered_on": day})) if day else None

    def _recovery(self, alert: Alert) -> events.AlertEnded:
        assert alert.recovered_on
        day = short_date(alert.recovered_on)
        text = f"The alert on {self._label} is over: it was back within its limit by {day}."
        return events.AlertEnded(**_now(self.review), alert=alert, how="recovered", text=text)

    def _alerts_after(self, news: Sequence[events.GuardrailNews]) -> list[Alert]:
        metric = self.evidence.daily.metric
        ours = (each for each in news if each.launch == self.review.launch)
        ended = (each.alert for each in ours if isinstance(each, events.AlertEnded))
        recoveries = [
            it.recovered_on for it in ended if it.metric == metric.name and it.recovered_on
        ]
        first = max(recoveries) + days(1) if recoveries else None
        found = self.since_launch
        if first or found is None:
            found = list(alerts_2.alerts(self.evidence, first))
        unseen = _unseen_of(self.review, metric).values()
        gone: list[BlindSpot | events.Unseen] = [
            *self.blind_spots,
            *(it for it in unseen if not _is_back(self.evidence, it, None)),
        ]
        stopped = tuple(dict.fromkeys(each.segment for each in gone if each.segment))
        if found or not stopped:
            return found
        note = f"That leaves out {listed(stopped)}, whose data has stopped."
        return [
            each.model_copy(update={"without": stopped, "text": f"{each.text} {note}"})
            for each in alerts_2.alerts(self._without(stopped), first)
        ]

    def _without(self, segments: Collection[str]) -> Evidence:
        """As if they had never been in the rows."""
        daily = self.evidence.daily
        if not segments or "segment" not in daily.receipt.columns:
            return self.evidence
        at = daily.receipt.columns.index("segment")
        rows = [row for row in daily.receipt.rows if row[at] not in segments]
        daily = replace(daily, receipt=daily.receipt.model_copy(update={"rows": rows}))
        return Evidence(daily, self.evidence.method, doubts=doubts_about(daily))

    @property
    def _label(self) -> str:
        return shortened(self.evidence.daily.metric.label, 100)


def _sight_news(
    review: Review, occasion: Occasion, evidence: Evidence, spots: Sequence[BlindSpot]
) -> Iterator[events.Sight]:
    """It is unseen once no new day has come for `wait_for_data`, and seen again when one does."""
    metric, now = evidence.daily.metric, {each.segment: each for each in spots}
    was = _unseen_of(review, metric)
    for segment in dict.fromkeys([*was, *now]):
        spot, known = now.get(segment), was.get(segment)
        if spot and _is_stuck(review, occasion, metric.name, spot):
            # One that was unseen for a failure has a new reason.
            if known is None or known.quiet:
                rest = " The other segments are still watched." if segment else ""
                text = f"{_subject(metric, segment)} cannot be watched. {spot.why}{rest}"
                yield events.Unseen(
                    **_now(review), metric=metric.name, segment=segment, since=spot.since, text=text
                )
        elif known and _is_back(evidence, known, spot):
            yield _seen_again(review, metric, known)


def _unseen_of(review: Review, metric: Metric) -> dict[str | None, events.Unseen]:
    return {it.segment: it for it in review.unseen.values() if it.metric == metric.name}


def _seen_again(review: Review, metric: Metric, unseen: events.Unseen) -> events.SeenAgain:
    text = f"{_subject(metric, unseen.segment)} is being watched again."
    about = unseen.model_dump(include={"metric", "segment", "since"})
    return events.SeenAgain(**_now(review), **about, text=text)


def _subject(metric: Metric, segment: str | None = None) -> str:
    where = f" in {shortened(segment, 40)}" if segment else ""
    return f"The guardrail {shortened(metric.label, 100)}{where}"


def _is_back(evidence: Evidence, unseen: events.Unseen, spot: BlindSpot | None) -> bool:
    if spot:
        return spot.since > unseen.since
    # A segment is also no longer missed when the others stop too, or grow.
    return unseen.segment is None or has_figures_since(evidence, unseen.segment, unseen.since)


def _is_stuck(review: Review, occasion: Occasion, metric: str, spot: BlindSpot) -> bool:
    """A table that always loads two days late is behind every day, but is never stuck."""
    began = occasion.due
    # Newest first. Of a day that was read again after an amendment, its first reading counts.
    for trial in {each.due: each for each in reversed(review.all(events.Tried))}.values():
        then = [day for *subject, day in trial.behind if subject == [metric, spot.segment]]
        if then and then[0] < spot.since and began == occasion.due:
            return False
        if not then or then[0] < spot.since:
            break
        began = trial.due
    return occasion.due - began + _CLOCK_CHANGE >= review.plan.wait_for_data


def _is_a_floor_on_a_total(evidence: Evidence) -> bool:
    """Some of the segments can be under it while all of them are not."""
    metric = evidence.daily.metric
    return bool(metric.guardrail and metric.guardrail.at_least is not None and not metric.is_ratio)


def _now(review: Review) -> dict[str, Any]:
    return {"seal": review.sealed.seal, "launch": review.launch}
