"""Numbers that are written with a currency or a per cent sign."""

from collections.abc import Iterator

from impact_review.queries.files.quoting import literal
from impact_review.queries.files.spellings import DECIMALS, Spelling

_SPACES = " \xa0\u202f"
_FIGURE = rf"\d([\d.,\x{{{{2019}}}}{_SPACES}]*\d)?"
# SQL for what `{0}` has beside its figure and its sign. Of "-$1,204.50", that is "$".
UNIT = f"trim(regexp_replace({{0}}, '{_FIGURE}', ''), '-+\u2212(){_SPACES}')"


def is_a_unit(text: str) -> bool:
    # Its lists take as long to import as a small file takes to load.
    from price_parser import Price

    # It is not asked for the figure, as it drops a minus and guesses at 1.200.
    return text == "%" or Price.fromstring(f"1 {text}").currency in (text, text.rstrip("."))


def amounts_in(unit: str) -> Iterator[Spelling]:
    """A figure with no unit counts among amounts. Among percentages it could be either scale."""
    spaces = f"[{_SPACES}]*"
    # Accountants put a loss in brackets.
    signed = r"regexp_replace({0}, '^\((.*)\)$', '-\1')"
    bare = f"regexp_replace({signed}, {literal(rf'{spaces}{_verbatim(unit)}{spaces}')}, '')"
    for decimal in DECIMALS:
        pattern = decimal.pattern.replace("{", "{{").replace("}", "}}")
        figure = decimal.sql.format(bare)
        value = f"CASE WHEN regexp_full_match({bare}, '{pattern}') THEN {figure} END"
        if unit == "%":
            yield Spelling("percentages", ".*%.*|0", f"{value} / 100", decimal.option)
        else:
            yield Spelling("amounts", ".*", value, decimal.option)


def _verbatim(text: str) -> str:
    return rf"\Q{text}\E"
