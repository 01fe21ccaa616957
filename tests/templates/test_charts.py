from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import combinations

import pytest
from matplotlib.transforms import Bbox
from PIL import Image

from impact_review import load_review
from impact_review.charts.content import ChartContent
from impact_review.charts.drawing import draw_chart
from impact_review.charts.layout import lay_out
from impact_review.charts.lettering import BOLD, PIXELS_A_POINT, SMALL
from impact_review.charts.marks import marks_of
from impact_review.evidence.findings.points import day_points
from impact_review.measurement.preview import read_unpinned, unpinned_brief
from impact_review.review.brief import Arm, Change, LikeForLike
from impact_review.settings import Settings
from tests.support.plans import INVITES, LAUNCH, a_plan, day, write_table
from tests.support.product import write_product

SQL = "SELECT * FROM daily WHERE day >= :start AND day < :end"
DAYS = range(-200, 41)
ARMS = ("day", "numerator", "denominator", "variant")


def invites(numbers=DAYS):
    return [(day(n), (200 if n < 1 else 300) + n * 7 % 20, 1000) for n in numbers]


def read(folder, rows, columns=ARMS[:3], metric=None, on_day=30, **plan):
    write_table(folder / "warehouse.db", "daily", columns, rows)
    plan = a_plan(metrics=[INVITES | {"sql": SQL} | (metric or {})], **plan)
    sources = {"warehouse": f"sqlite:///{folder / 'warehouse.db'}"}
    reading = read_unpinned(plan, on_day, None, sources, Settings())
    (evidence,) = reading.evidence
    return evidence.result, day_points(evidence), unpinned_brief(reading, Settings())


@pytest.fixture(scope="module")
def win(tmp_path_factory):
    return read(tmp_path_factory.mktemp("win"), invites())


def changed(inputs, **fields):
    return inputs[0].model_copy(update=fields), *inputs[1:]


def marks(inputs, name):
    return [each for each in marks_of(ChartContent(*inputs)) if each.name == name]


def values(inputs, name):
    return {x: y for mark in marks(inputs, name) for stroke in mark.strokes for x, y in stroke}


def levels(inputs, name):
    return {mark.label: mark.strokes[0][0][1] for mark in marks(inputs, name)}


def band(inputs):
    return sorted({y for mark in marks(inputs, "band") for _, y in mark.strokes[0]})


def words(inputs):
    return [each.lettering.text for each in lay_out(ChartContent(*inputs)).words]


def alt_text(inputs):
    return ChartContent(*inputs).alt_text


def at(number):
    return day(number).toordinal()


@pytest.fixture
def rise(win):
    """From 21% to 31%, give or take."""
    observed = win[0].observed.model_copy(update={"value": 0.31})
    change = Change(estimate=0.1, low=0.07, high=0.14)
    return changed(win, observed=observed, reference=0.21, change=change)


def test_the_headlines_figures_lie_over_the_observed_days(rise):
    assert min(values(rise, "daily")) == at(-27)
    assert set(values(rise, "launch")) == {LAUNCH.toordinal() - 0.5}
    window = [at(1) - 0.5, at(30) + 0.5]
    for name, value in {"observed": 0.31, "reference": 0.21, "target": 0.25}.items():
        assert values(rise, name) == dict.fromkeys(window, value)
    assert list(values(rise, "band")) == window
    assert band(rise) == pytest.approx([0.31 - 0.14, 0.31 - 0.07])
    legend = {"Observed 31.0%", "Without launch 21.0%", "Its 95% range", "Target 25%"}
    assert {"Launch 5 Mar", "30%", *legend} <= set(words(rise))
    assert (
        "Observed 31.0%. Without launch 21.0%. Target 25%. A band from 17.0% to 24.0% is the 95% "
        'range of "Without launch". "Observed" is above the band.'
    ) in alt_text(rise)


@pytest.mark.parametrize(
    ("step", "moved", "side"),
    [(-90, "down", "below"), (2, "unclear", "inside"), (90, "up", "above")],
)
def test_the_observed_figure_leaves_the_band_only_if_it_clearly_moved(tmp_path, step, moved, side):
    rows = [(day(n), 200 + n * 7 % 20 + (step if n > 0 else 0), 1000) for n in DAYS]
    inputs = read(tmp_path, rows)
    (low, high), (observed,) = band(inputs), levels(inputs, "observed").values()
    assert inputs[0].moved == moved
    assert (observed < low, observed > high) == (moved == "down", moved == "up")
    assert f'"Observed" is {side} the band' in alt_text(inputs)


def test_a_band_holds_no_value_that_cannot_happen(rise):
    assert band(changed(rise, change=Change(estimate=0.1, low=-0.8, high=0.5))) == [0, 1]


def test_a_change_with_no_range_has_no_band(rise):
    inputs = changed(rise, change=Change(estimate=0.1))
    assert not band(inputs)
    assert "band" not in alt_text(inputs)


