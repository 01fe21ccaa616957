"""A form's answer to "could this be confirmed?", with only the advice that the form can follow."""

from collections.abc import Iterator, Sequence

from impact_review.bounded import bounded
from impact_review.evidence.rows.daily import Daily
from impact_review.frontends.new_review.questions import DIRECTIONS, LAST_DAY
from impact_review.measurement.advice import Outlook, advise
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import MistakesError
from impact_review.review.wording.figures import describe_target
from impact_review.review.wording.view import Section


class Outlooks:
    def __init__(self, plan: Plan, histories: Sequence[Daily], method: str) -> None:
        self._plan, self._method = plan, method
        self._by_name = {each.metric.name: Outlook(each, method) for each in histories}

    def require_possible_targets(self) -> None:
        for outlook in self._by_name.values():
            if why := outlook.out_of_reach():
                raise MistakesError({"amount": f"{outlook.history.metric.label}: {why}"})

    def answer(self, other_designs: Sequence[str] = ()) -> list[Section]:
        """`other_designs` are the sentences that offer those which this form has."""
        lines = bounded(lambda: self._answer(other_designs), _unanalysed)
        return [Section("Could this be confirmed?", lines), *self._falls()]

    def details(self) -> list[Section]:
        return [
            Section(f"{each.label}: {describe_target(each)}", self._details_of(each))
            for each in self._plan.metrics
        ]

    def _answer(self, other_designs: Sequence[str]) -> list[str]:
        metric = self._plan.primary
        if (outlook := self._by_name.get(metric.name)) is None:
            why = "A person types its figure" if metric.manual else "Its data is out of reach here"
            return [f"That cannot be said. {why}, so there is no history to judge by."]
        if outlook.smallest is None:
            has_own_units = metric.is_running or metric.design == "holdout"
            return [f"{'That depends' if has_own_units else 'Probably not'}. {outlook.sight()[0]}"]
        if not (too_small := outlook.too_small()):
            return [f"Yes. {outlook.large_enough() or outlook.sight()[0]}"]
        lines = [f"Probably not. {too_small}"]
        if day := outlook.later_day:
            lines.append(f'Day {day} could see it. Give that under "{LAST_DAY.fold}".')
        size = outlook.scale.size(outlook.smallest)
        wider = "Only if you believe it, aim for" if metric.expect else "If you can, allow"
        return [*lines, *other_designs, f"{wider} a change of {size} or more."]

    def _falls(self) -> Iterator[Section]:
        """A level that is under today's is often a rise that was put in the wrong words."""
        for outlook in self._by_name.values():
            metric, now = outlook.history.metric, outlook.history.baseline
            if metric.expect and metric.expect.to is not None and now and metric.expect.to < now:
                level, aim = (outlook.scale.level(each) for each in (now, metric.expect.to))
                said = (
                    f"{metric.label} is {level} now, so reaching {aim} is a fall. If it should "
                    f'go up, choose "{DIRECTIONS["rise"]}" or give a higher level.'
                )
                yield Section("Do you mean a fall?", [said])

    def _details_of(self, metric: Metric) -> list[str]:
        readable = advise(self._plan, metric, None, self._method).advice
        if (outlook := self._by_name.get(metric.name)) is None:
            return list(readable)

        def lines() -> list[str]:
            too_small = "" if metric is self._plan.primary else outlook.too_small()
            return [*filter(None, (outlook.baseline(), *readable, *outlook.sight(), too_small))]

        return bounded(lines, _unanalysed)


def _unanalysed(cause: str) -> list[str]:
    return [f"Its history could not be analysed. {cause}"]
