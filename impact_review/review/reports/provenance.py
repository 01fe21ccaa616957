"""How a brief's plan came to be what it is."""

from impact_review.review import events
from impact_review.review.brief import Brief
from impact_review.review.calendar import Occasion, instant, local_date
from impact_review.review.state import Review
from impact_review.review.wording.manual import manual_caveat
from impact_review.text.english import LONGEST_REASON, counted, on_date, sentence, shortened


def provenance(review: Review, occasion: Occasion, *, amended_since: bool = False) -> str:
    _, when = when_pinned(review, occasion)
    text = "Pinned as a rehearsal of a past launch," if review.rehearsal else f"Pinned {when}"
    seals = f"seal {review.seals[0][:8]}"
    if amendments := len(review.versions) - 1:
        text += f" and given {counted(amendments, 'amendment')}"
        seals += f", now {review.seals[-1][:8]}"
    elif not amended_since:
        text += " and unchanged"
    text += f" ({seals}: the plan's fingerprint)."
    asked = review.reread_of(occasion)
    return f"{text} Read again for {who_and_why(asked)}" if asked else text


def as_shown(review: Review, briefed: events.Briefed, *, has_forms: bool = False) -> Brief:
    """A recorded brief, which says "unchanged" only while that is true."""
    brief = _for_a_reader_with_forms(review, briefed.brief) if has_forms else briefed.brief
    later = [each for each in review.all(events.Amended) if each.sequence > briefed.sequence]
    if not later:
        return brief
    then = provenance(review.up_to(briefed.sequence - 1), briefed.occasion, amended_since=True)
    when = on_date(later[0].at, review.plan.zone)
    note = f"The plan was amended {when}, after this brief, which keeps the targets of its day."
    return brief.model_copy(update={"provenance": f"{then} {note}"})


def _for_a_reader_with_forms(review: Review, brief: Brief) -> Brief:
    manual = {
        each.name: manual_caveat(review.plan, each, has_forms=True)
        for each in brief.metrics
        if each.manual
    }
    caveats = (manual[str(it.metric)] if it.code == "manual" else it for it in brief.caveats)
    return brief.model_copy(update={"caveats": tuple(caveats)})


def when_pinned(review: Review, occasion: Occasion) -> tuple[bool, str]:
    zone, pinned_at = review.plan.zone, review.pin.pinned_at
    event, began = "launch", review.launch
    if occasion.kind == "pilot" or began is None:
        event, began = "the pilot began", instant(occasion.live.start, zone)
    late = pinned_at > began
    side = "after" if late else "before"
    apart = abs((local_date(began, zone) - local_date(pinned_at, zone)).days)
    return late, f"{counted(apart, 'day') if apart else 'shortly'} {side} {event}"


def who_and_why(event: events.Command) -> str:
    reason = getattr(event, "reason", None) or ""
    return sentence(f"{event.by}: {shortened(reason, LONGEST_REASON)}")