def test_where_the_mix_changed_the_band_judges_like_for_like(rise):
    change = Change(estimate=0.01, low=-0.02, high=0.04)
    mix = {"dimension": "channel", "segment": "ads", "share_before": 0.1, "share_after": 0.4}
    inputs = changed(
        rise, like_for_like=LikeForLike(mix=0.09, change=change, moved="unclear", **mix)
    )
    expected = {"Like for like 22.0%": 0.22, "Observed 31.0%": 0.31}
    assert levels(inputs, "observed") == pytest.approx(expected)
    assert band(inputs) == pytest.approx([0.18, 0.24])
    assert '"Like for like" is inside the band' in alt_text(inputs)


@pytest.mark.parametrize(
    ("role", "first", "second", "ends", "target"),
    [("goal", "C", "B", [0.15, 0.25], "Target"), ("guardrail", "B", "C", [0.18, 0.22], "Limit")],
)
def test_each_arm_has_a_line_and_the_band_is_the_deciding_arms(
    tmp_path, role, first, second, ends, target
):
    shares = {"A": 20, "B": 21, "C": 30}
    rows = [(day(n), x, 100, variant) for variant, x in shares.items() for n in range(1, 31)]
    control = {"variant": "A", "randomized": True, "share": "33.3%", "treated": ["B", "C"]}
    b, c = Change(estimate=0.01, low=-0.01, high=0.03), Change(estimate=0.1, low=0.05, high=0.15)
    arms = (
        Arm(variant="B", observed=0.21, units=3000, change=b, moved="unclear"),
        Arm(variant="C", observed=0.3, units=3000, change=c, moved="up"),
    )
    inputs = changed(read(tmp_path, rows, ARMS, {"control": control}), arms=arms, role=role)
    assert levels(inputs, "observed") == {"Variant B 21.0%": 0.21, "Variant C 30.0%": 0.3}
    assert set(values(inputs, "daily").values()) == {shares[first] / 100}
    assert set(values(inputs, "arm").values()) == {shares[second] / 100}
    assert band(inputs) == pytest.approx(ends)
    assert levels(inputs, "target") == {f"{target} 25%": 0.25}
    assert f"Daily {first}" in words(inputs)
    assert {"B": "; no clear change.", "C": "; rose."}[first] in alt_text(inputs)
    assert "Not drawn: 2 other variants" in alt_text(changed(inputs, arms=arms * 3))
    # Nobody was in the test before its launch, and those days are not missing.
    assert "Missing" not in words(inputs)


def test_with_no_baseline_the_band_is_the_figures_own_range(tmp_path):
    rows = [(day(n), 5 if n > 0 else 0, 100) for n in DAYS]
    inputs = read(tmp_path, rows, metric={"expect": {"to": "10%"}})
    inputs = changed(inputs, observed_range=(0.04, 0.06))
    assert band(inputs) == [0.04, 0.06]
    assert not marks(inputs, "reference")
    assert 'range of "Observed". "Target" is above the band' in alt_text(inputs)


def test_known_changes_among_its_days_are_marked(win):
    inputs = changed(win, known_changes=(day(-100), day(-9)))
    assert set(values(inputs, "known")) == {at(-9) - 0.5}
    assert "Other known changes: 23 February 2026." in alt_text(inputs)


def test_days_that_do_not_count_leave_the_line_and_are_labelled(tmp_path):
    rows = invites(n for n in DAYS if n not in (10, 12))
    plan = {"ramp_days": 3, "exclude_days": [day(15)]}
    inputs = read(tmp_path, rows, metric={"matures_after": 2}, **plan)
    assert not {at(n) for n in (0, 1, 10, 12, 15, 30)} & set(values(inputs, "daily"))
    assert set(values(inputs, "ramp")) == {at(1), at(2), at(3)}
    assert len(marks(inputs, "missing_blank")[0].strokes) == 2
    uses = ("ramp", "immature", "left_out", "excluded")
    assert len({marks(inputs, use)[0].style.marker for use in uses}) == 4
    assert {"Ramp-up", "Not yet mature", "Left out", "Excluded", "Missing"} <= set(words(inputs))
    assert set(values(inputs, "daily_alone")) == {at(11)}
    assert "2 days missing" in draw_chart(*inputs).alt_text


def test_a_holdout_is_drawn_from_launch(tmp_path):
    rows = [(*row, "new") for row in invites()] + [(day(n), 20, 100, "old") for n in DAYS]
    control = {"variant": "old", "randomized": True, "share": "9%"}
    inputs = read(tmp_path, rows, ARMS, {"control": control})
    assert values(inputs, "control") == {at(n): 0.2 for n in range(1, 31)}
    assert levels(inputs, "reference") == {"Holdout 20.0%": 0.2}


