"""The files that `init --source` writes, and what it says of them."""

import json
import shlex
from dataclasses import asdict, replace
from os.path import relpath
from pathlib import Path

from impact_review.cli.init import SAMPLE, new_review, owner_of, settings_file, write_all
from impact_review.cli.output import progress, say, say_columns, say_json
from impact_review.errors import ImpactReviewError
from impact_review.review.calendar import days
from impact_review.review_files.drafting import wording
from impact_review.review_files.drafting.draft import Draft, draft_from
from impact_review.review_files.drafting.entries import Entry
from impact_review.review_files.drafting.measures import Drafted
from impact_review.review_files.drafting.source import Choice, choose_source
from impact_review.review_files.library import Library
from impact_review.settings import FILE_NAME, Settings, find_file
from impact_review.templates.engine import Templates
from impact_review.text.english import capitalised, listed

# In this order, as far as the library has them.
_GUARDRAILS, _MOST_GUARDRAILS = ("tickets", "latency", "sign_ups", "revenue", "weekly_active"), 2
_SHOWN = ("from", "unit", "time", "time_is", "event", "flag", "variant")
# Long enough before the data ends for day 30 to be over.
_A_PAST_LAUNCH = days(45)


def draft_files(name: str, source: str, as_json: bool) -> None:
    settings, review, written = Settings(), new_review(name), []
    if source.lower() == "sample" and "sample" not in settings.sources:
        source, written = f"sqlite:///{SAMPLE}", write_all({}, sample=True)
    choice = choose_source(source, settings)
    with progress("Reading the schema"):
        draft = draft_from(choice, settings)
    draft = replace(draft, measures=[_beside_the_library(it, settings) for it in draft.measures])
    to_do = _what_the_settings_lack(choice, settings)
    files = _files(draft, review, choice, settings)
    kept = [str(path) for path in files if path.exists()]
    written += write_all(files, sample=False)
    if as_json:
        found = {"source": choice.name, **_as_json(draft), "to_do": to_do}
        return say_json({"review": str(review), "written": written, "kept": kept, **found})
    _say(draft)
    library = Path(relpath(settings.library))
    for verb, paths in (("Wrote", written), ("Kept, as they were there already:", kept)):
        metrics = [each for each in paths if Path(each).parent == library]
        places = [each for each in paths if each not in metrics]
        if metrics:
            places.append(f"{len(metrics)} files in {library}/" if metrics[1:] else metrics[0])
        if places:
            say(f"{verb} {listed(places)}.")
    for each in to_do:
        say(f"\n{each}")
    return say(
        "\nThat was step 1 of 3 to a first brief.\n"
        f"2. Edit {review}: give the date of a past launch, and say what you expected of it.\n"
        f"3. Run: impact-review preview {review}"
    )


def _beside_the_library(metric: Drafted, settings: Settings) -> Drafted:
    """A file of its name that holds a measure is taken for it. One that holds SQL is another."""
    library = Library(settings.library)
    try:
        if metric.name not in library.files or "measure" in library.keys_of(metric.name):
            return metric
    except ImpactReviewError:
        pass
    return replace(metric, name=f"{metric.name}_measure")


def _files(draft: Draft, review: Path, choice: Choice, settings: Settings) -> dict[Path, str]:
    about_the_source = {}
    if settings.sources.keys() - {choice.name}:
        about_the_source["source"] = choice.name
    if choice.is_new and find_file():  # So that it loads before the source has been added.
        about_the_source = {"source": choice.name, "dialect": draft.dialect}
    files = {Path(relpath(settings.tables)): wording.tables_file(draft, about_the_source)}
    present = Library(settings.library).files
    for each in draft.measures:
        path = present.get(each.name, settings.library / f"{each.name}.yaml")
        files[Path(relpath(path))] = wording.metric_file(each)
    goal, *others = draft.measures
    guardrails = [it for name in _GUARDRAILS for it in others if it.name.startswith(name)]
    files[review] = Templates(settings.templates).render(
        "terminal/drafted_review.yaml.j2",
        owner=owner_of(settings),
        source=choice.name,
        quoted=json.dumps,
        past_launch=draft.last_day - _A_PAST_LAUNCH,
        library=listed((each.name for each in draft.measures), most=len(draft.measures)),
        goal=goal,
        guardrails=guardrails[:_MOST_GUARDRAILS],
    )
    if not find_file():
        text = settings_file(settings, choice.name, sample=False)
        files[Path(FILE_NAME)] = f"{text}{_line_for(choice)}\n"
    return files


def _line_for(choice: Choice) -> str:
    return f"{choice.name} = {json.dumps(choice.to_write, ensure_ascii=False)}"


def _what_the_settings_lack(choice: Choice, settings: Settings) -> list[str]:
    to_do = []
    if choice.is_new and (file := find_file()):
        to_do.append(
            f"{relpath(file)} was not changed. Add this under its [sources]:\n  {_line_for(choice)}"
        )
    if choice.is_new and len(settings.sources) == 1:
        to_do.append(
            f'Once there are two sources, a review of "{next(iter(settings.sources))}" has to name '
            "it, with `source`."
        )
    if choice.to_export:
        to_do.append(
            "The URL's password, and any option that may be secret, went into no file. Put the "
            "whole URL in this variable before you go on:\n"
            f"  export {choice.variable}={shlex.quote(choice.to_export)}"
        )
    return to_do


def _as_json(draft: Draft) -> dict[str, object]:
    tables = (
        {
            "name": it.name,
            "taken_for": wording.taken_for(it),
            "keys": wording.keys_of(it),
            "notes": it.notes,
        }
        for it in draft.entries
    )
    reasons = draft.passed_over.items()
    return {
        "files": [asdict(each) for each in draft.files],
        "tables": list(tables),
        "passed_over": [{"table": it, "reason": why or "Not recognised."} for it, why in reasons],
        "metrics": [{"name": it.name, "title": it.title, "note": it.note} for it in draft.measures],
    }


def _say(draft: Draft) -> None:
    for file in draft.files:
        say(wording.visible(f"Read {file.place}:"))
        read = (["", each.name, wording.how_it_was_read(each)] for each in file.columns)
        say_columns([[wording.visible(cell) for cell in row] for row in read])
        for note in file.notes:
            say(wording.visible(note))
        say()
    if draft.entries:
        say("Guessed these tables:")
        say_columns([["", each.name, _about(each)] for each in draft.entries])
    if others := wording.passed_over(draft):
        say("\nPassed over:")
        say_columns([["", each] for each in others])
    say("\nDrafted these metrics:" if draft.entries else "Drafted these metrics from your tables:")
    rows = [
        ["", it.name, f"{it.title}. {it.note}" if it.note else it.title] for it in draft.measures
    ]
    say_columns([[wording.visible(cell) for cell in row] for row in rows])
    say()


def _about(entry: Entry) -> str:
    keys = wording.keys_of(entry)
    shown = [f"{key} {keys[key]}" for key in _SHOWN if key in keys]
    if entry.table.dimensions:
        shown.append(f"dimensions {listed(entry.table.dimensions)}")
    summary = f"{capitalised(wording.taken_for(entry))}: {'; '.join(shown)}."
    return wording.visible(" ".join([summary, *entry.notes]))
