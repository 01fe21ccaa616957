"""With no Slack, a brief goes to a Markdown file, and any other message to the log."""

from impact_review.delivery.destination import DeliveryFault, Destination
from impact_review.errors import ImpactReviewError
from impact_review.review import events
from impact_review.review.brief import Brief
from impact_review.templates.documents import as_markdown
from impact_review.text_files import write_whole


class Files(Destination):
    def send(self) -> events.Delivered:
        event, context = self.event, self.context
        if not isinstance(event, events.Briefed):
            return events.Delivered(message=event.sequence, to="the log")
        name = f"briefs/{self.review.id}/{_file_stem(event.brief)}.md"
        path, images = context.settings.home / name, []
        try:
            charts = context.charts.of(self.review, event, most=None)
            for number, chart in enumerate(charts.values(), 1):
                image = path.with_name(f"{path.stem}-chart-{number}.png")
                write_whole(image, chart.png)
                images.append((image.name, chart.alt_text))
            write_whole(path, as_markdown(event.brief, images, context.templates).encode())
        except ImpactReviewError as error:
            raise DeliveryFault(str(error), code="unwritable", kind="passing") from None
        return events.Delivered(message=event.sequence, to=name)


def _file_stem(brief: Brief) -> str:
    return "-".join(brief.label.lower().replace(",", "").split())
