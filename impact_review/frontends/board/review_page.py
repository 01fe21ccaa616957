"""Everything on one review's page."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from impact_review.charts.content import ChartContent
from impact_review.evidence.findings.points import day_points
from impact_review.ledger.browsing import follow_ups
from impact_review.ledger.listing import by_ids
from impact_review.ledger.readings import latest_reading
from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.review import events
from impact_review.review.agenda.channels import SLACK
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.agenda.reminders import Reminders
from impact_review.review.amendments import differences, target_of
from impact_review.review.metric import Metric, name_meant_by
from impact_review.review.reports.provenance import as_shown
from impact_review.review.reports.timeline import story
from impact_review.review.requests.outcome import outcome_of
from impact_review.review.rules.menus import Menu
from impact_review.review.state import Review
from impact_review.review.summary import Summary
from impact_review.review.wording.verdicts import figures_so_far
from impact_review.review.wording.view import BriefView, Section
from impact_review.text.english import counted, listed

_NEWS_LASTS = timedelta(minutes=2)


@dataclass(frozen=True)
class ShownBrief:
    sequence: int
    view: BriefView
    # By the metric's place in the brief. A metric with nothing to draw has none.
    alt_texts: dict[int, str]

    @property
    def sections(self) -> list[Section]:
        # A brief quotes related decisions as they stood then. The page gives them as they are now.
        return BriefView(self.view.brief.model_copy(update={"related": ()})).sections


@dataclass(frozen=True)
class ReviewPage:
    ledger: Ledger
    review: Review
    summary: Summary
    rehearsals: bool
    admins: tuple[str, ...]
    has_forms: bool = False

    @cached_property
    def briefs(self) -> list[ShownBrief]:
        """The one to act on, then the others, newest first. None, once a launch is undone."""
        if (current := self.review.current_brief) is None:
            return []
        ordered = sorted(self.review.briefs, key=lambda each: (each is not current, -each.sequence))
        return [self._shown(each) for each in ordered]

    def _shown(self, briefed: events.Briefed) -> ShownBrief:
        view = BriefView(as_shown(self.review, briefed, has_forms=self.has_forms))
        return ShownBrief(briefed.sequence, view, self._alt_texts(briefed))

    @property
    def needs_its_effect(self) -> bool:
        """A headline from an earlier release does not lead with it."""
        briefed = self.review.current_brief
        return briefed is not None and not any(each.effect for each in briefed.brief.metrics)

    @property
    def in_slack(self) -> bool:
        return Outbox(self.review, SLACK).thread is not None

    def actions(self, person: str) -> dict[str, str]:
        """The label of each form that this person could use now."""
        return {action: form.label for action, form in self.menu(person).forms.items()}

    def menu(self, person: str) -> Menu:
        return Menu(self.review, datetime.now(UTC), [person], self.admins, self._follow_ups)

    @property
    def snoozed_until(self) -> datetime | None:
        return Reminders(self.review).snoozed_until(self.review.review_time(datetime.now(UTC)))

    def is_news(self, request_id: str | None, person: str | None) -> bool:
        """A link that was saved or passed on must not announce what its form once did."""
        latest = self._latest_request
        is_that_one = request_id == ("start" if latest is self.review.pin else latest.request_id)
        return is_that_one and latest.by == person and datetime.now(UTC) < latest.at + _NEWS_LASTS

    def news_of(self, request_id: str) -> str:
        """For the person who has just sent a form."""
        return outcome_of(self._latest_request, self.review).message

    @property
    def _latest_request(self) -> events.Command | events.Pinned:
        by_people = (it for it in self.review.all(events.Command)[::-1] if it.via != "query")
        return next(by_people, self.review.pin)

    @cached_property
    def _follow_ups(self) -> list[Summary]:
        rehearsals = self.rehearsals or self.review.rehearsal
        return follow_ups(self.ledger.database, self.review.id, rehearsals=rehearsals)

    def target(self, metric: Metric) -> str:
        """With whom it is about, where that is not everyone."""
        target, experiment = target_of(self.review, metric), self.review.plan.experiment
        if experiment and metric.is_in_an_experiment:
            flag = name_meant_by(experiment.flag, self.review.plan.params)
            window = f"in the {counted(metric.matures_after, 'day')} after each first exposure"
            return f"{target}, against variant {experiment.control} of the flag {flag}, {window}"
        return f"{target}, in {listed(metric.launched_in)}" if metric.launched_in else target

    @cached_property
    def so_far(self) -> list[str]:
        return figures_so_far(latest_reading(self.ledger.database, self.review))

    @property
    def timeline(self) -> list[tuple[datetime, str]]:
        return story(self.review, people_only=True)

    @cached_property
    def amendments(self) -> list[tuple[events.Amended, list[str]]]:
        amended = zip(self.review.versions, self.review.all(events.Amended), strict=False)
        return [(event, differences(old.plan, event.plan.plan)) for old, event in amended]

    @property
    def neighbours(self) -> dict[str, list[Summary]]:
        review, database = self.review, self.ledger.database
        parent = review.debrief.about if review.debrief else review.plan.follows
        debriefs = [each.debrief_id for each in review.all(events.Debriefed) if each.debrief_id]
        related = {each.id: None for briefed in review.briefs for each in briefed.brief.related}
        return {
            "Before this review": by_ids(database, [parent] if parent else []),
            "After this review": self._follow_ups + by_ids(database, debriefs),
            "Related": by_ids(database, [each for each in related if each != parent]),
        }

    def _alt_texts(self, briefed: events.Briefed) -> dict[int, str]:
        brief = briefed.brief
        evidence = Reading.recorded(self.review, briefed, self.ledger).evidence
        places = {result.name: (place, result) for place, result in enumerate(brief.metrics)}
        contents = {
            place: ChartContent(result, day_points(each), brief)
            for each in evidence
            for place, result in [places[each.daily.metric.name]]
        }
        return {place: each.alt_text for place, each in contents.items() if each.has_values}


def chart_png(ledger: Ledger, review: Review, sequence: int, place: int) -> bytes | None:
    briefed = next((each for each in review.briefs if each.sequence == sequence), None)
    if briefed is None:
        return None
    reading = Reading.recorded(review, briefed, ledger)
    charts = reading.charts(briefed.brief, slice(place, place + 1))
    return next((chart.png for chart in charts.values()), None)
