import traceback

import pytest
from sqlalchemy.exc import NoSuchModuleError, OperationalError

from impact_review.database_urls import connection_fault, parse_url, scrub
from impact_review.errors import ImpactReviewError


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_postgres_urls_use_psycopg(scheme):
    url = parse_url(f"{scheme}://me@corp:p%40ss:word@db:5433/app", "the ledger")
    assert url.drivername == "postgresql+psycopg"
    assert (url.username, url.password, url.host, url.port) == ("me@corp", "p@ss:word", "db", 5433)


def test_a_file_name_may_hold_at_signs():
    assert parse_url("sqlite:///C:/a@b@c.db", "the ledger").database == "C:/a@b@c.db"


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgresql://me:hunter@two:x@db/app", "%40"),
        ("postgresql://me:hunter@two/x@db/app", "%40"),
        ("postgresql://me:hunter@two?x=y@db/app", "%40"),
        ("postgresql://me:hunter/app", "cannot be read"),
        ("db/app?access_token=hunter", "cannot be read"),
    ],
)
def test_a_bad_url_is_refused_without_quoting_it(url, advice):
    with pytest.raises(ImpactReviewError, match=f"the ledger.*{advice}") as raised:
        parse_url(url, "the ledger")
    assert "hunter" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("error", "phrase"),
    [
        (OSError("failed to resolve host 'hunter'"), "the host is unknown"),
        (OperationalError("", (), OSError("hunter: timeout expired")), "timed out"),
        (ModuleNotFoundError("No module named 'psycopg'"), 'pip install "psycopg[binary]"'),
        (NoSuchModuleError("Can't load plugin: hunter"), "the driver is missing"),
        (FileNotFoundError("hunter"), "the file is missing"),
        (OperationalError("", (), KeyError("hunter")), "KeyError"),
    ],
)
def test_a_connection_fault_is_a_fixed_phrase(error, phrase):
    assert phrase in connection_fault(error)
    assert "hunter" not in connection_fault(error)


def test_scrub_removes_secrets_however_they_are_spelled():
    url = parse_url("postgres://me:p%40ss@db/app?token=a%2Fb&token=c9&sslmode=require", "it")
    assert scrub("p@ss p%40ss a/b a%2Fb c9 is required", url) == "*** *** *** *** *** is required"
