"""The charts that go out with a brief, drawn once for all its destinations."""

from collections import OrderedDict
from dataclasses import dataclass, field

from impact_review.charts.drawing import Chart
from impact_review.ledger.store import Ledger
from impact_review.measurement.compose import Reading
from impact_review.review.agenda.outbox import outboxes
from impact_review.review.events import Briefed
from impact_review.review.state import Review

_MOST_IN_A_MESSAGE = 8
# A chart is about 40 KB.
_MOST_REVIEWS = 500


@dataclass
class Charts:
    # None when charts are turned off.
    ledger: Ledger | None
    # By review, and then by the brief's request id.
    _drawn: OrderedDict[str, dict[str, dict[str, Chart]]] = field(default_factory=OrderedDict)

    def of(
        self, review: Review, briefed: Briefed, most: int | None = _MOST_IN_A_MESSAGE
    ) -> dict[str, Chart]:
        if self.ledger is None:
            return {}
        drawn = self._drawn.setdefault(review.id, {})
        if len(self._drawn) > _MOST_REVIEWS:
            self._drawn.popitem(last=False)
        if briefed.request_id not in drawn:
            reading = Reading.recorded(review, briefed, self.ledger)
            drawn[briefed.request_id] = reading.charts(briefed.brief, slice(most))
        return drawn[briefed.request_id]

    def forget_if_sent(self, review: Review) -> None:
        owed = (each.pending for each in outboxes(review) if not each.abandoned)
        if review.id in self._drawn and not any(owed):
            self._drawn.pop(review.id, None)
