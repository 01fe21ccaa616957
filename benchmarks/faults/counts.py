"""What went wrong, counted from the ledger and from Slack."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from math import isclose

from benchmarks.faults.people import Answer, Message, as_posted, briefs_in
from benchmarks.faults.play import Aftermath
from benchmarks.faults.warehouse import CHECKPOINTS
from impact_review import Brief
from impact_review.review import events
from impact_review.review.state import Review


@dataclass(frozen=True)
class _Checkpoint:
    recorded: list[Brief]
    posted: list[Message]
    figures: dict[str, tuple[float, float]]

    @property
    def lost(self) -> bool:
        return not (self.recorded and self.posted)

    @property
    def repeats(self) -> int:
        return max(len(self.recorded), len(self.posted), 1) - 1

    @property
    def wrong(self) -> bool:
        return not (all(map(self._shows, self.posted)) and all(map(self._agrees, self.recorded)))

    def _shows(self, message: Message) -> bool:
        """To every decimal given: a brief adds some when a range ends close to its target."""
        pattern = r"Invites: (\d+\.(\d+)%) \((\d+) of (\d+)\)"
        found = re.search(pattern, as_posted(message).replace(",", ""))
        observed = self.figures["invites"][1]
        return (
            found is not None
            and found[1] == f"{observed:.{len(found[2])}%}"
            and math.isclose(int(found[3]) / int(found[4]), observed)
        )

    def _agrees(self, brief: Brief) -> bool:
        given = {each.name: (each.baseline.value, each.observed.value) for each in brief.metrics}
        return all(
            value is not None and isclose(value, expected)
            for name, figures in self.figures.items()
            for value, expected in zip(given.get(name, (None, None)), figures, strict=True)
        )


def failures(run: Aftermath) -> dict[str, int]:
    """Every one of these should be 0."""
    checkpoints = _checkpoints(run)
    briefs = {message["ts"] for each in checkpoints for message in each.posted}
    others = [message for message in run.messages if message["ts"] not in briefs]
    undecided = {each.id for each in run.reviews.values() if not each.decision}
    return {
        "Briefs lost": sum(each.lost for each in checkpoints),
        "Briefs repeated": sum(each.repeats for each in checkpoints),
        "Briefs with wrong figures": sum(each.wrong for each in checkpoints),
        "Pins and decisions missing from Slack": _unannounced(run),
        "Other messages repeated": len(others) - len({as_posted(each) for each in others}),
        "Accepted decisions lost": _losses(run)[False],
        "Stalled runs": len(run.unfinished | undecided),
        "Workers that exited by themselves": run.worker_exits,
        "Faults not injected": run.not_injected,
    }


def work_done(run: Aftermath) -> dict[str, int]:
    """How much there was to get wrong, and the marks that the faults left."""
    recorded = Counter(type(event) for each in run.reviews.values() for event in each.events)
    told = Counter(each.status for each in run.answers)
    senders = Counter(each.review for each in run.answers)
    return {
        "Reviews": len(run.plans),
        "Fewest reviews under way at a fault": min(
            (it.under_way for it in run.injected), default=0
        ),
        "Briefs": recorded[events.Briefed],
        "Messages in Slack": len(run.messages),
        "Delivery attempts that failed": recorded[events.Undelivered],
        "Readings put off": recorded[events.Postponed],
        "Runs restarted": sum(
            bool(it.after) for each in run.reviews.values() for it in each.all(events.Resumed)
        ),
        "Losses to a restore, reported": recorded[events.Lost],
        "Decisions among them, made again": len({each.review for each in run.reported_lost}),
        "Decisions among them, where a rival's stands": _losses(run)[True],
        "Reviews decided by two people at once": sum(count > 1 for count in senders.values()),
        **{f"Decisions answered {each}": told[each] for each in ("recorded", "queued", "refused")},
    }


def _checkpoints(run: Aftermath) -> list[_Checkpoint]:
    return [
        _Checkpoint(
            [each.brief for each in run.reviews[review_id].briefs if each.brief.day == day],
            briefs_in(run.messages, plan, day),
            run.warehouse.figures(plan.launch, day),
        )
        for review_id, plan in run.plans.items()
        for day in CHECKPOINTS
    ]


def _unannounced(run: Aftermath) -> int:
    in_slack, missing = {message["ts"] for message in run.messages}, 0
    for review in run.reviews.values():
        shown = {each.message for each in review.all(events.Delivered) if each.ts in in_slack}
        owed = [*review.all(events.Pinned), *review.all(events.Decided)]
        missing += sum(event.sequence not in shown for event in owed)
    return missing


def _losses(run: Aftermath) -> Counter[bool]:
    """Accepted decisions that do not stand, by whether the review has said that it lost them."""
    answers = ((each, run.reviews[each.review]) for each in run.answers)
    return Counter(_was_reported(*each) for each in answers if _is_lost(*each))


def _was_reported(answer: Answer, review: Review) -> bool:
    """A restore erased one answer of a race, and the other person's decision stands."""
    erased = {"decided", "refused"} if answer.status == "queued" else {"decided"}
    return bool(review.decision) and any(
        erased & set(each.kinds) and each.until >= answer.sent for each in review.all(events.Lost)
    )


def _is_lost(answer: Answer, review: Review) -> bool:
    if answer.status == "refused":
        return False
    stands = review.decision
    if stands and all(getattr(stands, name) == sent for name, sent in answer.fields.items()):
        return False
    # A queued decision may lose a race, but the ledger must then say so.
    refused = {each.request_id for each in review.all(events.Refused)}
    return not (answer.status == "queued" and stands and answer.fields["request_id"] in refused)
