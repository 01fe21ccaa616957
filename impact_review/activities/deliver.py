"""Delivers a review's oldest undelivered message: to Slack, or else to a file."""

from datetime import UTC, datetime

from impact_review.activities.calls import Call, Json, next_step
from impact_review.activities.charts import charts_of
from impact_review.activities.posting import Posting
from impact_review.activities.services import Services, step
from impact_review.review import events
from impact_review.review.brief import Brief
from impact_review.review.events import Event
from impact_review.review.outbox import Outbox
from impact_review.review.state import Review
from impact_review.templates.documents import as_markdown


class Deliver:
    def __init__(self, services: Services) -> None:
        self._services = services

    @step("deliver")
    async def run(self, message: Json) -> Json:
        return await self._services.in_thread(self._deliver, Call(**message))

    def _deliver(self, call: Call) -> Json:
        services = self._services
        review = services.ledger.load(call.review)
        if call.task_in(review, "deliver"):
            event = Outbox(review).pending[0]
            if services.slack:
                review = Posting(services, services.slack, review, event).attempt()
            else:
                review = services.apply(review.id, self._to_a_file(review, event)).review
        return next_step(review, call.epoch)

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
            path.write_text(as_markdown(event.brief, images), encoding="utf-8")
        except OSError as error:
            why = f"{path} cannot be written: {error.strerror}. Check the home folder."
            retry = datetime.now(UTC) + Outbox(review).next_pause
            return events.Undelivered(message=event.sequence, why=why, until=retry)
        return events.Delivered(message=event.sequence, to=name)


def _file_stem(brief: Brief) -> str:
    return "-".join(brief.label.lower().replace(",", "").split())
