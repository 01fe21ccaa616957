"""What a metric is expected to do: a goal to reach, or a guardrail to stay within."""

import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from impact_review.review.section import Conflict, FileSection
from impact_review.text.fields import written_as
from impact_review.text.parsing import parse_number, tidy

Direction = Literal["up", "down"]

_PERCENT = r"(?:%|per ?cent)"
_POINTS = r"(?:pp|p\.p\.|pts?|(?:percentage )?points?)"
_LIMITS = ("at_most", "at_least", "rises_at_most", "falls_at_most")
_AS_A_CHANGE = {"at_most": "rises_at_most", "at_least": "falls_at_most"}
# Each that may be typed beside a number, with the other names of the same unit.
_UNITS = {
    name: names
    for names in (
        *({"$", "usd"}, {"€", "eur"}, {"£", "gbp"}, {"¥", "jpy"}, {"₹", "inr"}),
        *({"ms", "milliseconds"}, {"s", "sec", "seconds"}, {"min", "minutes"}, {"h", "hours"}),
    )
    for name in names
}


class Movement(FileSection):
    amount: float = Field(ge=0)
    relative: bool

    def size(self, reference: float) -> float:
        return self.amount * abs(reference) if self.relative else self.amount


def equal(first: float, second: float) -> bool:
    """Equal but for floating-point dust: 0.2 + 0.05 is 25%."""
    return math.isclose(first, second, rel_tol=1e-9)


def parse_share(value: object) -> float:
    if percent := re.fullmatch(rf"(.+?) ?{_PERCENT}", tidy(value).lower()):
        share = parse_number(percent[1]) / 100
    elif 1 < (share := parse_number(value)) <= 100:
        raise ValueError(
            f"{share} could mean {share}% or {share} times the whole. "
            f"Write {share}% or {share / 100}."
        )
    if not 0 <= share <= 1:
        raise ValueError(f"{value} is not a share. Give one from 0% to 100%.")
    return float(share)


def parse_amount(value: object, unit: str | None) -> Decimal:
    """A number, which may carry its metric's unit, as in $2 or 50ms."""
    parts = re.fullmatch(r"([-+]?)([^-+\d.,]*)([-+]?[\d.,].*?)([^\d.,]*)", tidy(value))
    if not (parts and (mark := (parts[2] + parts[4]).strip().casefold())):
        return parse_number(value)
    own = (unit or "").casefold()
    if mark != own and mark not in _UNITS:
        return parse_number(value)
    if own and mark != own and own not in _UNITS[mark]:
        raise ValueError(f"this metric is measured in {unit}. Give the number in that unit.")
    return parse_number(parts[1] + parts[3])


def _of_a_share(info: ValidationInfo) -> bool:
    return (info.context or {}).get("kind") == "share"


def _unit(info: ValidationInfo) -> str | None:
    return (info.context or {}).get("unit")


def _level(value: object, info: ValidationInfo) -> float:
    if _of_a_share(info):
        return parse_share(value)
    if "%" in str(value):
        change = _AS_A_CHANGE.get(str(info.field_name), "rise")
        raise ValueError(
            f"{value} is a percentage, but this metric is not a share. Give a number in its own "
            f"units, or state a change such as `{change}: 10%`."
        )
    return float(parse_amount(value, _unit(info)))


def _movement(value: object, info: ValidationInfo) -> object:
    if isinstance(value, dict | Movement):
        return value
    text = tidy(value).lower()
    parts = re.fullmatch(rf"(.*?) ?(?:({_POINTS})|({_PERCENT}) ?(\(?rel(?:ative)?\)?)?)?", text)
    assert parts  # Every group is optional.
    points, percent, relative = parts[2], parts[3], parts[4]
    number = parse_number(parts[1]) if points or percent else parse_amount(parts[1], _unit(info))
    if number < 0:
        raise ValueError(
            f"{text} is negative. Give the size alone, as rise or fall says which way."
        )
    if _of_a_share(info) and not (points or relative):
        size = number * 100 if number < 1 and not percent else number
        raise ValueError(
            f"{text} of a share could mean percentage points or a part of its baseline. "
            f"Write {float(size):g}pp or {float(size):g}% relative."
        )
    if points and not _of_a_share(info):
        raise ValueError(f"only a share moves by points. Write {number}% or {number}.")
    amount = number / 100 if points or percent else number
    return Movement(amount=float(amount), relative=bool(percent))


Level = Annotated[float, BeforeValidator(_level), written_as("string", "number")]
Move = Annotated[Movement, BeforeValidator(_movement), written_as("string", "number")]


class Expectation(FileSection):
    """Exactly one of `to`, `rise` and `fall`."""

    start: Level | None = Field(None, alias="from", description="The level assumed before launch.")
    to: Level | None = Field(None, description="The level to reach.")
    rise: Move | None = None
    fall: Move | None = None

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        no_target = cls.lacks(written, "to", "rise", "fall")
        if no_target and not cls.lacks(written, "from"):
            yield (), "it has no target yet. Fill in `to` with the level you expect."
        elif no_target or _count_given(written, "to", "rise", "fall") > 1:
            yield (), "it needs exactly one of to, rise and fall."

    @field_validator("to")
    @classmethod
    def _is_another_level(cls, to: float | None, info: ValidationInfo) -> float | None:
        if to is not None and to == info.data.get("start"):
            raise ValueError("from and to are the same. To hold a level, use a guardrail.")
        return to

    @field_validator("rise", "fall")
    @classmethod
    def _is_some_change(cls, move: Movement | None) -> Movement | None:
        if move and not move.amount:
            raise ValueError("a change of zero is no goal. To hold a level, use a guardrail.")
        return move

    def good_direction(self, baseline: float | None) -> Direction | None:
        if self.to is None:
            return "up" if self.rise else "down"
        origin = baseline if self.start is None else self.start
        if origin is None:
            return None
        return "up" if self.to >= origin else "down"

    def expected(self, reference: float | None) -> float | None:
        if self.to is not None:
            return self.to
        moved = _moved(reference, self.rise, self.fall)
        # A percentage of nothing is nothing, and standing still would meet it.
        return None if moved == reference else moved


class Guardrail(FileSection):
    """Exactly one limit."""

    at_most: Level | None = None
    at_least: Level | None = None
    rises_at_most: Move | None = None
    falls_at_most: Move | None = None
    any_day: bool = Field(False, description="One whole day clearly past the limit breaks it.")

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        if cls.lacks(written, *_LIMITS) or _count_given(written, *_LIMITS) > 1:
            yield (), "it needs exactly one of at_most, at_least, rises_at_most and falls_at_most."

    @property
    def is_fixed(self) -> bool:
        """The limit is a level, whatever the metric would have been without the launch."""
        return not (self.rises_at_most or self.falls_at_most)

    def good_direction(self, baseline: float | None) -> Direction:
        return "down" if self.at_most is not None or self.rises_at_most else "up"

    def expected(self, reference: float | None) -> float | None:
        if not self.is_fixed:
            return _moved(reference, self.rises_at_most, self.falls_at_most)
        return self.at_least if self.at_most is None else self.at_most


def _count_given(written: Mapping[str, Any], *keys: str) -> int:
    return sum(written.get(key) is not None for key in keys)


def _moved(reference: float | None, up: Movement | None, down: Movement | None) -> float | None:
    if reference is None:
        return None
    return reference + (up.size(reference) if up else 0) - (down.size(reference) if down else 0)
