"""What went wrong, counted from the ledger, Slack, the mail and what was planted."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from math import isclose

from benchmarks.faults.faults import MOST_COPIES
from benchmarks.faults.mail import Mail
from benchmarks.faults.news import (
    CHANGES,
    Message,
    Told,
    as_posted,
    briefs_in,
    mailed_people,
    mails_on,
    sections_of,
    told_to_each,
)
from benchmarks.faults.people import Answer
from benchmarks.faults.play import Aftermath
from benchmarks.faults.warehouse import CHECKPOINTS, Figures
from impact_review import Brief
from impact_review.review import events
from impact_review.review.state import Review

# A stop is told at the second reading that sees it, and one more may have begun before it.
_READINGS_TO_NOTICE = 3


@dataclass(frozen=True)
class _Checkpoint:
    # Each with the figures that it may have: two sets, if its table changed as it was read.
    recorded: list[tuple[Brief, list[Figures]]]
    for_slack: bool
    posted: list[Message]
    mailed: list[Mail]
    share: float

    @property
    def lost(self) -> bool:
        return not self.recorded or (self.for_slack and not self.posted)

    @property
    def repeats(self) -> int:
        return max(len(self.recorded), len(self.posted), 1) - 1

    @property
    def wrong(self) -> bool:
        texts = [*map(sections_of, self.posted), *(each.text for each in self.mailed)]
        agreed = (any(_agrees(brief, it) for it in held) for brief, held in self.recorded)
        return not (all(map(self._shows, texts)) and all(agreed))

    def _shows(self, text: str) -> bool:
        """To every decimal given: a brief adds some when a range ends close to its target."""
        found = re.search(r"Invites\*?: .*\n.* Observed \*?(\d+\.?(\d*)%)", text)
        return found is not None and found[1] == f"{self.share:.{len(found[2])}%}"


def _agrees(brief: Brief, figures: Figures) -> bool:
    given = {each.name: (each.baseline.value, each.observed.value) for each in brief.metrics}
    return all(
        value is not None and isclose(value, expected)
        for name, pair in figures.items()
        for value, expected in zip(given.get(name, (None, None)), pair, strict=True)
    )


def failures(run: Aftermath) -> dict[str, int]:
    """Every one of these should be 0."""
    checkpoints = _checkpoints(run)
    briefs = {message["ts"] for each in checkpoints for message in each.posted}
    others = [message for message in run.messages if message["ts"] not in briefs]
    told = _told(run)
    undecided = {each.id for each in run.reviews.values() if not each.decision}
    return {
        "Briefs lost": sum(each.lost for each in checkpoints),
        "Briefs repeated": sum(each.repeats for each in checkpoints),
        "Briefs with wrong figures": sum(each.wrong for each in checkpoints),
        "Pins and decisions missing from Slack": _unannounced(run),
        "Other messages repeated": len(others) - len({as_posted(each) for each in others}),
        "Briefs, alerts and decisions never mailed": sum(_unmailed(run, it) for it in run.plans),
        "Mails with more than three copies": _too_many(run, between_restores=True),
        "Breaches that nobody was told of": sum(
            _untold(run, review_id, it.breach, told[review_id], lambda each: each.shows_the_breach)
            for review_id, it in run.planted.items()
            if it.breach
        ),
        "Stopped guardrails that nobody was told of": sum(
            _untold(run, review_id, it.stop, told[review_id], lambda each: each.shows_the_stop)
            for review_id, it in run.planted.items()
            if it.stop
        ),
        "Changes of state announced twice": sum(
            _repeats(reader, run.planted[review_id].changes if review_id in run.planted else {})
            for review_id, readers in told.items()
            for reader in readers
        ),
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
    planted = run.planted.values()
    changes = Counter(it.change for each in _told(run).values() for it in each[0])
    before = [it for it in run.reviews.values() if it.events and it.pin.at < run.upgraded]
    return {
        "Reviews": len(run.plans),
        "Reviews that use mail": sum("email" in each.notify for each in run.plans.values()),
        "Reviews pinned by the release": len(before),
        "Those with a brief still to come at the upgrade": sum(
            any(it.at > run.upgraded for it in each.briefs) for each in before
        ),
        "Fewest reviews under way at a fault": min(
            (it.under_way for it in run.injected), default=0
        ),
        "Briefs": recorded[events.Briefed],
        "Messages in Slack": len(run.messages),
        "Mails": len(run.mails),
        "Extra copies among them": len(run.mails) - len(_copies(run.mails)),
        "Mails with more than three copies across restores": _too_many(run, between_restores=False),
        "Breaches planted": sum(bool(each.breach) for each in planted),
        "Guardrails stopped": sum(bool(each.stop) for each in planted),
        "Data faults mended": sum(each.mended for each in planted),
        **{f"Changes announced: {name}": changes[name] for name in CHANGES},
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
            [
                (each.brief, _held_for(run, review_id, each))
                for each in run.reviews[review_id].briefs
                if each.brief.day == day
            ],
            "slack" in plan.notify,
            briefs_in(run.messages, plan, day),
            mails_on(run.mails, plan, f"Day {day}"),
            run.warehouse.figures(plan.launch, day)["invites"][1],
        )
        for review_id, plan in run.plans.items()
        for day in CHECKPOINTS
    ]


def _held_for(run: Aftermath, review_id: str, briefed: events.Briefed) -> list[Figures]:
    day = briefed.brief.day
    fixed = run.warehouse.figures(run.plans[review_id].launch, day)
    if review_id not in run.tables:
        return [fixed]
    # Rows that were kept from before the brief fell due are no excuse.
    due = run.reviews[review_id].real_time(briefed.due)
    since = max(due, run.queried[review_id, briefed.sequence])
    held = run.tables[review_id].figures(day, since, briefed.at)
    return [{"invites": fixed["invites"], "orders": each} for each in held]


def _told(run: Aftermath) -> dict[str, list[list[Told]]]:
    return {name: told_to_each(plan, run.messages, run.mails) for name, plan in run.plans.items()}


def _untold(
    run: Aftermath,
    review_id: str,
    planted: tuple[int, datetime],
    readers: list[list[Told]],
    tells: Callable[[Told], bool],
) -> bool:
    """The last brief will do only if the faults left today's watch no chance to say it sooner."""
    day, written = planted
    readings = sum(
        each.at > max(written, run.upgraded)
        and (each.due.date() - run.plans[review_id].launch).days >= day
        for each in run.reviews[review_id].all(events.Tried)
    )
    too_late = CHECKPOINTS[-1:] if readings >= _READINGS_TO_NOTICE else ()
    return not all(any(tells(it) and it.day not in too_late for it in each) for each in readers)


