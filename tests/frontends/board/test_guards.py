import pytest

from impact_review import Settings
from impact_review.errors import ImpactReviewError
from impact_review.frontends.board.app import listen
from impact_review.frontends.board.guard import Guard
from tests.support.board import served
from tests.support.cli import run


def test_an_empty_board_invents_nothing_and_creates_nothing(tmp_path):
    with served(Settings()) as board:
        assert "Nothing is open" in board.get("/").text
        assert "<b>" not in board.get("/totals").raise_for_status().text
        assert board.get("/?q=anything").status_code == 200
        assert board.get("/reviews/any").status_code == 404
        assert board.post("/").status_code == 405
        assert {board.get(f"/?{bad}").status_code for bad in ("page=0", "show=x")} == {400}
        assert "default-src 'none'" in board.get("/nowhere").headers["content-security-policy"]
    assert list(tmp_path.iterdir()) == []


def test_only_known_host_names_are_answered():
    expected = {
        "localhost:1": 200,
        "[::1]": 200,
        "Board.test": 200,
        "localhost.test": 400,
        "[": 400,
    }
    with served(Settings(board_url="https://board.test/impact")) as board:
        assert {h: board.get("/", headers={"Host": h}).status_code for h in expected} == expected


def test_a_token_is_asked_for_everywhere():
    with served(Settings(board_token="sésame:1")) as board:
        assert board.get("/style.css").status_code == 401
        assert board.get("/", auth=("me", "sésame")).status_code == 401
        assert board.get("/", headers={"Authorization": "Basic ?a"}).status_code == 401
        assert board.get("/", auth=("me", "sésame:1")).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "board.test"])
def test_another_address_needs_a_token_or_a_proxy(host):
    with pytest.raises(ImpactReviewError, match="IMPACT_REVIEW_BOARD_TOKEN"):
        Guard.at(host, Settings(board_token=""))
    assert Guard.at(host, Settings(board_token="word")).token == b"word"
    assert Guard.at(host, Settings(board_behind_proxy=True)).token is None


def test_a_taken_port_is_explained():
    with listen("127.0.0.1", 0) as taken:
        result = run("board", "--port", taken.getsockname()[1])
    assert result.status == 1
    assert "is taken. Stop what uses it" in result.err


def test_an_unusable_ledger_stops_the_start_or_explains_itself(tmp_path):
    with served(Settings()) as board:
        (tmp_path / ".impact-review").mkdir()
        (tmp_path / ".impact-review/ledger.db").write_text("Not a database. " * 20)
        assert board.get("/").status_code == 503
    result = run("board", "--port", 0)
    assert result.status == 1
    assert result.err.startswith("The ledger")


def test_a_team_can_replace_the_layout_alone(tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html/layout.html.j2").write_text("Ours {% block main %}{% endblock %}")
    with served(Settings(templates=tmp_path)) as board:
        page = board.get("/?q=<i>").text
    assert page.startswith("Ours")
    assert "<i>" not in page
