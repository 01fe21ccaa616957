"""YAML read as text, with the line of every key.

Scalars stay strings, so that each field decides what `No`, `9:00` or `2026` means.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from impact_review.errors import ImpactReviewError
from impact_review.text_files import read_text

MAX_DEPTH = 20
MAX_VALUES = 10_000

Location = tuple[str | int, ...]

_FREE_TEXT_KEYS = ("title", "hypothesis", "text")


@dataclass(frozen=True, order=True)
class Problem:
    line: int
    text: str
    at: Location = field(default=(), compare=False)
    # The text without the key that it is about, for a form.
    cause: str = field(default="", compare=False)


class UnreadableError(Exception):
    """Nothing more can be learned from the file until this is fixed."""

    def __init__(self, line: int, text: str) -> None:
        super().__init__(f"{line}: {text}")


class KeyMistakeError(ImpactReviewError):
    """In one key of the part that is being read, and so at that key's line."""

    def __init__(self, key: str, text: str) -> None:
        super().__init__(f"{key}: {text}")
        self.key = key


@dataclass
class Document:
    text: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    path: Path | None = None
    # If set, the only files that it may name are SQL files under this folder.
    root: Path | None = None
    _failed: list[Location] = field(default_factory=list)

    def line_of(self, location: Location) -> int:
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)

    def complain(self, location: Location, text: str, cause: str = "") -> None:
        self.problems.append(Problem(self.line_of(location), text, location, cause or text))

    @contextmanager
    def complaining(self, location: Location, opening: str = "") -> Iterator[None]:
        """Turns an error raised in the block into a problem at `location`."""
        try:
            yield
        except ImpactReviewError as error:
            at = (*location, error.key) if isinstance(error, KeyMistakeError) else location
            self.complain(at, f"{opening}{error}")
            self._failed.append(location)

    def has_failed(self, location: Location) -> bool:
        """Whether `complaining` caught an error here or above, which explains any other."""
        return any(location[: len(each)] == each for each in self._failed)

    def raise_problems(self, path: Path) -> None:
        if lines := [f"{path}:{each.line}: {each.text}" for each in sorted(set(self.problems))]:
            raise ImpactReviewError("\n".join(lines))


def read_file(path: Path, if_empty: str, draft: str | None = None) -> Document:
    """Refuses a file that is not a mapping of keys. A `draft` is read in the file's place."""
    try:
        document = read_document(read_text(path) if draft is None else draft)
    except UnreadableError as error:
        raise ImpactReviewError(f"{path}:{error}") from None
    if not isinstance(document.data, dict):
        raise ImpactReviewError(f"{path}:1: {if_empty}")
    document.path = path
    return document


def read_document(text: str) -> Document:
    document = Document(text)
    try:
        _refuse_deep_nesting(text)
        roots = [root for root in YAML(typ="safe", pure=True).compose_all(text) if root.value]
    except YAMLError as error:
        raise _syntax_error(error, text) from None
    if len(roots) > 1:
        raise UnreadableError(
            roots[1].start_mark.line + 1, "a second document starts here. Keep one review a file."
        )
    document.data = _value(roots[0], (), document) if roots else None
    return document


