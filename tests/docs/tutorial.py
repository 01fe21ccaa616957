"""Follows docs/tutorial.md through the installed command, as a newcomer would."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.docs.pages import blocks

PAGE = "docs/tutorial.md"
INSTALLED = Path(os.getenv("IMPACT_REVIEW_TEST_BIN") or Path(sys.executable).parent)


def command(*arguments, **options):
    options |= {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run([INSTALLED / "impact-review", *arguments], **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def follow_the_tutorial():
    lines = map(shlex.split, "".join(blocks(PAGE, "sh")).splitlines())
    init, preview, work, rehearse, listing, brief, decide, check, start, launch = [
        line[1:] for line in lines if line[0] == "impact-review"
    ]
    has_a_database = "IMPACT_REVIEW_SOURCES__WAREHOUSE" in os.environ
    command(*init[:-1], init[-1] if has_a_database else "sample")
    (measure, edited), review = blocks(PAGE, "yaml"), Path("checklist.yaml")
    assert measure in Path("metrics/activation.yaml").read_text()
    suggested = re.search(r"launch:.*?([\d-]{10})", review.read_text())[1]
    review.write_text(re.sub("launch: .*", f"launch: {suggested}", edited))
    assert re.search("no clear change|cannot tell", " ".join(command(*preview).split()))
    with subprocess.Popen(
        [INSTALLED / "impact-review", *work], stderr=subprocess.PIPE, text=True
    ) as worker:
        try:
            assert any("Working on the queue" in line for line in worker.stderr)
            command(*rehearse)
            rehearsal = _wait_until_a_decision_is_asked_for()
            assert rehearsal in command(*listing)
            assert "decision needed" in command(*_with_id(brief, rehearsal))
            command(*_with_id(decide, rehearsal))
            review.write_text(re.sub("launch: .*\n", "", edited))
            assert "smallest change" in command(*check)
            command(*start)
            command(*launch)
        finally:
            worker.terminate()
    assert json.loads(command("show", rehearsal, "--json"))["status"] == "decided"
    assert json.loads(command("show", "checklist", "--json"))["launch"]
    assert list(Path(".impact-review/briefs").rglob("*.md"))


def _wait_until_a_decision_is_asked_for():
    while True:
        (review,) = json.loads(command("list", "--json"))
        if review["status"] == "awaiting_decision":
            return review["id"]
        time.sleep(1)


def _with_id(words, review_id):
    return [review_id if word == "ID" else word for word in words]
