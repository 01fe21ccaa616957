"""Reading needs no write access. Root ignores files' modes, so another process does the reading."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest
import sqlalchemy as sa

from impact_review.errors import LedgerError
from impact_review.ledger.database import VERSION_TABLE, Database
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.settings import Settings
from tests.support.board import served
from tests.support.cli import run
from tests.support.plans import OWNER, a_plan, pinning

ROOT = Path(__file__).parents[2]
PRELUDE = """
import json, sys
from impact_review.errors import LedgerError
from impact_review.ledger.listing import list_reviews
from impact_review.ledger.database import Database
"""
READ_EVERYTHING = """
from tests.ledger.test_read_only import read_everything
read_everything(sys.argv[1])
print("read")
"""
LIST = """
for url in sys.argv[1:]:
    try:
        print(json.dumps(sorted(each["id"] for each in list_reviews(Database(url)))))
    except LedgerError as error:
        print(json.dumps(str(error)))
"""


@contextmanager
def reader(script, *arguments):
    command = [sys.executable, "-uc", PRELUDE + script, *arguments]
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes) as process:
        yield process
    assert process.returncode == 0


def written(folder):
    ledger = Ledger(f"sqlite:///{folder}/ledger.db")
    ledger.apply("first", pinning(a_plan(id="first")))
    return ledger


def protect(folder, files=0o444, itself=0o555):
    for file in folder.iterdir():
        file.chmod(files)
    folder.chmod(itself)
    return f"sqlite:///{folder}/ledger.db"


def make_older(database):
    with database.writing("test") as connection:
        connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '0003'"))
        connection.execute(sa.text("DROP TABLE impact_review_rows"))


def read_everything(review_id):
    for command in (
        ["list"],
        ["show", review_id],
        ["brief", review_id, "--format", "csv"],
        ["verify"],
        ["recall", "checklist"],
        ["report"],
        ["next", review_id],
        ["export", "exported"],
    ):
        result = run(*command)
        assert (result.status, result.err) == (0, ""), command
    with served(Settings()) as board:
        assert review_id in board.get("/").text
        assert board.get(f"/reviews/{review_id}").status_code == 200
    with pytest.raises(LedgerError, match="The ledger is read-only here"):
        Ledger(Settings().ledger_url).apply(review_id, events.Noted(by=OWNER, text="Late."))


async def decided(driver):
    await driver.start(checkpoints=[7])
    await driver.until_asked()
    await driver.reviews.decide(driver.id, "iterate", "Explain roles.")
    await driver.settle()


async def test_every_reading_command_and_the_board_on_a_read_only_folder(
    driver, tmp_path, monkeypatch
):
    await decided(driver)
    (home := tmp_path / "backup").mkdir()
    with driver.ledger.database.reading() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(sa.make_url(driver.settings.ledger_url).database, home / "ledger.db")
    monkeypatch.setenv("IMPACT_REVIEW_HOME", str(home))
    monkeypatch.setenv("IMPACT_REVIEW_LEDGER", protect(home))
    with reader(READ_EVERYTHING, driver.id) as process:
        assert process.stdout.read() == "read\n"


def test_each_way_for_a_file_to_be_read_only(tmp_path):
    names = ("file", "folder", "both é#", "in use", "copied in use", "older")
    file, folder, both, in_use, copied, older = (tmp_path / name for name in names)
    for each in (file, folder, both):
        written(each).database.close()
    live, old = written(in_use), written(older)
    shutil.copytree(in_use, copied, ignore=shutil.ignore_patterns("*-shm"))
    make_older(old.database)
    old.database.close()
    urls = [protect(file, itself=0o755), protect(folder, files=0o644)]
    urls += map(protect, (both, in_use, copied, older))
    before = sorted(tmp_path.rglob("*"))
    with reader(LIST, *urls) as process:
        *lists, refusal = map(json.loads, process.stdout)
    assert lists == [["first"]] * 5
    assert refusal.startswith("The ledger has format 0003, and is read-only here")
    assert sorted(tmp_path.rglob("*")) == before
    live.database.close()


def test_a_reader_that_stays_sees_what_is_written_later(tmp_path):
    written(tmp_path / "home").database.close()
    url = protect(tmp_path / "home")
    script = (
        "database = Database(sys.argv[1])\nfor _ in sys.stdin: print(len(list_reviews(database)))"
    )
    with reader(script, url) as process:
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "1\n"
        ledger = Ledger(protect(tmp_path / "home", 0o644, 0o755))
        ledger.apply("second", pinning(a_plan(id="second")))
        protect(tmp_path / "home")
        assert process.communicate("\n")[0] == "2\n"
    ledger.database.close()


@pytest.fixture
def may_only_select(postgres_url):
    owner, role = Database(postgres_url), f"reader_{uuid4().hex}"
    with owner.writing("test") as connection:
        connection.exec_driver_sql(f"CREATE ROLE {role} LOGIN PASSWORD 'hunter'")
        connection.exec_driver_sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    yield sa.make_url(postgres_url).set(username=role, password="hunter").render_as_string(False)
    with owner.reading() as connection:
        connection.exec_driver_sql(f"DROP OWNED BY {role}; DROP ROLE {role}")
        connection.commit()
    owner.close()


async def test_a_postgresql_role_that_may_only_select(
    driver, postgres_url, may_only_select, monkeypatch
):
    driver.configure(ledger=postgres_url)
    await decided(driver)
    monkeypatch.setenv("IMPACT_REVIEW_LEDGER", may_only_select)
    read_everything(driver.id)
    make_older(driver.ledger.database)
    assert run("list").err.startswith("The ledger has format 0003, and is read-only here")
