import os

import pytest
from sqlalchemy import make_url

from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.temporal.process import free_port
from tests.engines.programs import listens, running
from tests.support.ledgers import close


@pytest.fixture
def pooled_url(postgres_url, tmp_path):
    """Every client shares one connection to the server, a transaction at a time."""
    url, port = make_url(postgres_url), free_port()
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={url.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    # It refuses to run as root.
    command = ["pgbouncer", *["--user=postgres"] * (os.geteuid() == 0), "pgbouncer.ini"]
    with running(command, tmp_path / "log", lambda: listens(port)):
        yield url.set(port=port).render_as_string()


def test_two_workers_share_a_ledger_in_transaction_mode(pooled_url):
    ledgers = Ledger(pooled_url), Ledger(pooled_url)
    # psycopg would prepare a statement on its sixth use, under a name that the other also picks.
    for number in range(16):
        close(ledgers[number % 2], f"review-{number}")
    assert all(ledgers[0].load(f"review-{number}").all(events.Decided) for number in range(16))
