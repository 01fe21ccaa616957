"""What editors change without being asked: line ends, spaces, and how an accent is stored."""

import re
import unicodedata

_SQL_PIECE = re.compile(
    r"""(?P<quoted>'[^']*'?|"[^"]*"?|\$(?P<tag>\w{0,63})\$.*?(?:\$(?P=tag)\$|\Z)|/\*.*?(?:\*/|\Z))"""
    r"|--[^\n]*\n?|[ \t\xa0]+\n?",
    re.DOTALL,
)


def with_plain_spacing(sql: str) -> str:
    """Only spaces and `--` comments change. Quoted text is kept, as the database compares it."""

    def plain(piece: re.Match[str]) -> str:
        if piece["quoted"]:
            return piece[0]
        text = unicodedata.normalize("NFC", piece[0]).replace("\xa0", " ")
        return text.rstrip(" \t\n") + "\n" if text.endswith("\n") else text

    return _SQL_PIECE.sub(plain, with_unix_line_ends(sql)).strip()


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
