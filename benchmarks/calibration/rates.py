"""How often a test reports a change, with and without one."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean

from benchmarks.calibration.launches import Reading, fake_launches, lifted
from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Arms
from impact_review.evidence.rows.series import Series
from impact_review.review.calendar import Windows
from impact_review.review.metric import Design

# "up", "down" or "unclear"; None where no range can be given, which is neither right nor wrong.
Test = Callable[[Arms, Windows], str | None]
BySeries = dict[str, float]


def product_test(method: Method) -> Test:
    def test(arms: Arms, windows: Windows) -> str | None:
        design: Design = "before_after" if arms.control is None else "comparison"
        change = method.estimate(arms, design, windows).change
        return None if change is None or change.low is None else moved(change)

    return test


class Trials:
    """The same launch dates for every test that is measured."""

    def __init__(self, folder: Mapping[str, Series], launches: int, seed: int) -> None:
        self._folder, self._launches, self._seed = folder, launches, seed

    def false_alarms(self, test: Test, reading: Reading) -> BySeries:
        return self._share_of({"up", "down"}, test, reading)

    def power(self, test: Test, reading: Reading) -> BySeries:
        def after_a_lift(arms: Arms, windows: Windows) -> str | None:
            return test(Arms(lifted(arms.treated, windows.live), None), windows)

        return self._share_of({"up"}, after_a_lift, reading)

    def _share_of(self, wanted: set[str], test: Test, reading: Reading) -> BySeries:
        rates = {}
        for name, whole in self._folder.items():
            launches = fake_launches(whole, reading, self._launches, self._seed)
            answers = [test(Arms(series, None), windows) for series, windows in launches]
            if given := [answer in wanted for answer in answers if answer is not None]:
                rates[name] = fmean(given)
        return rates


def percent(rates: Iterable[float]) -> str:
    known = list(rates)
    return f"{fmean(known):.1%}" if known else "n/a"
