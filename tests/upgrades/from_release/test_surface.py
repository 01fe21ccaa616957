"""Whatever a team could import, write, type or link to under the release, it still can."""

import json
import re
from pathlib import Path

import pytest

from tests.upgrades.from_release.programs import recorded_home

SHELVES = "waiting due decided keep iterate reconsider superseded cancelled debriefs"
ROUTES = {
    "/": 200,
    "/?q=roles": 200,
    "/?show=keep&page=2": 200,
    **{f"/?show={shelf}": 200 for shelf in SHELVES.split()},
    "/totals": 200,
    "/style.css": 200,
    "/favicon.ico": 204,
    "/reviews/followed-up": 200,
    "/reviews/never-started": 404,
}


@pytest.fixture(scope="module")
def surfaces(release, today):
    script = Path(__file__).with_name("surface.py")
    return [json.loads(program.python(script)) for program in (release, today)]


@pytest.mark.parametrize(
    "name",
    [
        "python/preview/day",
        "python/Reviews/decide/consulted",
        "python/ImpactReviewPlugin/__init__/settings",
        "python/Brief/metrics/change/low",
        "python/Settings/query_timeout",
        "file/metrics/expect/from",
        "command/--version",
        "command/decide/argument 2",
        "command/start/--rehearse",
    ],
)
def test_the_releases_surface_is_read_to_its_leaves(surfaces, name):
    assert name in surfaces[0]


def test_nothing_is_gone(surfaces):
    then, now = surfaces
    assert sorted(then.keys() - now.keys()) == []


def holds(name, fact, then, now):
    # Its only argument. One file gives the output and the exit status that it always did.
    if (name, fact) == ("command/start/argument 1", "repeats"):
        return now
    if fact == "choices":
        return set(then) <= set(now or ())
    # What may newly be required has a test of its own, and anything may become optional.
    return fact == "required" or now == then


def test_no_kind_position_default_or_choice_has_changed(surfaces):
    then, now = surfaces
    assert [
        f"{name}: its {fact} was {value} and is {now[name].get(fact)}"
        for name in sorted(then.keys() & now.keys())
        for fact, value in then[name].items()
        if not holds(name, fact, value, now[name].get(fact))
    ] == []


def test_nothing_is_newly_required(surfaces):
    then, now = surfaces
    required = {name for name, facts in now.items() if facts.get("required")}
    newly = {name for name in required if not then.get(name, {}).get("required")}
    # Something that is itself new, such as a command, may require what it likes.
    assert sorted(name for name in newly if name.rpartition("/")[0] in then) == []


def answers(board, paths):
    responses = {path: board.get(path) for path in paths}
    return {
        path: (each.status_code, each.headers.get("content-type", "").partition(";")[0])
        for path, each in responses.items()
    }


def test_every_route_of_the_board_answers_as_it_did(release, today, tmp_path):
    home = recorded_home("closed-and-remembered", tmp_path / "home")
    with release.at(tmp_path, home=home).board() as board:
        chart = re.search(r"/reviews/\S+\.png", board.get("/reviews/followed-up").text)[0]
        statuses = ROUTES | {chart: 200}
        then = answers(board, statuses)
    assert {path: status for path, (status, _) in then.items()} == statuses
    with today.at(tmp_path, home=home).board() as board:
        assert answers(board, statuses) == then
