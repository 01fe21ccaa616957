"""Whatever a team could import, write, type or link to under a release, it still can."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.library import write_library
from tests.support.plans import OWNER, write_warehouse
from tests.upgrades.from_release.programs import ROOT, SECOND, keys_in, recorded_home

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
FILTERS = "alerting week met met_unconfirmed missed_unconfirmed missed no_data timed compared"
FORMS = "launch enter early_read note decide keep iterate reconsider snooze extend reassign"
ROUTES_SINCE_THE_SECOND = [
    *(f"/?show={name}&counted=1" for name in FILTERS.split()),
    f"/?person={OWNER}&tag=pricing",
    "/report",
    "/report?from=2026-01-01&to=2026-12-31&tag=pricing",
    "/report?format=csv",
    "/new",
    "/reviews/with-a-figure-entered/review.yaml",
    *(f"/reviews/with-a-figure-entered/{name}" for name in FORMS.split()),
]
# Those that need no worker. test_running.py has `list`, `show` and `brief`.
COMMANDS_WITH_JSON = [
    ("recall", "roles"),
    ("next", "mailed-and-decided"),
    ("verify", "mailed-and-open"),
    ("export", "decisions"),
    ("metrics", "--check"),
    ("check", "from-the-library.yaml"),
    ("init", "search"),
]


def surface_of(program):
    return json.loads(program.python(Path(__file__).with_name("surface.py")))


@pytest.fixture(scope="module")
def todays_surface(today):
    return surface_of(today)


@pytest.fixture(scope="module")
def surfaces(release, todays_surface):
    return surface_of(release), todays_surface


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
        *(
            pytest.param(name, marks=pytest.mark.since(SECOND))
            for name in (
                "python/Reviews/enter/before",
                "python/Started/related",
                "file/metrics/launched_in",
                "library/guardrail/any_day",
                "command/report/--from",
                "mcp/list/takes/decider",
                "mcp/show/gives/review/headline",
            )
        ),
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
    home = recorded_home("0002-closed-and-remembered", tmp_path / "home")
    with release.at(tmp_path, home=home).board() as board:
        chart = re.search(r"/reviews/\S+\.png", board.get("/reviews/followed-up").text)[0]
        statuses = ROUTES | {chart: 200}
        then = answers(board, statuses)
    assert {path: status for path, (status, _) in then.items()} == statuses
    with today.at(tmp_path, home=home).board() as board:
        assert answers(board, statuses) == then


def a_team_of(program, ledger, folder):
    """Each program gets its own copy, as either may write to it."""
    home, source = recorded_home(ledger, folder / "home"), write_warehouse(folder / "warehouse.db")
    write_library(folder / "metrics")
    shutil.copy(ROOT / "tests/upgrades/review_files/from-the-library.yaml", folder)
    return program.at(folder, home=home, sources__warehouse=source)


@pytest.mark.since(SECOND)
def test_the_report_and_the_forms_answer_as_they_did(release, today, tmp_path):
    def ask(program, name):
        team = a_team_of(program, "0003-with-buttons", tmp_path / name)
        with team.board_with_forms(OWNER) as board:
            columns = board.get("/report?format=csv").text.splitlines()[0].split(",")
            return answers(board, ROUTES_SINCE_THE_SECOND), set(columns)

    (then, columns_then), (now, columns_now) = ask(release, "then"), ask(today, "now")
    assert {status for status, _ in then.values()} == {200}
    assert now == then
    assert columns_now >= columns_then


@pytest.mark.since(SECOND)
@pytest.mark.parametrize("command", COMMANDS_WITH_JSON, ids=lambda command: command[0])
def test_a_commands_json_has_every_key_that_it_had(release, today, command, tmp_path):
    then = a_team_of(release, "0003-mailed", tmp_path / "then").json(*command)
    now = a_team_of(today, "0003-mailed", tmp_path / "now").json(*command)
    assert then
    assert sorted(keys_in(then) - keys_in(now)) == []
