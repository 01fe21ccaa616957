"""Which columns a measure may be broken down by.

A goal is judged like for like, within each dimension. By a column that the launch itself changes,
such as a plan, that would explain a real effect away. So only columns known to be fixed are taken.
"""

import re
from collections import defaultdict

from impact_review.review.measure import MAX_DIMENSIONS
from impact_review.review_files.drafting.database import Database
from impact_review.review_files.drafting.entries import Entry
from impact_review.text.english import listed

# Half of what `check` allows, as it reads more days and a column gains values.
_MOST_VALUES = 100
_AT_FIRST = "((sign_?up|registration|acquisition|first(_touch)?|initial|original)_)?"
_DEVICE = f"{_AT_FIRST}(context_)?(platform|os(_name)?|device(_(type|category))?|browser)"
_PLACE = f"{_AT_FIRST}(geo_|mp_)?(country(_code)?|region|market)"
_ORIGIN = f"{_AT_FIRST}((utm|marketing|referral|traffic|lead)_)?(channel|source|medium)"
_REASONS = {
    "personal": re.compile(
        r"(^|_)(e?mail|(first|last|full|user|display)_?name|phone|address|ip|city|zip|postal|gender"
        r"|sex|age|birth\w*|dob|password|token)(_|$)|^name$"
    ),
    "today's state, which a launch could change": re.compile(
        r"(^|_)(plan|status|tier|lifecycle|stage|state|role|segment|level|subscription|version"
        r"|seats|mrr|score|paying)(_|$)|^(is|has|last|current)_"
    ),
}
_UNKNOWN = "not known to be fixed"


def add_dimensions(database: Database, entry: Entry) -> None:
    guess, table = entry.guess, entry.table
    if guess.role not in ("units", "events", "requests", "daily", "records"):
        return  # They have those of their units.
    # An event's `source` is more often a screen of the product, which a launch does change.
    patterns = (
        (_DEVICE, _PLACE) if guess.role != "units" else (_ORIGIN, _DEVICE, _PLACE, "industry")
    )
    fixed = {each: entry.sql(each) for each in guess.listed.find(*patterns)}
    if guess.vendor:
        has = guess.listed.columns
        fixed |= {key: it for key, it in guess.vendor.nested.items() if it.partition(".")[0] in has}
    kept, left_out = dict[str, str](), defaultdict[str, list[str]](list)
    probe = database.probe(table)
    for (name, sql), values in zip(
        fixed.items(), fixed and probe.sample([*fixed.values()]), strict=True
    ):
        filled = [each for each in values if each not in (None, "")]
        if 2 * len(filled) <= len(values):
            # It may be filled in only when a unit pays, or does whatever the launch is about.
            left_out["mostly empty"].append(name)
        elif not all(isinstance(each, str | int) for each in filled):
            left_out["not text"].append(name)
        elif len(kept) == MAX_DIMENSIONS:
            left_out[f"past the first {MAX_DIMENSIONS}"].append(name)
        elif 1 < (count := probe.values_of(sql)) <= _MOST_VALUES:
            kept[name] = sql
        else:
            left_out["too many values" if count > 1 else "one value"].append(name)
    entry.set(dimensions=kept)
    for name in guess.listed.columns:
        if name not in fixed and (reason := _reason_against(entry, name)):
            left_out[reason].append(name)
    if left_out:
        parts = (f"{listed(columns)} ({reason})" for reason, columns in left_out.items())
        entry.notes.append(f"Left out of its dimensions: {'; '.join(parts)}.")


def _reason_against(entry: Entry, name: str) -> str | None:
    """None for a column that nobody would look for among them, such as a key or a time."""
    guess = entry.guess
    is_used = name in entry.sample or name in (*guess.times, *guess.listed.times)
    if is_used or re.search(r"(^|_)(id|uuid|at|on|date|time|ts|timestamp|ms)$", name):
        return None
    reason = next((reason for reason, it in _REASONS.items() if it.search(name)), None)
    return reason or (_UNKNOWN if guess.role == "units" else None)
