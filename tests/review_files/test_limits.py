"""Past each stated limit, the real command refuses cleanly within 1 GB of memory."""

import os
import resource
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from impact_review import ImpactReviewError, Settings
from tests.review_files.test_load import FILE, SQL, load, refusal, seal

GIGABYTE = 1024**3
LAUGHS = "params:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 15)
)


def metrics(count):
    return FILE + "".join(
        f"  - {{name: m{n}, kind: count, query: invites.sql}}\n" for n in range(count)
    )


PAST_A_LIMIT = {
    "256 KB a file": (FILE + "#" * 530_000, SQL),
    "512 KB a plan": (metrics(5), SQL + "-- " + "x" * 200_000),
    "the limit is 30": (metrics(60), SQL),
    "10,000 characters": (FILE.replace("More", "x" * 10_001), SQL),
    "20 levels": (FILE + "tags: " + "[" * 100_000, SQL),
    "over the limit of 20": (FILE + "tags: &loop [*loop]", SQL),
    "what aliases repeat": (FILE + LAUGHS, SQL),
    "24": (FILE, "SELECT " + "(" * 50_000 + "1" + ")" * 50_000),
}


# Loading the command takes far longer than a refusal, so it is loaded once and forked for each.
CHECK_EACH_FOLDER = """
import os, runpy, sys
import impact_review.cli.check

for folder in sys.argv[1:]:
    if not (child := os.fork()):
        os.chdir(folder)
        os.dup2(os.open("stderr", os.O_WRONLY | os.O_CREAT), 2)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.argv[1:] = ["check", "review.yaml", "--offline"]
        runpy.run_module("impact_review", run_name="__main__")
        sys.exit()
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.mark.slow
def test_each_limit_is_refused_by_name():
    folders = [Path(f"case-{number}") for number in range(len(PAST_A_LIMIT))]
    for folder, (review, sql) in zip(folders, PAST_A_LIMIT.values(), strict=True):
        folder.mkdir()
        (folder / "review.yaml").write_text(review)
        (folder / "invites.sql").write_text(sql)
    result = subprocess.run(
        [sys.executable, "-c", CHECK_EACH_FOLDER, *folders],
        capture_output=True,
        text=True,
        # Each of OpenBLAS's threads reserves address space, and the cap counts that.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE)),
    )
    assert (result.returncode, result.stderr) == (0, "")
    for says, folder, status in zip(PAST_A_LIMIT, folders, result.stdout.split(), strict=True):
        said = (folder / "stderr").read_text()
        assert (status, said.count("\n")) == ("1", 1), (says, said)
        assert says in said


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: f"```yaml\n{text}```\n",
        lambda text: (
            text.replace(": ", ":\xa0")
            .replace("\n  ", "\n\xa0\xa0")
            .replace("from:\xa0", "from: ")
            .replace("to:\xa0", "to: ")
        ),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("More workspaces", "More\xa0workspaces").replace(
            "day, ", "day,\xa0"
        ),
        lambda text: unicodedata.normalize("NFD", text),
        str.rstrip,
    ],
)
def test_pasting_changes_neither_plan_nor_seal(pasted):
    assert seal(load(pasted(FILE), pasted(SQL))) == seal(load())


def test_spaces_and_accents_inside_quoted_sql_are_kept():
    sql = "SELECT 'a\xa0b  \ne\u0301', $x$ d  \n$x$ -- it's\nFROM t"
    assert load(sql=sql).primary.sql == sql


@pytest.mark.parametrize("name", ["..", "a/b", "a\\b", "a..b", "-a", "é"])
def test_an_id_cannot_leave_its_folder(name):
    assert "cannot be an id" in refusal(f"{FILE}id: '{name}'")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_settings_are_read_however_they_were_saved(encoding):
    text = '```toml\nTimeZone =\xa0"europe/madrid"\nby = "Café"\nquery-timeout = "1,5 min"\n```'
    Path("impact-review.toml").write_text(text, encoding, newline="\r\n")
    settings = Settings()
    assert (settings.timezone, settings.by, settings.query_timeout.seconds) == (
        "Europe/Madrid",
        "Café",
        90,
    )


def test_all_of_the_settings_mistakes_are_reported_at_once():
    Path("impact-review.toml").write_text('timezone = "CST"\nchanel = "x"\n[sources]\nmain = ""')
    with pytest.raises(ImpactReviewError, match=r"(?s)main: it is empty.*CST could.*mean channel"):
        Settings()
