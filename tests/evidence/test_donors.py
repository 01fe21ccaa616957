"""Segments that did not get the launch, weighted into what would have happened."""

import numpy as np
import pytest
from scipy.optimize import nnls

from impact_review import ImpactReviewError
from impact_review.review.metric import Metric
from impact_review.templates.documents import as_markdown
from impact_review.text.fields import validated
from tests.support.plans import day
from tests.support.reading import caveats, read

DAYS = np.arange(-199, 31)
IN_DE = {"launched_in": ["de"], "expect": {"rise": "5%"}}


def panel(seed=1, lift=0.1, shared=0.04, since=1):
    """Four countries that follow one wandering level, and Germany's true level without a launch."""
    chance = np.random.default_rng(seed)
    level = np.exp(chance.normal(0, shared, len(DAYS)).cumsum())
    sizes = {"DE": 10_000, "AT": 3000, "FR": 20_000, "NL": 8000}
    values = {
        name: size * level * chance.normal(1, 0.01, len(DAYS)) for name, size in sizes.items()
    }
    without = values["DE"].copy()
    values["DE"] *= 1 + lift * (since <= DAYS)
    return values, without


def rows_of(values, kind="count"):
    def cells(x):
        return {"share": (x, 200_000), "mean": (x * 9, 90, x * x)}.get(kind, (x,))

    return [
        (day(int(n)), *cells(round(x)), name)
        for name, series in values.items()
        for n, x in zip(DAYS, series, strict=True)
        if np.isfinite(x)
    ]


def result_of(values, kind="count", metric=IN_DE, on=30, **plan):
    return read(kind, rows_of(values, kind), metric, extra=["segment"], on=on, **plan).metrics[0]


@pytest.mark.parametrize("kind", ["count", "level", "share", "mean"])
@pytest.mark.parametrize(("ramp", "matures"), [(0, 0), (7, 6)])
def test_the_reference_is_what_would_have_happened(kind, ramp, matures):
    values, without = panel()
    rise = {"rise": "5% relative"}
    metric = IN_DE | {"expect": rise, "matures_after": matures}
    result = result_of(values, kind, metric, ramp_days=ramp)
    truth = without[(ramp < DAYS) & (30 - matures >= DAYS)].mean()
    per_unit = {"share": 1 / 200_000, "mean": 0.1}.get(kind, 1)
    assert result.reference == pytest.approx(truth * per_unit, rel=0.01)
    assert (result.design, result.moved) == ("synthetic_control", "up")
    assert {each.segment for each in result.donors} == {"AT", "FR", "NL"}


def test_the_weights_are_those_of_the_stated_problem_and_ignore_days_after_launch():
    values, _ = panel()
    table = np.round(np.array(list(values.values())))[:, 18:200]
    usual = np.array([table[:, t - 28 : t : 7].mean(axis=1) for t in range(28, 182)])
    shifts = np.log((table[:, 28:].T + 0.5) / (usual + 0.5))
    own, scale = shifts[:, 0], np.linalg.norm(shifts[:, 0])
    stacked = np.vstack([shifts[:, 1:], 0.1**0.5 * scale * np.eye(3), scale * np.ones(3)])
    weights = nnls(stacked, np.r_[own, 0, 0, 0, scale])[0]
    values["FR"][DAYS > 0] *= 3
    found = {each.segment: each.weight for each in result_of(values).donors}
    assert found == pytest.approx(dict(zip(["AT", "FR", "NL"], weights, strict=True)))


@pytest.mark.slow
def test_with_no_effect_the_range_rarely_excludes_zero():
    moves = [result_of(panel(seed, lift=0)[0], on=7).moved for seed in range(60)]
    assert moves.count("unclear") >= 54


def test_donors_that_do_not_help_are_set_aside():
    values, _ = panel()
    values |= {name: panel(seed)[0][name] for seed, name in enumerate(["AT", "FR", "NL"], 2)}
    alone = result_of({"DE": values["DE"]}, metric={"expect": {"rise": "5%"}})
    result = result_of(values)
    assert (result.design, result.donors, result.change) == ("before_after", (), alone.change)
    rows = rows_of({name: values[name] for name in ("DE", "FR")})
    brief = read("count", rows, {"control": {"variant": "FR"}}, extra=["variant"], on=30)
    assert (brief.metrics[0].design, brief.metrics[0].change) == ("before_after", alone.change)
    assert "did not track it" in as_markdown(brief)


def test_after_a_fall_back_a_move_that_everyone_made_is_not_a_sure_win():
    values = {name: it * (1 + 0.5 * (DAYS > 0)) for name, it in panel(lift=0, shared=0)[0].items()}
    brief = read("count", rows_of(values), IN_DE, extra=["segment"])
    assert (brief.metrics[0].design, brief.metrics[0].verdict) == (
        "before_after",
        "met_unconfirmed",
    )
    assert "the other segments rose too" in caveats(brief)["shared_move"]


def test_a_short_history_compares_with_the_sum_of_the_others():
    values, without = panel()
    result = result_of(values, history_days=70)
    assert result.design == "comparison"
    assert result.reference == pytest.approx(without[DAYS > 0].mean(), rel=0.01)


@pytest.mark.parametrize("filler", [0, np.nan])
def test_a_donor_that_is_late_or_patchy_does_not_make_a_success(filler):
    values, without = panel(lift=0)
    values["FR"][DAYS > 26] = filler
    values["AT"][::10] = np.nan
    result = result_of(values)
    assert result.reference == pytest.approx(without[DAYS > 0].mean(), rel=0.02)
    assert {each.segment for each in result.donors} == {"FR", "NL"}


def test_several_segments_are_summed_and_a_total_is_no_donor():
    values, _ = panel()
    everything = values | {"all": sum(values.values())}
    assert result_of(everything).doubts[0].code == "total_in_segments"
    result = result_of(everything, metric=IN_DE | {"launched_in": "DE, AT", "total_segment": "all"})
    assert result.observed.value == pytest.approx(
        (values["DE"] + values["AT"])[DAYS > 0].mean(), abs=1
    )
    assert {each.segment for each in result.donors} == {"FR", "NL"}


def test_a_metric_has_one_kind_of_comparison():
    with pytest.raises(ImpactReviewError, match="both launched_in and control"):
        validated(Metric, name="it", kind="count", sql="x", control={"variant": "a"}, **IN_DE)
