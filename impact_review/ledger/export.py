"""Decision records for a team's repository, and a digest of them for an agent."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from impact_review.errors import ImpactReviewError
from impact_review.ledger.listing import closed_reviews
from impact_review.ledger.store import Ledger
from impact_review.review.amendments import target_of
from impact_review.review.reports.provenance import as_shown
from impact_review.review.reports.timeline import story
from impact_review.review.state import Review
from impact_review.review.summary import Summary
from impact_review.review.wording.status import supersession
from impact_review.review.wording.view import BriefView
from impact_review.templates.engine import Templates
from impact_review.templates.escaping import fenced
from impact_review.text_files import write_whole

# No review's id starts with an underscore, so no record can take this name.
DIGEST = "_digest.md"

_MARK = "<!-- Written by `impact-review export`, which will overwrite any edit. -->\n"


@dataclass
class Exported:
    written: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    # Somebody else's files, which stand where a record would go.
    left_alone: list[str] = field(default_factory=list)


def export(
    ledger: Ledger, templates: Templates, folder: Path, budget: int, rehearsals: bool
) -> Exported:
    closed, exported = closed_reviews(ledger.database, rehearsals=rehearsals), Exported()
    try:
        for summary in closed:
            record = _record(templates, ledger.load(summary["id"]), summary)
            _write(folder, _path_of(summary), record, exported)
        current = [each for each in closed if each["decision"] and not each["superseded"]]
        _write(folder, DIGEST, _digest(templates, current, budget), exported)
    except OSError as error:
        raise ImpactReviewError(
            f"{error.filename} cannot be read: {error.strerror}. Export to another folder."
        ) from None
    return exported


def _path_of(summary: Summary) -> str:
    declined = not summary["decision"] or summary["decision"]["decision"] == "reconsider"
    return f"declined/{summary['id']}.md" if declined else f"{summary['id']}.md"


def _record(templates: Templates, review: Review, summary: Summary) -> str:
    briefed, zone = review.current_brief, review.plan.zone
    brief = briefed and as_shown(review, briefed)
    return templates.render(
        "markdown/record.md.j2",
        summary=summary,
        superseded=supersession(summary),
        plan=review.plan,
        debrief=review.debrief,
        brief=brief,
        view=brief and BriefView(brief),
        story=[(at.astimezone(zone).date(), text) for at, text in story(review, people_only=True)],
        target=partial(target_of, review),
        fenced=fenced,
    )


def _digest(templates: Templates, current: list[Summary], budget: int) -> str:
    def page(count: int) -> str:
        shown = [each | {"path": _path_of(each)} for each in current[:count]]
        return templates.render("markdown/digest.md.j2", decisions=shown, more=len(current) - count)

    def is_too_long(count: int) -> bool:
        return len((_MARK + page(count)).encode()) > budget

    # No entry is under a byte long, and each one makes the page longer, so this can bisect.
    counts = range(min(len(current), budget) + 1)
    return page(max(bisect_left(counts, True, key=is_too_long) - 1, 0))


def _write(folder: Path, name: str, text: str, exported: Exported) -> None:
    path, content = folder / name, (_MARK + text).encode()
    # A checkout on Windows may have changed the line ends.
    existing = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
    if existing == content:
        exported.unchanged.append(name)
    elif path.is_symlink() or (existing and not existing.startswith(_MARK.encode())):
        exported.left_alone.append(name)
    else:
        write_whole(path, content)
        exported.written.append(name)
