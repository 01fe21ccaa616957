"""Users' text stays text. Each medium has one function that sees to it."""

import re

from impact_review.text.parsing import printable, tidy

_ZERO_WIDTH_SPACE = "\u200b"


class Trusted(str):
    """Markup that we built ourselves, which a template prints as it is."""


def for_markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    # What would start a list, were the text to start a line.
    text = re.sub(r"^(\d*)([-+=.)])(?=[-=\s]|$)", r"\1\\\2", text)
    return _entities(text).replace("\n", "<br>")


def for_slack(text: str) -> str:
    """Slack has no escape for *, _, ~ and `, but none formats next to a zero-width space."""
    opens_a_span = r"(?<![^\W_])[*_~](?=\S)|(?<=\S)[*_~](?![^\W_])|`"
    spaced = rf"{_ZERO_WIDTH_SPACE}\g<0>{_ZERO_WIDTH_SPACE}"
    return _entities(re.sub(opens_a_span, spaced, printable(text)))


def for_spreadsheet(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula."""
    if isinstance(cell, str):
        text = printable(cell)
        visible = "".join(each for each in tidy(text) if each.isprintable()).lstrip()
        return f"'{text}" if visible.startswith(("=", "+", "-", "@")) else text
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _entities(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def fenced(sql: str) -> Trusted:
    """A Markdown code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", sql))])
    return Trusted(f"{fence}sql\n{printable(sql)}\n{fence}")
