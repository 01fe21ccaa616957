"""With no Slack, a brief goes to a Markdown file, and any other message to the log."""

from datetime import UTC, datetime

from impact_review.delivery.charts import charts_of
from impact_review.delivery.context import Context
from impact_review.review import events
from impact_review.review.agenda.outbox import Outbox
from impact_review.review.brief import Brief
from impact_review.review.events import Event
from impact_review.review.state import Review
from impact_review.templates.documents import as_markdown


def write_brief(context: Context, review: Review, event: Event) -> events.Delivery:
    if not isinstance(event, events.Briefed):
        return events.Delivered(message=event.sequence, to="the log")
    name = f"briefs/{review.id}/{_file_stem(event.brief)}.md"
    path = context.settings.home / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        images = []
        for number, chart in enumerate(charts_of(context, review, event).values(), 1):
            image = path.with_name(f"{path.stem}-chart-{number}.png")
            image.write_bytes(chart.png)
            images.append((image.name, chart.alt_text))
        path.write_text(as_markdown(event.brief, images, context.templates), encoding="utf-8")
    except OSError as error:
        why = f"{path} cannot be written: {error.strerror}. Check the home folder."
        retry = datetime.now(UTC) + Outbox(review).next_pause
        return events.Undelivered(message=event.sequence, why=why, until=retry)
    return events.Delivered(message=event.sequence, to=name)


def _file_stem(brief: Brief) -> str:
    return "-".join(brief.label.lower().replace(",", "").split())
