"""Any order of commands and readings, against the real `apply`."""

import tempfile
from functools import cache
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from impact_review.ledger.audit import tampering
from impact_review.ledger.database import Database
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.agenda.tasks import next_task
from impact_review.review.reports.timeline import story
from impact_review.review.seal import SealedPlan
from tests.support.history import briefing
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, a_plan, day, pinning

people = st.sampled_from([OWNER, OWNER, REVIEWER, OUTSIDER])
dates = st.sampled_from([day(1), day(4), day(20)])


@cache
def empty_ledger():
    """Migrating a new file for each example took a third of the time."""
    with tempfile.TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{folder}/ledger.db")
        database.prepare()
        database.close()
        return Path(folder, "ledger.db").read_bytes()


class AnyOrder(RuleBasedStateMachine):
    """Keeps its own idea of the owner and the seal, from the answers alone."""

    @initialize(launch=st.sampled_from([None, day(1), day(1)]))
    def pin(self, launch):
        self.folder = tempfile.TemporaryDirectory()
        Path(self.folder.name, "ledger.db").write_bytes(empty_ledger())
        self.ledger = Ledger(f"sqlite:///{self.folder.name}/ledger.db")
        self.review = self.ledger.apply(
            "checklist", pinning(a_plan(launch=launch, metrics=[INVITES]))
        ).review
        self.owner, self.seal, self.closed = OWNER, self.review.sealed.seal, False
        self.accepted, self.under_way = [], []

    def teardown(self):
        if hasattr(self, "ledger"):
            assert tampering(self.ledger, "checklist") is None
            self.ledger.database.close()
            self.folder.cleanup()

    def apply(self, event):
        applied = self.ledger.apply("checklist", event)
        self.review = applied.review
        if applied.event:
            self.accepted.append(event)
        return applied.event is not None and not isinstance(applied.event, events.Refused)

    def as_decider(self, kind, by, **fields):
        happened = self.apply(kind(by=by, reason="Because.", **fields))
        assert not happened or (by in (self.owner, REVIEWER, HEAD) and not self.closed)
        return happened

    @rule(by=people, decision=st.sampled_from(["keep", "keep", "iterate", "reconsider"]))
    def decide(self, by, decision):
        asked = any(each.brief.decision_needed for each in self.review.briefs)
        if self.as_decider(events.Decided, by, decision=decision):
            assert asked or decision == "reconsider"
            self.closed = True

    @rule(by=people, kind=st.sampled_from([events.Snoozed, events.RereadAsked]))
    def snooze_or_reread(self, by, kind):
        self.as_decider(kind, by)

    @precondition(lambda self: len(self.accepted) > 8)
    @rule(by=people)
    def cancel(self, by):
        self.closed |= self.as_decider(events.Cancelled, by)

    @rule(by=people, to=people)
    def reassign(self, by, to):
        if self.as_decider(events.Reassigned, by, to=to):
            self.owner = to

    @rule(by=people, number=st.sampled_from([10, 45, 60]))
    def extend(self, by, number):
        self.as_decider(events.Extended, by, day=number)

    @rule(by=people, when=dates)
    def roll_back(self, by, when):
        self.as_decider(events.RolledBack, by, when=when)

    @rule(by=people, checkpoints=st.sampled_from([[7], [7, 30], [14]]), words=st.sampled_from("AB"))
    def amend(self, by, checkpoints, words):
        plan = SealedPlan.of(
            a_plan(launch=None, metrics=[INVITES], checkpoints=checkpoints, hypothesis=words)
        )
        if self.as_decider(events.Amended, by, plan=plan):
            self.seal = plan.seal

    @rule(when=dates, reason=st.sampled_from([None, "Wrong day."]))
    def launch(self, when, reason):
        self.apply(events.Launched(by=OUTSIDER, when=when, reason=reason))

    @precondition(lambda self: self.review.unread)
    @rule(finish_at_once=st.booleans())
    def begin_a_reading(self, finish_at_once):
        self.under_way.append(briefing(self.review, self.review.unread[0]))
        if finish_at_once:
            assert self.apply(self.under_way.pop()) != self.closed

    @precondition(lambda self: self.under_way)
    @rule()
    def finish_a_reading(self):
        reading = self.under_way.pop(0)
        if self.apply(reading):
            assert (reading.brief.seal, reading.launch, self.closed) == (
                self.seal,
                self.review.launch,
                False,
            )

    @precondition(lambda self: self.accepted)
    @rule(data=st.data())
    def repeat(self, data):
        again = data.draw(st.sampled_from(self.accepted))
        assert self.ledger.apply("checklist", again).review == self.review

    @invariant()
    def it_ends_at_most_once_and_until_then_always_has_a_next_step(self):
        review = self.review
        assert len(review.all(events.Decided) + review.all(events.Cancelled)) == self.closed
        labels = [each.brief.label + str(each.brief.day) for each in review.briefs]
        assert len(labels) == len(set(labels))
        assert self.closed or review.unread or review.decision_asked or review.launch is None
        assert next_task(review)
        assert story(review)


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(
    settings.get_profile("seeded"), max_examples=60, stateful_step_count=30
)
