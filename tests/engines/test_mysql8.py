from datetime import date, timedelta

import pytest

from impact_review.queries.errors import SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query
from tests.engines.conftest import administer

pytestmark = pytest.mark.timeout(900)

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin")
CIPHER = """SELECT variable_value <> '' FROM performance_schema.session_status
            WHERE variable_name = 'Ssl_cipher'"""


def rows(url, sql, **options):
    return run_query(Source("app", url, options), sql, JUNE, timeout=timedelta(minutes=1)).rows


def test_a_long_recursion_runs_to_its_end(mysql_urls):
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
             SELECT max(i), @@max_execution_time, @@transaction_read_only FROM n"""
    assert rows(mysql_urls[1], sql) == [(2000, 60_000, 1)]


def test_ssl_mode_means_what_it_does_to_mysqls_own_client(mysql_urls):
    url = mysql_urls[1]
    assert rows(f"{url}?ssl-mode=REQUIRED", CIPHER) == [(1,)]
    assert rows(f"{url}?ssl-mode=DISABLED", CIPHER) == [(0,)]
    authority = f"ssl-ca={administer(url, 'SELECT @@datadir')[0][0]}ca.pem"
    assert rows(f"{url}?ssl-mode=VERIFY_CA&{authority}", CIPHER) == [(1,)]
    # The server signed its own certificate, and put no host's name in it.
    for untrusted in ("VERIFY_CA", f"VERIFY_IDENTITY&{authority}"):
        with pytest.raises(SourceUnreachable, match="TLS"):
            rows(f"{url}?ssl-mode={untrusted}", CIPHER)


def test_required_tls_refuses_a_server_without_it(mariadb_url):
    with pytest.raises(SourceUnreachable, match="TLS"):
        rows(f"{mariadb_url}?ssl-mode=REQUIRED", "SELECT 1")


def test_the_default_password_method_works_with_a_password_in_the_options(mysql_urls):
    owner = mysql_urls[0]
    administer(owner, "CREATE USER me IDENTIFIED BY 'pä€'", "GRANT SELECT ON app.* TO me")
    assert rows(owner.replace("root@", "me@"), "SELECT 1", password="pä€") == [(1,)]
