"""SQL split into tokens, which tells a real `:parameter` from a colon in a string or comment."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import sqlglot
from sqlglot import Token, TokenType
from sqlglot.errors import TokenError

from impact_review.queries.errors import QueryRefused

# A colon that touches the value before it belongs to the dialect, as in `items[1:n]`.
_PARAMETER = re.compile(r"""(?<![\w'"`)\]}]):([^\W\d]\w*)""")


@dataclass(frozen=True)
class Parameter:
    """One use of `:name`, at `text[start:end]`."""

    name: str
    start: int
    end: int
    starts_arithmetic: bool


@dataclass(frozen=True)
class TokenizedSql:
    """`text` is the SQL as written, less the closing semicolons that some drivers trip on."""

    text: str
    tokens: tuple[Token, ...]
    parameters: tuple[Parameter, ...]

    def substitute(self, render: Callable[[Parameter], str]) -> str:
        """The text with each parameter replaced and every other character untouched."""
        pieces, position = [], 0
        for parameter in self.parameters:
            pieces += [self.text[position : parameter.start], render(parameter)]
            position = parameter.end
        return "".join(pieces) + self.text[position:]


@lru_cache(maxsize=256)
def tokenize(sql: str, dialect: str) -> TokenizedSql:
    if "\0" in sql:
        # libpq would stop reading there, and run less than was checked.
        raise QueryRefused("The SQL holds a NUL character. Save it as UTF-8 text.")
    try:
        tokens = sqlglot.tokenize(sql, read=dialect)
    except TokenError:
        raise QueryRefused(
            "The SQL cannot be read. Look for a quote or a comment that is never closed."
        ) from None
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        sql = sql[: tokens.pop().start]
    return TokenizedSql(sql, tuple(tokens), tuple(_find_parameters(sql, tokens)))


def _find_parameters(sql: str, tokens: list[Token]) -> list[Parameter]:
    found = []
    for index, token in enumerate(tokens):
        if token.token_type is TokenType.COLON and (match := _PARAMETER.match(sql, token.start)):
            following = tokens[index + 2].token_type if index + 2 < len(tokens) else None
            starts_arithmetic = following in (TokenType.PLUS, TokenType.DASH)
            found.append(Parameter(match[1], match.start(), match.end(), starts_arithmetic))
    return found
