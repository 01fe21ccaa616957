"""A draft as YAML, and its guesses in words. Names and values from the database stay text."""

import io
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML

from impact_review.queries.files.columns import Column
from impact_review.review_files.drafting.draft import Draft
from impact_review.review_files.drafting.entries import Entry
from impact_review.review_files.drafting.measures import Drafted
from impact_review.review_files.drafting.names import Role
from impact_review.text.english import capitalised, listed

IN_UTC = "A time with no zone was taken for UTC. If it is local, add `time_is: local`."

_LINE = 100
_ROLES: dict[Role, str] = {
    "units": "sign-ups",
    "events": "events",
    "payments": "payments",
    "subscriptions": "subscriptions",
    "tickets": "support tickets",
    "requests": "requests, with their durations",
    "exposures": "exposures to a flag, for experiments",
    "actions": "things that units create",
    "daily": "figures by day",
    "records": "dated rows",
}


def taken_for(entry: Entry) -> str:
    if vendor := entry.guess.vendor:
        return f"events from {vendor.name}"
    return (
        "the units, each listed once" if entry.table.describes_units else _ROLES[entry.guess.role]
    )


def keys_of(entry: Entry) -> dict[str, Any]:
    keys = entry.table.model_dump(exclude_defaults=True, exclude={"source", "dialect"})
    if keys["from"] == entry.name:
        del keys["from"]
    if dimensions := keys.get("dimensions"):
        keys["dimensions"] = [key if key == sql else {key: sql} for key, sql in dimensions.items()]
    return keys


def passed_over(draft: Draft) -> list[str]:
    by_reason = defaultdict[str, list[str]](list)
    for table, reason in draft.passed_over.items():
        by_reason[reason or "Not recognised."].append(table)
    said = [f"{listed(tables)}: {reason}" for reason, tables in by_reason.items()]
    return [visible(each) for each in said]


def how_it_was_read(column: Column) -> str:
    return f"Cannot be used: {column.refusal}" if column.refusal else capitalised(column.contents)


def tables_file(draft: Draft, about_the_source: dict[str, str]) -> str:
    opening = ["Drafted by `impact-review init`. Correct what it guessed wrongly."]
    if any(each.table.time and each.table.time_is == "utc" for each in draft.entries):
        opening.append(IN_UTC)
    parts = [_comments(opening)]
    for entry in draft.entries:
        said = _comments([f"Taken for {taken_for(entry)}.", *entry.notes])
        parts.append(said + _yaml({entry.name: about_the_source | keys_of(entry)}))
    if others := passed_over(draft):
        parts.append(_comments(["Passed over:", *others]))
    return "\n".join(parts)


def metric_file(metric: Drafted) -> str:
    written = ("title", "unit", "measure", "absent_days", "guardrail")
    keys = {key: getattr(metric, key) for key in written}
    said = [f"Any review can take this metric with `use: {metric.name}`.", metric.note or ""]
    return _comments(said) + _yaml({key: value for key, value in keys.items() if value})


def visible(text: str) -> str:
    """A line break would end a comment, and YAML refuses some other characters even there."""
    return "".join(each if each.isprintable() else " " for each in text)


def _comments(sentences: Iterable[str]) -> str:
    lines = (line for each in sentences for line in textwrap.wrap(visible(each), _LINE - 2))
    return "".join(f"# {line}\n" for line in lines)


def _yaml(keys: dict[str, Any]) -> str:
    """In braces, unless that makes a line too long to read."""
    compact = _dumped(keys, braces=None)
    return compact if max(map(len, compact.splitlines())) <= _LINE else _dumped(keys, braces=False)


def _dumped(keys: dict[str, Any], braces: bool | None) -> str:
    page, yaml = io.StringIO(), YAML()
    yaml.default_flow_style, yaml.width = braces, 10_000
    yaml.indent(sequence=4, offset=2)
    yaml.dump(keys, page)
    return page.getvalue()
