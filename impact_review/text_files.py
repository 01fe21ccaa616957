"""From a file's bytes to its text."""

import codecs
import re
from pathlib import Path

from impact_review.review.errors import ImpactReviewError
from impact_review.review.text.parsing import printable
from impact_review.review.text.spacing import with_unix_line_ends

MAX_FILE_BYTES = 256 * 1024

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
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
    text = _decode(content)
    if text is None or "\0" in text:
        raise ImpactReviewError(f"{path} is not a text file. Save it as UTF-8 text.")
    return _as_before_pasting(with_unix_line_ends(text).removesuffix("\x1a"))


def _as_before_pasting(text: str) -> str:
    """Undoes what copying from a chat or a web page does, and keeps every line's number."""
    if fenced := _CODE_FENCE.fullmatch(text.rstrip()):
        text = f"{fenced[1]}\n{fenced[2]}"
    return _LAYOUT.sub(lambda layout: layout[0].replace("\xa0", " "), text)


def _decode(content: bytes) -> str | None:
    for encoding in _likely_encodings(content):
        try:
            return content.decode(encoding).lstrip("\ufeff")
        except UnicodeDecodeError:
            continue
    return None


def _likely_encodings(content: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return [encoding]
    if 0 in content[:2]:
        return ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    return ["utf-8", "cp1252"]
