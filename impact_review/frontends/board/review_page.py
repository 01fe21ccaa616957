"""Everything on one review's page."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from impact_review.charts.content import ChartContent
from impact_review.evidence.findings.points import day_points
from impact_review.ledger.browsing import follow_ups
from impact_review.ledger.listing import by_ids
from impact_review.ledger.readings import latest_reading
from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.queries.measures.writer import parameter_named_by
from impact_review.review import events
from impact_review.review.agenda.channels import SLACK
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.amendments import differences, target_of
from impact_review.review.metric import Metric
from impact_review.review.reports.provenance import as_shown
from impact_review.review.reports.timeline import story
from impact_review.review.requests.outcome import outcome_of
from impact_review.review.rules.menus import on_its_page
from impact_review.review.state import Review
from impact_review.review.summary import Summary
from impact_review.review.wording.verdicts import figures_so_far
from impact_review.review.wording.view import BriefView, Section
from impact_review.text.english import counted, listed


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

    @cached_property
    def briefs(self) -> list[ShownBrief]:
        """The one to act on, then the others, newest first."""
        current = self.review.current_brief
        ordered = sorted(self.review.briefs, key=lambda each: (each is not current, -each.sequence))
        return [
            ShownBrief(each.sequence, BriefView(as_shown(self.review, each)), self._alt_texts(each))
            for each in ordered
        ]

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
        forms = on_its_page(self.review, person, self.admins)
        return {action: form.label for action, form in forms.items()}

    def news_of(self, request_id: str) -> str:
        """For the person who has just sent a form."""
        sent = (each for each in self.review.events if each.request_id == request_id)
        event = self.review.pin if request_id == "start" else next(sent, None)
        return outcome_of(event, self.review).message

    def target(self, metric: Metric) -> str:
        """With whom it is about, where that is not everyone."""
        target, experiment = target_of(self.review, metric), self.review.plan.experiment
        if experiment and metric.is_in_an_experiment:
            flag = self.review.plan.params.get(
                parameter_named_by(experiment.flag) or "", experiment.flag
            )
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
        later = follow_ups(database, review.id, rehearsals=self.rehearsals or review.rehearsal)
        related = {each.id: None for briefed in review.briefs for each in briefed.brief.related}
        return {
            "Before this review": by_ids(database, [parent] if parent else []),
            "After this review": later + by_ids(database, debriefs),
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