def _refuse_deep_nesting(text: str) -> None:
    """Runs on the stream of events, before anything recursive sees the file."""
    depth = 0
    for count, event in enumerate(YAML(typ="safe", pure=True).parse(text)):
        if isinstance(event, events.CollectionStartEvent):
            depth += 1
        elif isinstance(event, events.CollectionEndEvent):
            depth -= 1
        _check_size(event.start_mark.line + 1, depth, count // 2)


def _check_size(line: int, depth: int, values: int) -> None:
    if depth > MAX_DEPTH:
        raise UnreadableError(line, f"it nests over the limit of {MAX_DEPTH} levels. Flatten it.")
    if values > MAX_VALUES:
        raise UnreadableError(
            line, f"it holds over {MAX_VALUES:,} values, counting what aliases repeat. Shorten it."
        )


def _syntax_error(error: YAMLError, text: str) -> UnreadableError:
    mark = getattr(error, "problem_mark", None)
    number = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
    line = [*text.split("\n"), ""][number]
    if re.match(r" *\t", line):
        return UnreadableError(number + 1, "it is indented with a tab. Use spaces.")
    cause = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be parsed")
    return UnreadableError(
        number + 1,
        f"this is not valid YAML ({cause}). Check the indentation, and put quotes around text "
        "that holds a colon or starts with a symbol.",
    )


def _value(node: Node, location: Location, document: Document) -> Any:
    line = node.start_mark.line + 1
    document.lines.setdefault(location, line)
    _check_size(line, len(location), len(document.lines))
    if isinstance(node, MappingNode):
        return _mapping(node, location, document)
    if isinstance(node, SequenceNode):
        return [_value(item, (*location, at), document) for at, item in enumerate(node.value)]
    if _is_null(node):
        return None
    if location[-2:-1] == ("params",) and isinstance(node, ScalarNode) and not node.style:
        return _typed_parameter(node.value)
    return node.value


def _mapping(node: MappingNode, location: Location, document: Document) -> dict[str, Any]:
    values: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    spelled_null: set[str] = set()
    for key_node, value_node in _pairs(node):
        key = str(key_node.value).strip()
        if location[-1:] not in (("params",), ("split",)):
            key = re.sub(r"[ -]", "_", key.lower())
        here = (*location, key)
        document.lines[here] = key_node.start_mark.line + 1
        if key in values:
            document.complain(here, f"{key}: it appears twice. Keep one.")
        _notice_swallowed_text(key_node, value_node, here, document)
        value = _value(value_node, here, document)
        if key == "<<":
            for shared in reversed(value if isinstance(value, list) else [value]):
                inherited |= shared if isinstance(shared, dict) else {key: shared}
        else:
            values[key] = value
        if value is None and value_node.value:
            spelled_null.add(key)
    values = inherited | values
    # Beside `use`, a `null` that is spelled out drops what the library says.
    kept = spelled_null if location[:1] == ("metrics",) and values.get("use") else ()
    return {key: value for key, value in values.items() if value is not None or key in kept}


def _pairs(node: MappingNode) -> list[tuple[Node, Node]]:
    """Inside braces YAML splits `to: 25,5%` at the comma; this joins it again."""
    pairs: list[tuple[Node, Node]] = []
    for key, value in node.value:
        if not isinstance(key, ScalarNode):
            raise UnreadableError(
                key.start_mark.line + 1, "a brace starts this value. Put the text in quotes."
            )
        last = pairs[-1][1] if pairs else None
        if (
            isinstance(last, ScalarNode)
            and _is_null(value)
            and key.start_mark.index == last.end_mark.index + 1
            and (last.value[-1:] + key.value[:1]).isdigit()
        ):
            joined = ScalarNode(key.tag, f"{last.value},{key.value}", last.start_mark, key.end_mark)
            pairs[-1] = (pairs[-1][0], joined)
        else:
            pairs.append((key, value))
    return pairs


def _notice_swallowed_text(key: Node, value: Node, here: Location, document: Document) -> None:
    if _is_null(value):
        comment = re.match(r" *: +(#\w\S*)", document.text[key.end_mark.index :][:200])
        if not (comment or value.value) and here[-1] in ("expect", "guardrail", "control"):
            document.complain(here, f"{here[-1]}: it is empty. Indent its keys under it.")
    elif here[-1] in _FREE_TEXT_KEYS and isinstance(value, ScalarNode) and not value.style:
        comment = re.match(r" (#\w\S*)", document.text[value.end_mark.index :][:200])
    else:
        return
    if comment:
        document.complain(
            here, f"{here[-1]}: YAML reads {comment[1]} as a comment. Put the value in quotes."
        )


def _is_null(node: Node) -> bool:
    return str(node.tag).endswith(":null")


def _typed_parameter(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return text
