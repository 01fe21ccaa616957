"""Records the baselines at launch."""

from collections.abc import Iterator, Sequence

from impact_review.measurement.jobs.job import Job
from impact_review.measurement.postponing import late_data
from impact_review.review import events
from impact_review.review.receipts import Receipt


class Freeze(Job):
    def conclude(self, receipts: Sequence[Receipt]) -> Iterator[events.Event]:
        review, reading = self.review, self.reading(receipts)
        assert review.launch
        # A baseline that is still loading would later seem to have been restated.
        loaded = [each.daily for each in reading.evidence if not each.is_late]
        baselines = {it.metric.name: it.baseline for it in loaded if it.baseline is not None}
        yield late_data(review, self.task, reading) or events.BaselineFrozen(
            seal=review.sealed.seal, launch=review.launch, baselines=baselines
        )
