import math
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import combinations

import pytest
from PIL import Image

from impact_review.charts.content import ChartContent
from impact_review.charts.drawing import draw_chart
from impact_review.charts.layout import lay_out
from impact_review.evidence.findings.points import day_points
from impact_review.measurement.preview import read_unpinned, unpinned_brief
from impact_review.settings import Settings
from tests.support.plans import INVITES, LAUNCH, a_plan, day, write_table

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


def drawn(*inputs):
    return lay_out(ChartContent(*inputs))


def mark(figure, name):
    return next(iter(figure.findobj(lambda artist: artist.get_gid() == name)), None)


def values(figure, name):
    return {x: y for x, y in mark(figure, name).get_xydata() if not math.isnan(y)}


def words(figure):
    return {text.get_text() for text in figure.texts}


def at(number):
    return day(number).toordinal()


def test_it_shows_the_baseline_launch_target_and_observed_figure(win):
    result, figure = win[0], drawn(*win)
    assert min(values(figure, "daily")) == result.baseline.start.toordinal()
    assert mark(figure, "launch").get_xdata()[0] == LAUNCH.toordinal() - 0.5
    assert mark(figure, "target").get_ydata()[0] == 0.25
    window = [at(1) - 0.5, at(30) + 0.5]
    assert values(figure, "observed") == dict.fromkeys(window, result.observed.value)
    band = mark(figure, "usual")
    assert 0.2 < band.get_y() < band.get_y() + band.get_height() < 0.219
    assert {"Launch 5 Mar", "Target 25%", "Usual range", "30%"} <= words(figure)


def test_days_that_do_not_count_leave_the_line_and_are_labelled(tmp_path):
    rows = invites(n for n in DAYS if n not in (10, 12))
    plan = {"ramp_days": 3, "exclude_days": [day(15)]}
    inputs = read(tmp_path, rows, metric={"matures_after": 2}, **plan)
    figure = drawn(*inputs)
    assert not {at(n) for n in (0, 1, 10, 12, 15, 30)} & set(values(figure, "daily"))
    assert set(values(figure, "ramp")) == {at(1), at(2), at(3)}
    assert len(mark(figure, "missing_blank").get_paths()) == 2
    uses = ("ramp", "immature", "left_out", "excluded")
    assert len({mark(figure, use).get_marker() for use in uses}) == 4
    assert {"Ramp-up", "Not yet mature", "Left out", "Excluded", "Missing"} <= words(figure)
    line = mark(figure, "daily")
    assert line.get_markevery()[list(line.get_xdata()).index(at(11))]
    assert "2 days missing" in draw_chart(*inputs).alt_text


def test_a_holdout_is_drawn_from_launch(tmp_path):
    rows = [(*row, "new") for row in invites()] + [(day(n), 20, 100, "old") for n in DAYS]
    control = {"variant": "old", "randomized": True, "share": "9%"}
    figure = drawn(*read(tmp_path, rows, ARMS, {"control": control}))
    assert values(figure, "control") == {at(n): 0.2 for n in range(1, 31)}
    assert "Holdout" in words(figure)


def test_a_comparison_is_rescaled_to_the_baseline(tmp_path):
    rows = [(*row, "new") for row in invites()] + [(day(n), 400, 1000, "old") for n in DAYS]
    # A swing that both had long ago, so that the comparison is worth keeping.
    rows = [(when, x // (3 if when < day(-45) else 1), *rest) for when, x, *rest in rows]
    inputs = read(tmp_path, rows, ARMS, {"control": {"variant": "old"}})
    figure = drawn(*inputs)
    assert values(figure, "control")[at(5)] == pytest.approx(inputs[0].baseline.value)
    assert "Comparison, rescaled" in words(figure)


def test_a_pilot_with_a_short_baseline(win):
    result, points, brief = win
    recent = [point for point in points if point.day > day(-5)]
    figure = drawn(result, recent, brief.model_copy(update={"occasion": "pilot"}))
    assert "Pilot 5 Mar" in words(figure)
    assert mark(figure, "usual") is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Save $5 on 10% of $ plans", "Save $5 on 10% of $ plans"),
        (r"$\nonsense$ 招待", r"$\nonsense$ □□"),
        ("招待率", "invites"),
    ],
)
def test_titles_are_drawn_as_typed_without_warnings(win, title, shown):
    figure = drawn(win[0].model_copy(update={"title": title}), *win[1:])
    figure.canvas.draw()
    assert mark(figure, "title").get_text() == shown
    assert not mark(figure, "title").get_parse_math()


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
    changes = {"kind": "level", "unit": unit, "title": title, "expected": value(2)}
    result = result.model_copy(update=changes | {"observed": observed})
    points = [
        points[-1].model_copy(update={"day": day(n), "value": value(n)})
        for n in range(-6, last + 1)
    ]
    figure = drawn(result, points, brief)
    figure.canvas.draw()
    boxes = [text.get_window_extent() for text in figure.texts]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert len(words(figure)) == len(boxes)
    assert len(ChartContent(result, points, brief).alt_text) < 1000


def test_threads_draw_the_same_opaque_picture(win):
    with ThreadPoolExecutor(3) as pool:
        (chart,) = set(pool.map(lambda _: draw_chart(*win), range(3)))
    assert Image.open(BytesIO(chart.png)).mode == "RGB"
    assert f"Observed: {win[0].observed.value:.1%}. Expected: 25%." in chart.alt_text


def test_nothing_of_one_chart_shows_in_the_next(win, tmp_path):
    first = draw_chart(*win)
    assert draw_chart(*read(tmp_path, invites(), on_day=7)) != first
    assert draw_chart(*win) == first


def test_no_values_give_no_chart(tmp_path):
    assert draw_chart(*read(tmp_path, [])) is None
