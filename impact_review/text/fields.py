"""Field types shared by the plan, the commands and the settings, and how their errors read."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails

from impact_review.errors import ImpactReviewError
from impact_review.text import parsing
from impact_review.text.spacing import with_unix_line_ends

MAX_TEXT = 10_000

_NOT_ONE_VALUE = "it takes a single value. Give just one."


class Model(BaseModel):
    """Stored models are read back years later: add only defaulted fields, never a stricter rule."""

    # Building validators on first use keeps commands such as `list` quick to start.
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


def written_as(*json_types: str) -> WithJsonSchema:
    return WithJsonSchema({"type": list(json_types) if len(json_types) > 1 else json_types[0]})


def _cleaned(text: str) -> str:
    text = unicodedata.normalize("NFC", parsing.printable(with_unix_line_ends(text)))
    return "\n".join(line.rstrip() for line in text.replace("\xa0", " ").strip().split("\n"))


def _joined(text: str) -> str:
    return " ".join(text.split())


def one_line(text: str) -> str:
    """What a `Line` makes of it, without the refusals."""
    return _joined(_cleaned(text))


def _paragraphs(text: str) -> str:
    cleaned = _cleaned(text)
    if not cleaned:
        raise ValueError("it is empty. Write something.")
    if len(cleaned) > MAX_TEXT:  # Normalising can lengthen it.
        raise ValueError(_PLAIN_WORDS["string_too_long"].format(max_length=MAX_TEXT))
    return cleaned


def parse_id(value: object) -> str:
    """Lower case and free of separators, as an id names a folder and a Temporal workflow."""
    name = parsing.tidy(value).lower()
    if not re.fullmatch(r"[a-z0-9]([a-z0-9._-]{0,98}[a-z0-9])?", name) or ".." in name:
        raise ValueError(
            f'"{name[:120]}" cannot be an id. Use up to 100 letters, digits, dots, hyphens and '
            "underscores, starting and ending with a letter or digit."
        )
    return name


def _channel(value: object) -> str:
    name = parsing.tidy(value)
    if re.fullmatch(r"[CG][A-Z0-9]{6,20}", name):
        return name
    if not re.fullmatch(r"#?[\w.-]{1,80}", name):
        raise ValueError(f'"{name}" is not a Slack channel. Give "#its-name" or its id.')
    return "#" + name.removeprefix("#").lower()


def _source_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(f'"{name}" cannot name a source. Use letters, digits, - and _ alone.')
    return name


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [item for item in re.split(r"\s*[,;]\s*", value.strip()) if item]
    return value


def _scalar(parse: Callable[[Any], object]) -> Callable[[object], object]:
    def parse_one(value: object) -> object:
        if value is None or isinstance(value, list | dict | bool):
            raise ValueError(_NOT_ONE_VALUE)
        return parse(value)

    return parse_one


def _in_a_list(value: object) -> object:
    """Not any iterable, as rules that span the entries look at them first."""
    if not isinstance(value, list | tuple):
        raise ValueError(_PLAIN_WORDS["tuple_type"])
    return value


def _one_value(value: object) -> object:
    if not isinstance(value, bool | int | float | str):
        raise ValueError(_NOT_ONE_VALUE)
    return value


InAList = BeforeValidator(_in_a_list)
AnyCase = BeforeValidator(
    lambda word: parsing.tidy(word).lower() if isinstance(word, str) else word
)
OneOrMore = BeforeValidator(_as_list)

Scalar = Annotated[bool | int | float | str, BeforeValidator(_one_value)]
Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_paragraphs)]
Line = Annotated[Text, AfterValidator(_joined)]
Word = Annotated[str, Field(min_length=1, max_length=80), AnyCase]
SourceName = Annotated[Word, AfterValidator(_source_name)]
ReviewId = Annotated[str, BeforeValidator(_scalar(parse_id)), written_as("string", "integer")]
Person = Annotated[str, BeforeValidator(_scalar(parsing.parse_person))]
Name = Annotated[
    str, Field(min_length=1, max_length=255), BeforeValidator(_scalar(parsing.parse_name))
]
Channel = Annotated[str, BeforeValidator(_scalar(_channel))]
Notify = Annotated[
    tuple[Annotated[Literal["slack", "email"], AnyCase], ...], OneOrMore, Field(min_length=1)
]
Zone = Annotated[str, BeforeValidator(_scalar(parsing.parse_zone))]
WholeNumber = BeforeValidator(_scalar(parsing.parse_whole_number))
Day = Annotated[date, BeforeValidator(_scalar(parsing.parse_date)), written_as("string")]
TimeOfDay = Annotated[
    time, BeforeValidator(_scalar(parsing.parse_time_of_day)), written_as("string")
]
Moment = Annotated[
    date | datetime,
    PlainValidator(_scalar(parsing.parse_moment)),
    PlainSerializer(lambda moment: moment.isoformat(), when_used="json"),
    written_as("string"),
]
Duration = Annotated[
    timedelta,
    BeforeValidator(_scalar(parsing.parse_duration)),
    PlainSerializer(lambda length: f"{length.total_seconds():.10g}s", when_used="json"),
    written_as("string", "integer"),
]

_PLAIN_WORDS = {
    "missing": "it is missing. Add it.",
    "string_type": "it must be text. Put it in quotes.",
    "string_too_short": "it is empty. Write something.",
    "string_too_long": "it is over the limit of {max_length:,} characters. Shorten it.",
    "too_long": "it has more than the limit of {max_length} entries. Remove some.",
    "too_short": "it is empty. Fill it in, or remove it.",
    "tuple_type": "it must be a list. Start each entry with a hyphen, or write [a, b].",
    "model_type": "it must be a set of keys and values, such as {{key: value}}.",
    "dict_type": "it must be a set of keys and values, such as {{key: value}}.",
    "literal_error": '"{input}" is not one of the choices. Use {expected}.',
    "greater_than_equal": "{input} is too small. Give at least {ge}.",
    "less_than_equal": "{input} is too large. Give at most {le}.",
    "greater_than": "it must be more than zero.",
    "bool_parsing": '"{input}" is neither true nor false. Write one of those.',
    "value_error": "{error}",
}


def nearest(key: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(key.lower(), known, n=1)), None)


def explain(error: ErrorDetails, known_keys: Iterable[str] = ()) -> str:
    """One of pydantic's errors as the field, the cause and the fix."""
    path = ".".join(str(part) for part in error["loc"] if not isinstance(part, int))[:120]
    cause = cause_in(error, known_keys)
    return f"{parsing.printable(path)}: {cause}" if path else cause


def cause_in(error: ErrorDetails, known_keys: Iterable[str] = ()) -> str:
    if error["type"] == "extra_forbidden":
        known = sorted(known_keys)
        near = nearest(str(error["loc"][-1]), known)
        fix = f"Did you mean {near}?" if near else f"The keys here are {', '.join(known)}."
        cause = f"there is no such key. {fix}"
    elif words := _PLAIN_WORDS.get(error["type"]):
        cause = words.format(input=str(error["input"])[:80], **error.get("ctx", {}))
    else:
        cause = f"{error['msg']}."
    return parsing.printable(cause)


M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], **values: object) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as invalid:
        raise ImpactReviewError("\n".join(explain(each) for each in invalid.errors())) from None


def checked_id(text: str) -> str:
    try:
        return parse_id(text)
    except ValueError as error:
        raise ImpactReviewError(str(error)) from None
