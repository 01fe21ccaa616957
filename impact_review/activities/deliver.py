"""Delivers a review's oldest undelivered message: to Slack, or else to a file."""

from collections import defaultdict
from datetime import UTC, datetime

from impact_review.activities.limiter import BusyError, Limiter
from impact_review.activities.next_step import Call, Json, next_step
from impact_review.activities.services import Services, step
from impact_review.delivery.charts import charts_of
from impact_review.delivery.slack.posting import Posting
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.brief import Brief
from impact_review.review.events import Event
from impact_review.review.state import Review
from impact_review.templates.documents import as_markdown


class Deliver:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._channels: defaultdict[str | None, Limiter] = defaultdict(lambda: Limiter(1))

    @step("deliver")
    async def run(self, message: Json) -> Json:
        call, services = Call(**message), self._services
        review = await services.in_thread(services.ledger.load, call.review)
        if not call.task_in(review, "deliver"):
            return next_step(review, call.epoch)
        event = Outbox(review).pending[0]
        if services.slack is None:
            result = await services.in_thread(self._to_a_file, review, event)
            applied = await services.in_thread(services.apply, review.id, result)
            return next_step(applied.review, call.epoch)
        try:
            review = await self._post(Posting(services, services.slack, review, event))
        except BusyError as busy:
            return next_step(review, call.epoch, not_before=busy.until)
        return next_step(review, call.epoch)

    async def _post(self, posting: Posting) -> Review:
        """One at a time in each channel, so that all of them heed a request to slow down."""
        channel = self._channels[posting.review.plan.channel]
        async with channel.place():
            review = await self._services.in_thread(posting.attempt)
            if posting.fault and posting.fault.retry_after:
                channel.close_for(posting.fault.retry_after)
        return review

    def _to_a_file(self, review: Review, event: Event) -> events.Delivery:
        if not isinstance(event, events.Briefed):
            return events.Delivered(message=event.sequence, to="the log")
        name = f"briefs/{review.id}/{_file_stem(event.brief)}.md"
        path = self._services.settings.home / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            images = []
            for number, chart in enumerate(charts_of(self._services, review, event).values(), 1):
                image = path.with_name(f"{path.stem}-chart-{number}.png")
                image.write_bytes(chart.png)
                images.append((image.name, chart.alt_text))
            path.write_text(
                as_markdown(event.brief, images, self._services.templates), encoding="utf-8"
            )
        except OSError as error:
            why = f"{path} cannot be written: {error.strerror}. Check the home folder."
            retry = datetime.now(UTC) + Outbox(review).next_pause
            return events.Undelivered(message=event.sequence, why=why, until=retry)
        return events.Delivered(message=event.sequence, to=name)


def _file_stem(brief: Brief) -> str:
    return "-".join(brief.label.lower().replace(",", "").split())
