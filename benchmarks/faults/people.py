"""People who start rehearsals, read Slack or mail and decide, whatever is broken at the time."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random

from temporalio.client import Client

from benchmarks.faults.news import Told, briefs_in, mails_on, told_to_each
from benchmarks.faults.rig import Rig
from benchmarks.faults.warehouse import CHECKPOINTS
from impact_review import ImpactReviewError, Plan, Reviews
from impact_review.review import events
from impact_review.review.state import Review
from tests.support.plans import OWNER, REVIEWER

_RACE_EVERY = 3


@dataclass(frozen=True)
class Answer:
    """A decision as it was sent, and what its sender was told."""

    review: str
    fields: dict[str, str]
    status: str
    sent: datetime


class People:
    def __init__(self, client: Client, rig: Rig) -> None:
        self._rig = rig
        self.upgraded = asyncio.Event()
        # A start does not wait for a worker, so the fault that follows can strike its first step.
        self._starter = Reviews(client, rig.settings, patience=timedelta())
        self._decider = Reviews(client, rig.settings, patience=timedelta(seconds=3))
        self.plans: dict[str, Plan] = {}
        self.answers: list[Answer] = []
        self.reported_lost: list[Answer] = []
        self.deciding: list[asyncio.Task[None]] = []

    async def start(self, plan: Plan, seconds_per_day: float, random: Random) -> str:
        senders = [OWNER] if len(self.plans) % _RACE_EVERY else [OWNER, REVIEWER]
        if self.upgraded.is_set():
            review_id = (await self._starter.start(plan, rehearse=seconds_per_day, by=OWNER)).id
        else:
            review_id = await asyncio.to_thread(self._rig.release.start, plan, seconds_per_day)
        self.plans[review_id] = plan
        choices = dict(zip(senders, random.sample(["keep", "iterate"], 2), strict=False))
        deciding = self._decide(review_id, choices, delay=random.uniform(0, 2))
        self.deciding.append(asyncio.create_task(deciding))
        return review_id

    def told(self, plan: Plan) -> list[list[Told]]:
        return told_to_each(plan, self._rig.slack.messages, self._rig.mailbox.mails)

    def _have_been_asked(self, plan: Plan) -> bool:
        last = CHECKPOINTS[-1]
        in_slack = briefs_in(self._rig.slack.messages, plan, last)
        return bool(in_slack or mails_on(self._rig.mailbox.mails, plan, f"Day {last}"))

    async def _decide(self, review_id: str, choices: dict[str, str], delay: float) -> None:
        # They decide with today's client, which would migrate the ledger under the release.
        await self.upgraded.wait()
        while not self._have_been_asked(self.plans[review_id]):
            await asyncio.sleep(0.25)
        await asyncio.sleep(delay)
        await asyncio.gather(*(self._send(review_id, *choice) for choice in choices.items()))

    async def repeat_if_lost(self, review: Review) -> None:
        """Only once the product has said that a restore lost the decision."""
        losses = [each for each in review.all(events.Lost) if "decided" in each.kinds]
        if review.decision or not losses:
            return
        for each in self.answers:
            if each.review == review.id and each.status != "refused":
                self.reported_lost.append(each)
        self.answers = [each for each in self.answers if each.review != review.id]
        await self._send(review.id, OWNER, "keep", again=len(self.reported_lost))

    async def _send(self, review_id: str, by: str, decision: str, again: int = 0) -> None:
        fields = {
            "by": by,
            "decision": decision,
            "reason": f"What {by} made of {review_id}." + f" Sent again, {again}." * bool(again),
            "request_id": f"decision-{again}-of-{by}",
        }
        sent = datetime.now(UTC)
        while True:
            try:
                outcome = await self._decider.send(review_id, "decide", **fields)
            except ImpactReviewError:
                # Only after an error: sending a queued decision again would hide its loss.
                await asyncio.sleep(0.5)
            else:
                self.answers.append(Answer(review_id, fields, outcome.status, sent))
                return
