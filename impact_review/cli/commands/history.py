"""Commands that bring back what was learned."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from impact_review.cli.commands.update import send
from impact_review.cli.options import AsJson, By, Reason, Rehearsals, ReviewId, Tag, parsed

commands = typer.Typer()


@commands.command("next")
def next_(
    review_id: ReviewId,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: print it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Draft the follow-up review, with the same SQL and the observed values to start from.

    Example: impact-review next onboarding-checklist --out onboarding-checklist-v2.yaml
    """
    from impact_review.cli.output import say, say_json, write_new_file
    from impact_review.client.records import Records
    from impact_review.review_files.follow_up import draft_follow_up

    records = Records()
    draft_id, text = draft_follow_up(records.ledger, records.review(review_id))
    if out:
        write_new_file(out, text)
    if as_json:
        say_json({"id": draft_id, "file": out and str(out), "text": text})
    else:
        wrote = f"Wrote {draft_id} to {out}. Write its expectation, then check and start it."
        say(wrote if out else text)


@commands.command()
def recall(
    words: Annotated[list[str], typer.Argument(metavar="WORDS")],
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many to show.")] = 10,
    rehearsals: Rehearsals = False,
    as_json: AsJson = False,
) -> None:
    """Search hypotheses, reasons, notes and debriefs, the best match first.

    Example: impact-review recall permissions screen
    """
    from impact_review.cli.output import say, say_json
    from impact_review.client.records import Records
    from impact_review.review.wording.status import as_a_hit

    hits = Records().recall(" ".join(words), most=limit, rehearsals=rehearsals)
    if as_json:
        say_json(hits)
    else:
        say("\n\n".join(map(as_a_hit, hits)) or "Nothing matches. Try fewer or other words.")


@commands.command()
def supersede(
    review_id: ReviewId,
    reason: Reason,
    mistaken: Annotated[
        bool, typer.Option("--mistaken", help="It was wrong, not just replaced.")
    ] = False,
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Mark a decision as no longer current. Nothing is erased.

    Example: impact-review supersede onboarding-checklist --reason "Onboarding was rebuilt."
    """
    send(review_id, "supersede", as_json, reason=reason, mistaken=mistaken, by=by)


@commands.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Such as docs/decisions.")],
    budget: Annotated[
        int, typer.Option(metavar="BYTES", min=512, help="The digest's size.")
    ] = 8000,
    rehearsals: Rehearsals = False,
    as_json: AsJson = False,
) -> None:
    """Write a Markdown record of each closed review, and a digest for an AGENTS.md.

    Example: impact-review export docs/decisions
    """
    from impact_review.cli.output import complain, progress, say, say_json
    from impact_review.client.records import Records
    from impact_review.ledger.export import DIGEST, export
    from impact_review.templates.engine import Templates

    records = Records()
    templates = Templates(records.settings.templates)
    with progress("Exporting"):
        done = export(records.ledger, templates, folder, budget, rehearsals)
    for name in done.left_alone:
        complain(f"{folder / name} is not ours, so it was left alone. Move it to get the record.")
    if as_json:
        say_json(vars(done))
    else:
        say(f"{len(done.written)} written, {len(done.unchanged)} unchanged.")
        if DIGEST not in done.left_alone:
            say(f"The digest is {folder / DIGEST}.")


class ReportFormat(StrEnum):
    markdown = "markdown"
    html = "html"
    csv = "csv"


@commands.command()
def report(
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day of launch.")
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="The last day of launch.")
    ] = None,
    tag: Tag = None,
    format: Annotated[ReportFormat, typer.Option(case_sensitive=False)] = ReportFormat.markdown,
    rehearsals: Rehearsals = False,
) -> None:
    """Print what launched, what was expected, what happened and what was decided.

    Example: impact-review report --from 2026-10-01 --to 2026-12-31 --format html
    """
    from impact_review.cli.output import say
    from impact_review.client.records import Records
    from impact_review.templates.engine import Templates
    from impact_review.text.parsing import parse_date

    first = parsed("--from", parse_date, start) if start else None
    last = parsed("--to", parse_date, end) if end else None
    records = Records()
    found = records.report(first, last, tag, rehearsals=rehearsals)
    name = "html/report_file.html.j2" if format == "html" else "markdown/report.md.j2"
    templates = Templates(records.settings.templates)
    say((found.as_csv() if format == "csv" else templates.render(name, report=found)).rstrip())


@commands.command()
def debrief(
    review_id: ReviewId,
    surprise: Annotated[
        str, typer.Option(metavar="TEXT", help="One thing that surprised the team.")
    ],
    assumption: Annotated[str, typer.Option(metavar="TEXT", help="The assumption under it.")],
    change: Annotated[str, typer.Option(metavar="TEXT", help="One change to how the team works.")],
    signal: Annotated[
        str, typer.Option(metavar="TEXT", help="What will show that the change helped.")
    ],
    review_on: Annotated[str, typer.Option(metavar="DATE", help="When to come back to it.")],
    by: By = None,
    as_json: AsJson = False,
) -> None:
    """Record what a launch taught about how the team works. It comes back for a decision.

    Example: impact-review debrief onboarding-checklist --surprise "Support was swamped."
    --assumption "Roles explain themselves." --change "Support sees each design first."
    --signal "No launch doubles contacts." --review-on 2027-06-01
    """
    parts = {"surprise": surprise, "assumption": assumption, "change": change, "signal": signal}
    send(review_id, "debrief", as_json, review_on=review_on, by=by, **parts)