def _repeats(reader: list[Told], planted: Mapping[str, int]) -> int:
    """Messages beyond the changes that were planted, and alerts that a brief had already shown."""
    shown: set[str] = set()
    said, again = Counter[str](), 0
    for each in reader:
        if each.change == "alert" and each.alerts & shown:
            again += 1
        elif each.change:
            said[each.change] += 1
        shown |= each.alerts
    # No table stops twice. And one of any kind may be a false alarm, but is not yet a repeat.
    return again + sum(max(count - (planted.get(it) or 1), 0) for it, count in said.items())


def _unmailed(run: Aftermath, review_id: str) -> int:
    plan, review = run.plans[review_id], run.reviews[review_id]
    owed = [(f"Day {day}", "") for day in CHECKPOINTS]
    owed += [
        ("Guardrail alert", it.alert.text) for it in review.all(events.Alerted) if not it.quiet
    ]
    owed += [("Decided", each.reason) for each in review.all(events.Decided)]
    return sum(
        not any(it.to == person and words in it.text for it in mails_on(run.mails, plan, occasion))
        for person in mailed_people(plan)
        for occasion, words in owed
    )


def _too_many(run: Aftermath, *, between_restores: bool) -> int:
    stretches: dict[int, list[Mail]] = {}
    for mail in run.mails:
        stretches.setdefault(mail.restores if between_restores else 0, []).append(mail)
    return sum(it > MOST_COPIES for mails in stretches.values() for it in _copies(mails).values())


def _copies(mails: list[Mail]) -> Counter[tuple[str, ...]]:
    """By the subject and the opening line, so that a copy under a new id counts too."""
    return Counter((it.to, it.subject, *it.text.splitlines()[2:3]) for it in mails)


def _unannounced(run: Aftermath) -> int:
    in_slack, missing = {message["ts"] for message in run.messages}, 0
    for review in (it for it in run.reviews.values() if "slack" in run.plans[it.id].notify):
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
