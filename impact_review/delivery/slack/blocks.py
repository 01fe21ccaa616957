"""Block Kit for templates: they say what goes where, and this keeps it within Slack's limits."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from impact_review.review.events import Image
from impact_review.templates.escaping import for_slack
from impact_review.text.english import shortened
from impact_review.text.parsing import printable

Block = dict[str, Any]

_MOST_BLOCKS = 50
_LONGEST_HEADER = 150
_LONGEST_SECTION = 3000
_LONGEST_ALT_TEXT = 400
_LONGEST_NOTIFICATION = 3000
# Slack refuses a message somewhere near 13,000 characters in all.
_LONGEST_MESSAGE = 10_000
_LONGEST_REPLY = 12_800


@dataclass(frozen=True)
class Message:
    # What a notification shows, and a screen reader reads.
    text: str
    blocks: list[Block]

    def bare(self) -> "Message":
        """Only the notification's text and the buttons, for when Slack refuses the rest."""
        buttons = [block for block in self.blocks if block["type"] == "actions"]
        return Message(self.text, [{"type": "section", "text": _mrkdwn(self.text)}, *buttons])


@dataclass
class Layout:
    """Templates call these methods, as `{{ slack.header(…) }}` or `{% call slack.section() %}`."""

    images: Mapping[str, Image] = field(default_factory=dict)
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

    def chart(self, metric: str) -> str:
        if (image := self.images.get(metric)) is None:
            return ""
        alt_text = shortened(image.alt_text, _LONGEST_ALT_TEXT)
        return self._add(
            {"type": "image", "slack_file": {"id": image.file_id}, "alt_text": alt_text}
        )

    def closing(self, sentence: str) -> None:
        """Goes straight under the heading, where nobody can miss it or shorten it away."""
        at = int(self.blocks[0]["type"] == "header")
        self.blocks.insert(at, {"type": "section", "text": _mrkdwn(f":lock: {sentence}")})

    def finished(self) -> "Layout":
        if not (self.text and self.blocks):
            raise ValueError("it needs a notification and at least one block")
        return self

    def message(self, where_to_read_more: str) -> Message:
        blocks, whole = list(self.blocks), True
        while len(blocks) >= _MOST_BLOCKS:
            del blocks[_most_dispensable(blocks)]
            whole = False
        texts = [text for block in blocks for text in _texts(block)]
        room = _LONGEST_MESSAGE - sum(len(block.get("alt_text", "")) for block in blocks)
        longest = _LONGEST_SECTION
        while sum(min(len(text["text"]), longest) for text in texts) > room:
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


def private_reply(paragraphs: Sequence[str]) -> Message:
    """In plain text, so that what a person typed comes back exactly, ready to copy."""
    pieces = [
        paragraph[at : at + _LONGEST_SECTION]
        for paragraph in paragraphs
        for at in range(0, len(paragraph), _LONGEST_SECTION)
    ]
    fitting = [
        piece
        for piece, total in zip(pieces, accumulate(map(len, pieces)), strict=True)
        if total <= _LONGEST_REPLY
    ][: _MOST_BLOCKS - 1]
    shown = fitting if fitting == pieces else [*fitting, "The rest is too long for Slack."]
    blocks = [{"type": "section", "text": plain(piece, _LONGEST_SECTION)} for piece in shown]
    return Message(_cut(for_slack(paragraphs[0]), _LONGEST_NOTIFICATION), blocks)


def file_reply(name: str, text: str) -> Message:
    """With its indentation, ready to copy."""
    if len(text) > _LONGEST_REPLY:
        return private_reply([f"{name} is too long for Slack. Download it from the board."])
    code = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]}
    heading = private_reply([f"Save this as {name}."])
    return Message(heading.text, [*heading.blocks, {"type": "rich_text", "elements": [code]}])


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
