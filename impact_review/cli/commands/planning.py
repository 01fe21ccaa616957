"""Commands that take a review file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from impact_review.cli.commands.update import send
from impact_review.cli.options import (
    AsJson,
    By,
    Format,
    FormatOption,
    Reason,
    Rehearsals,
    ReviewFile,
    parsed,
)

commands = typer.Typer()

ReviewFiles = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Review files, or folders of them.")
]


@commands.command()
def schema(
    library: Annotated[bool, typer.Option("--library", help="That of a library metric.")] = False,
    as_json: AsJson = True,
) -> None:
    """Print the review file's JSON Schema, for an editor.

    Example: impact-review schema
    """
    from impact_review.cli.output import say_json
    from impact_review.review_files.load import library_schema, review_schema

    say_json(library_schema() if library else review_schema())


@commands.command()
def metrics(
    check: Annotated[
        bool, typer.Option("--check", help="Add each baseline and smallest visible change.")
    ] = False,
    sql: Annotated[
        str | None, typer.Option(metavar="NAME", help="Print this metric's SQL instead.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the metrics in the library.

    Example: impact-review metrics --check
    """
    from impact_review.cli.check import list_metrics, say_sql

    if sql is not None:
        say_sql(sql, as_json)
    elif not list_metrics(check, as_json):
        raise typer.Exit(1)


@commands.command()
def check(
    files: ReviewFiles,
    offline: Annotated[bool, typer.Option("--offline", help="Skip the database.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    rehearsals: Rehearsals = False,
    as_json: AsJson = False,
) -> None:
    """Validate review files, try their SQL, and say what each checkpoint will be able to see.

    Example: impact-review check onboarding-checklist.yaml
    """
    from impact_review.cli.check import check_files

    if not check_files(files, offline, rehearsals, as_json, strict=strict):
        raise typer.Exit(1)


@commands.command()
def preview(
    file: ReviewFile,
    day: Annotated[
        str | None,
        typer.Option(metavar="N", help="Days since launch. Default: the last checkpoint."),
    ] = None,
    launch: Annotated[
        str | None, typer.Option(metavar="DATE", help="A past launch. Default: the file's.")
    ] = None,
    format: FormatOption = Format.text,
    as_json: AsJson = False,
) -> None:
    """Show the brief for a past launch, now. Nothing is pinned.

    Example: impact-review preview onboarding-checklist.yaml --day 30 --launch 2026-03-05
    """
    from impact_review.cli.output import progress
    from impact_review.cli.show import say_brief
    from impact_review.measurement.preview import read_unpinned, unpinned_brief
    from impact_review.review_files.load import load_review
    from impact_review.settings import Settings
    from impact_review.text.parsing import parse_moment, parse_whole_number

    number = None if day is None else parsed("--day", parse_whole_number, day)
    plan = load_review(file)
    when = parsed("--launch", parse_moment, launch) if launch else None
    settings = Settings()
    with progress("Running the queries"):
        reading = read_unpinned(
            plan, plan.checkpoints[-1] if number is None else number, when, None, settings
        )
    brief = unpinned_brief(reading, settings)
    say_brief(brief, Format.json if as_json else format, lambda: reading)


@commands.command()
def start(
    files: ReviewFiles,
    launch: Annotated[
        str | None, typer.Option(metavar="WHEN", help="now, a date or an instant.")
    ] = None,
    rehearse: Annotated[
        str | None,
        typer.Option(metavar="SECONDS_PER_DAY", help="Replay a past launch on a fast clock."),
    ] = None,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Check a review, pin it and start its workflow.

    From here on the files no longer matter. Starting the same plan again changes nothing.

    Example: impact-review start onboarding-checklist.yaml --rehearse 0.5
    """
    from impact_review.cli.start import start_files
    from impact_review.text.parsing import parse_number

    pace = None if rehearse is None else float(parsed("--rehearse", parse_number, rehearse))
    start_files(files, launch, pace, by, as_json)


@commands.command()
def amend(
    file: ReviewFile,
    reason: Reason,
    review_id: Annotated[
        str | None,
        typer.Option("--id", help="Which review, such as a rehearsal. Default: the file's."),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(metavar="VERSION", help="The version that you edited, as `show` gave it."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first on a terminal.")] = False,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Replace a pinned plan, in the open. Every later brief shows what changed, who and why.

    It first shows the difference, and the old and new baseline and target.

    Example: impact-review amend onboarding-checklist.yaml --reason "The table was renamed."
    """
    from impact_review.cli.output import complain, progress, say
    from impact_review.client.amending import propose
    from impact_review.client.records import Records
    from impact_review.review_files.load import load_review

    plan, records = load_review(file), Records()
    review = records.review(review_id or plan.id)
    with progress("Reading the old and new baselines"):
        proposal = propose(review, plan, records.settings, by, base)
    show = complain if as_json else say
    changes = [f"* {each}" for each in proposal.changes]
    for line in (*changes, *proposal.sql_diff, *proposal.comparisons):
        show(line)
    if proposal.changes and sys.stdin.isatty() and not (yes or as_json):
        typer.confirm("Record this amendment?", abort=True)
    send(review.id, "amend", as_json, reason=reason, by=by, **proposal.fields)