def test_a_comparison_is_drawn_at_the_metrics_own_level(tmp_path):
    rows = [(day(n), 200 if n < 1 else 300, 1000, "new") for n in DAYS]
    rows += [(day(n), 400, 1000, "old") for n in DAYS]
    # A swing that both had long ago, so that the comparison is worth keeping.
    rows = [(when, x // (3 if when < day(-45) else 1), *rest) for when, x, *rest in rows]
    inputs = read(tmp_path, rows, ARMS, {"control": {"variant": "old"}})
    control = values(inputs, "control")
    assert [control[at(-5)], control[at(5)]] == pytest.approx([0.2, 0.2], abs=0.01)


def test_a_pilot_is_named(win):
    assert "Pilot 5 Mar" in words((*win[:2], win[2].model_copy(update={"occasion": "pilot"})))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Save $5 on 10% of $ plans", "Save $5 on 10% of $ plans"),
        (r"$\nonsense$ 招待", r"$\nonsense$ □□"),
        ("招待率", "invites"),
        ("Приглашения\nدعم", "Приглашения دعم"),
    ],
)
def test_titles_are_drawn_as_typed_without_warnings(win, title, shown):
    assert " ".join(words(changed(win, title=title))).endswith(f" {shown}")


def test_letters_stand_on_their_baseline():
    for font in (SMALL, BOLD):
        for text in ("H", "x", "Ex"):
            lettering = font.set(text)
            foot = lettering.top * PIXELS_A_POINT - lettering.ink.getbbox()[3]
            assert foot == pytest.approx(0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("last", "value", "unit", "title"),
    [
        (1, lambda n: 0.0, None, "W" * 300),
        (7, lambda n: -1.5 - n % 3 / 4, "$", "Net margin on every plan " * 60),
        (730, lambda n: 4e9 + n * 1e6, "bytes sent to each customer's own region", "Egress"),
    ],
    ids=["constant", "negative", "two years"],
)
def test_labels_never_overlap_or_clip(win, last, value, unit, title):
    result, points, brief = win
    observed = result.observed.model_copy(update={"end": day(last + 1), "value": value(1)})
    figures = {"observed": observed, "expected": value(2), "reference": value(0)}
    result = result.model_copy(update={"kind": "level", "unit": unit, "title": title} | figures)
    points = [
        points[-1].model_copy(update={"day": day(n), "value": value(n), "control": None})
        for n in range(-6, last + 1)
    ]
    picture = lay_out(ChartContent(result, points, brief))
    boxes = [
        Bbox.from_extents(it.left, it.bottom, it.width, it.top).translated(each.x, each.y)
        for each in picture.words
        for it in [each.lettering]
    ]
    page = Bbox.from_extents(0, 0, picture.width, picture.height)
    assert all(page.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert len({each.lettering.text for each in picture.words}) == len(boxes)
    assert len(draw_chart(result, points, brief).alt_text) < 1000


def test_threads_draw_the_same_opaque_picture(win):
    with ThreadPoolExecutor(3) as pool:
        (chart,) = set(pool.map(lambda _: draw_chart(*win), range(3)))
    image = Image.open(BytesIO(chart.png))
    assert not image.has_transparency_data
    # The board's dark theme hides the paper only if it is pure white.
    commonest = [colour for _, colour in sorted(image.convert("RGB").getcolors(), reverse=True)]
    assert commonest[0] == (255, 255, 255)
    assert {(0, 0, 0), (0x00, 0x72, 0xB2), (0xD0, 0xE9, 0xF8)} <= set(commonest[:8])


def test_nothing_of_one_chart_shows_in_the_next(win, tmp_path):
    first = draw_chart(*win)
    assert draw_chart(*read(tmp_path, invites(), on_day=7)) != first
    assert draw_chart(*win) == first


def test_no_values_give_no_chart(tmp_path):
    assert draw_chart(*read(tmp_path, [])) is None


def test_adoption_is_a_running_line_that_starts_afresh_and_ends_in_its_figure(tmp_path):
    settings = Settings(**write_product(tmp_path, LAUNCH))
    (tmp_path / "a.yaml").write_text(
        f"title: T\nhypothesis: H\nowner: product@example.com\nlaunch: {LAUNCH}\nmetrics:\n"
        "- {name: new, measure: {adoption: events.exported, among: events}, expect: {to: 9%}}\n"
        "- {name: old, measure: {adoption: events.created, among: events}, expect: {to: 9%}}\n"
    )
    reading = read_unpinned(load_review("a.yaml", settings=settings), 16, None, None, settings)
    brief = unpinned_brief(reading, settings)
    new, old = ((each.result, day_points(each), brief) for each in reading.evidence)
    assert ("Share so far" in words(new), "Each day" in words(new)) == (True, False)
    assert values(new, "observed") == pytest.approx({at(14) + 0.5: 0.3, at(16) + 0.5: 0.3})
    assert (values(new, "earlier"), min(values(new, "daily"))) == ({}, at(1))
    assert (max(values(old, "earlier")), min(values(old, "daily"))) == (at(0), at(1))
