"""Writes docs/reference/commands.md from the commands' own help: `make docs`."""

import os
from pathlib import Path
from unittest.mock import patch

from typer.main import get_command

from impact_review.cli import app
from tests.support.cli import run

PAGE = Path(__file__).parents[2] / "docs/reference/commands.md"
COMMANDS = list(get_command(app).commands)

OPENING = """\
# Commands

`make docs` writes this page from each command's `--help`.

Every command that prints a result takes `--json`. Errors go to stderr. Dates and numbers in options
are read as in a review file. `impact-review --install-completion` sets up shell completion, which
knows the commands, their options and the reviews' ids. `--version` gives the release.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | Refused or failed |
| 2 | Wrong usage |
| 3 | Queued in Temporal, with no worker to confirm it |
"""


def reference():
    with patch.dict(os.environ, COLUMNS="100"):
        pages = [f"\n## {name}\n\n```text\n{run(name, '--help').out}```\n" for name in COMMANDS]
    return OPENING + "".join(pages)


if __name__ == "__main__":
    PAGE.write_text(reference())
