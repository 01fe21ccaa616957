"""What each reader was told about a review, known by its words and not by the product's keys."""

import re
from dataclasses import dataclass
from typing import Any

from benchmarks.faults.mail import Mail
from benchmarks.faults.warehouse import BREACH_BELOW, CHECKPOINTS
from impact_review import Plan

Message = dict[str, Any]

CHANGES = {
    "alert": "Guardrail alert: ",
    "alert ended": "The alert on ",
    "unseen": " cannot be watched.",
    "seen again": " is being watched again.",
}
# The last release, on whose workers a run begins, says "reached".
_FELL_TO = "(?:fell to|reached)"
_STOPPED = re.compile(r"cannot be watched|data is missing for|reads zero for", re.IGNORECASE)


@dataclass(frozen=True)
class Told:
    text: str
    # Set for a brief.
    day: int | None = None

    @property
    def change(self) -> str | None:
        """Of a guardrail's state, if that is what the message is for."""
        found = (name for name, words in CHANGES.items() if words in self.text)
        return None if self.day else next(found, None)

    @property
    def alerts(self) -> set[str]:
        """The days of each alert that it shows."""
        return set(re.findall(rf" {_FELL_TO} [\d,.]+ (?:a day over|on) ([\w ]+)[,.]", self.text))

    @property
    def shows_the_breach(self) -> bool:
        """By its figure, so that an alert on a partly loaded day does not pass for it."""
        figures = re.findall(rf"Orders {_FELL_TO} (\d+)", self.text.replace(",", ""))
        return any(int(each) < BREACH_BELOW for each in figures)

    @property
    def shows_the_stop(self) -> bool:
        return any("Orders" in it and _STOPPED.search(it) for it in self.text.splitlines())


def as_posted(message: Message) -> str:
    """The text before any edit, since closing a review edits its briefs."""
    return (message["edits"] or [message])[0]["text"]


def briefs_in(messages: list[Message], plan: Plan, day: int) -> list[Message]:
    asks = " · decision needed" if day == CHECKPOINTS[-1] else ""
    heading = f"Rehearsal · Day {day} · {plan.title}{asks}. "
    return [each for each in messages if as_posted(each).startswith(heading)]


def mails_on(mails: list[Mail], plan: Plan, occasion: str) -> list[Mail]:
    subject = f"Rehearsal · {occasion} · {plan.title}"
    return [each for each in mails if each.subject == subject]


def mailed_people(plan: Plan) -> list[str]:
    return [plan.owner, *plan.reviewers] if "email" in plan.notify else []


def told_to_each(plan: Plan, messages: list[Message], mails: list[Mail]) -> list[list[Told]]:
    """For Slack and for each person's mail, the briefs and notices in the order that they came."""
    by_mail = [_by_mail(plan, mails, person) for person in mailed_people(plan)]
    return [_in_slack(plan, messages), *by_mail] if "slack" in plan.notify else by_mail


def _in_slack(plan: Plan, messages: list[Message]) -> list[Told]:
    own = [each for each in messages if plan.title in as_posted(each)]
    days = {each["ts"]: day for day in CHECKPOINTS for each in briefs_in(own, plan, day)}
    return [
        Told(sections_of(each), days[each["ts"]]) if each["ts"] in days else Told(as_posted(each))
        for each in own
        if each["ts"] in days or as_posted(each).startswith(f"Rehearsal · {plan.title}: ")
    ]


def sections_of(message: Message) -> str:
    blocks = (message["edits"] or [message])[0]["blocks"]
    return "\n".join(each["text"]["text"] for each in blocks if "text" in each)


def _by_mail(plan: Plan, mails: list[Mail], person: str) -> list[Told]:
    """A mail program shows one of the copies that have the same id."""
    first: dict[str, Told] = {}
    for mail in (it for it in mails if it.to == person and it.subject.endswith(plan.title)):
        if " · Reminder · " not in mail.subject:
            day = re.match(r"Rehearsal · Day (\d+) · ", mail.subject)
            first.setdefault(mail.id, Told(mail.text, int(day[1]) if day else None))
    return list(first.values())
