"""What a destination needs from the worker that it runs in."""

from typing import Protocol

from impact_review.delivery.charts import Charts
from impact_review.ledger.store import Applied, Ledger
from impact_review.review.events import Event
from impact_review.settings import Settings
from impact_review.templates.engine import Templates


class Context(Protocol):
    settings: Settings
    templates: Templates

    @property
    def ledger(self) -> Ledger: ...

    @property
    def charts(self) -> Charts: ...

    def apply(self, review_id: str, event: Event) -> Applied: ...
