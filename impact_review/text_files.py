"""Reading a file's text, and writing a file whole."""

import re
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import chardet

from impact_review.errors import ImpactReviewError
from impact_review.text.parsing import printable
from impact_review.text.spacing import with_unix_line_ends

MAX_FILE_BYTES = 256 * 1024

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
_CODE_FENCE = re.compile(r"(\n*)```\w* *\n(.*\n)```", re.DOTALL)
# A line's indentation, and the spaces around its key.
_LAYOUT = re.compile(r"^[ \xa0-]*+(?:\w++[ \xa0]*+[:=][ \xa0]*+)?", re.MULTILINE)


def read_text(path: Path) -> str:
    """The same text whichever editor saved it: any usual encoding, any line ends."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ImpactReviewError(
            f"{path} cannot be read: {error.strerror}. Check the path."
        ) from None
    except ValueError:
        raise ImpactReviewError(
            f"{printable(str(path))} cannot be read: its name holds a NUL, which is what a "
            "backslash and a zero make in double quotes. Write it with forward slashes."
        ) from None
    if len(content) > MAX_FILE_BYTES:
        raise ImpactReviewError(
            f"{path} is over the limit of {MAX_FILE_BYTES // 1024} KB a file. Shorten it."
        )
    text = decode(content)
    if text is None or "\0" in text:
        raise ImpactReviewError(f"{path} is not a text file. Save it as UTF-8 text.")
    return _as_before_pasting(with_unix_line_ends(text).removesuffix("\x1a"))


def write_whole(path: Path, content: bytes) -> None:
    """All of it, or the file stays as it was."""
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ImpactReviewError(
            f"{path} cannot be written: {error.strerror}. Make room there, or choose another place."
        ) from None


def _as_before_pasting(text: str) -> str:
    """Undoes what copying from a chat or a web page does, and keeps every line's number."""
    if fenced := _CODE_FENCE.fullmatch(text.rstrip()):
        text = f"{fenced[1]}\n{fenced[2]}"
    return _LAYOUT.sub(lambda layout: layout[0].replace("\xa0", " "), text)


def decode(content: bytes) -> str | None:
    """None if it is not text in any usual encoding."""
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) or 1)
    try:
        # chardet names no encoding for a short file that holds a control character.
        return content.decode(found["encoding"] or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError:
        return None
