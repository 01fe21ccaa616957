"""Block Kit for templates: they say what goes where, and this keeps it within Slack's limits."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from impact_review.review.typed import printable
from impact_review.review.wording import shortened

Block = dict[str, Any]

_MOST_BLOCKS = 50
_LONGEST_HEADER = 150
_LONGEST_SECTION = 3000
_LONGEST_NOTIFICATION = 3000
# Slack refuses a message somewhere near 13,000 characters in all.
_LONGEST_MESSAGE = 11_000


@dataclass(frozen=True)
class Message:
    # What a notification shows, and a screen reader reads.
    text: str
    blocks: list[Block]


@dataclass
class Layout:
    """Templates call these methods, as `{{ slack.header(…) }}` or `{% call slack.section() %}`."""

    text: str = ""
    blocks: list[Block] = field(default_factory=list)

    def notification(self, caller: Callable[[], str]) -> str:
        self.text = _cut(" ".join(caller().split()), _LONGEST_NOTIFICATION)
        return ""

    def header(self, text: str) -> str:
        return self._add({"type": "header", "text": plain(text, _LONGEST_HEADER)})

    def section(self, caller: Callable[[], str]) -> str:
        text = caller().strip()
        return self._add({"type": "section", "text": _mrkdwn(text)}) if text else ""

    def context(self, caller: Callable[[], str]) -> str:
        text = caller().strip()
        return self._add({"type": "context", "elements": [_mrkdwn(text)]}) if text else ""

    def message(self, where_to_read_more: str) -> Message:
        blocks, whole = list(self.blocks), True
        while len(blocks) >= _MOST_BLOCKS:
            del blocks[_most_dispensable(blocks)]
            whole = False
        texts = [text for block in blocks for text in _texts(block)]
        longest = _LONGEST_SECTION
        while sum(min(len(text["text"]), longest) for text in texts) > _LONGEST_MESSAGE:
            longest -= 20
        for text in texts:
            whole &= len(text["text"]) <= longest
            text["text"] = _cut(text["text"], longest)
        if not whole:
            note = _mrkdwn(f"Shortened to fit Slack. {where_to_read_more}")
            blocks.append({"type": "context", "elements": [note]})
        return Message(self.text, blocks)

    def _add(self, block: Block) -> str:
        self.blocks.append(block)
        return ""


def plain(text: str, most: int) -> Block:
    return {"type": "plain_text", "text": shortened(printable(text), most), "emoji": False}


def _mrkdwn(text: str) -> Block:
    # Without `verbatim`, Slack turns a bare @here into a ping.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _texts(block: Block) -> list[Block]:
    parts = [block.get("text", {}), *block.get("elements", ())]
    return [part for part in parts if part.get("type") == "mrkdwn"]


def _most_dispensable(blocks: list[Block]) -> int:
    order = {"image": 3, "section": 2, "actions": 0}
    return max(range(len(blocks)), key=lambda at: (order.get(blocks[at]["type"], 1), at))


def _cut(text: str, most: int) -> str:
    """Never inside a number, an entity or a mention, which would then say something else."""
    if len(text) <= most:
        return text
    return re.sub(r"(<[^>]*|&\w*|[-+\d.,]+)$", "", text[: most - 1]).rstrip() + "…"
