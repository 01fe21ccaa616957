"""What every part of a review file has in common."""

from collections.abc import Iterator, Mapping
from typing import Any, Self, cast

from pydantic import ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from impact_review.text.fields import Model, nearest, one_line

# The keys that lead to it from its section, and its cause and fix.
Conflict = tuple[tuple[str | int, ...], str]
# The sections in a list, by position.
Entries = dict[int, Mapping[str, Any]]


class FileSection(Model):
    """A part of the review file."""

    model_config = ConfigDict(extra="forbid", serialize_by_alias=True)

    @classmethod
    def written_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def entries(cls, written: object) -> Entries:
        """Those in a list. Anything else that was written there has an error of its own."""
        listed = enumerate(written if isinstance(written, list | tuple) else ())
        return {at: dict(each) for at, each in listed if isinstance(each, dict | cls)}

    @classmethod
    def lacks(cls, written: Mapping[str, Any], *keys: str) -> bool:
        """All of them. A misspelt key is one mistake, so it does not also count as absent."""
        known, given = cls.written_keys(), (key for key in written if written[key] is not None)
        return not any((key if key in known else nearest(str(key), known)) in keys for key in given)

    @classmethod
    def _conflicts(cls, written: Mapping[str, Any]) -> Iterator[Conflict]:
        """Mistakes that span several keys. Any of the values may itself be a mistake."""
        yield from ()

    @model_validator(mode="wrap")
    @classmethod
    def _report_everything(cls, written: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """By itself pydantic compares keys only once each is valid, so a file would take turns."""
        found = cls._conflicts(written) if isinstance(written, dict) else ()
        errors = [
            InitErrorDetails(type="value_error", loc=keys, input=written, ctx={"error": text})
            for keys, text in found
        ]
        if not errors:
            return validate(written)
        try:
            validate(written)
        except ValidationError as invalid:
            errors += cast("list[InitErrorDetails]", invalid.errors())
        raise ValidationError.from_exception_data(cls.__name__, errors)


def name_in(written: Mapping[str, Any], key: str) -> str:
    """As it will be once it is read, or empty if it is not text."""
    return one_line(name)[:120] if isinstance(name := written.get(key), str) else ""
