"""The form that amends a plan."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial

from impact_review.client.amending import Proposal, proposal_of
from impact_review.frontends.flows.editing import Editor
from impact_review.frontends.flows.flow import FlowOnAReview, Preview, Request, fingerprint_of
from impact_review.frontends.flows.plan_questions import (
    answers_that_give,
    people_in,
    questions_about,
)
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.outlook import Outlooks
from impact_review.frontends.new_review.preview import placed_on_the_form, warnings_in
from impact_review.frontends.new_review.questions import HYPOTHESIS, TITLE
from impact_review.review import events
from impact_review.review.amendments import next_version, undone_by, version_of, with_pinned_sql
from impact_review.review.calendar import planned_launch
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, Form, FormField, MistakesError
from impact_review.review.rules.consequences import unfamiliar
from impact_review.review.rules.forms import FORMS
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.review.wording.figures import describe_target
from impact_review.review.wording.view import Section
from impact_review.text.english import capitalised, listed, sentence

_WORDS = "Title and hypothesis"
_PLANNED = FormField(
    "launch", "When is it planned?", "line", hint="Such as 2027-03-05.", fold="Planned launch"
)
_IN_THE_OPEN = (
    "Every later brief will say that the plan was amended, and why. It will show the first "
    "target too, and the totals go on judging by that one."
)


class Amending(FlowOnAReview):
    @cached_property
    def _editor(self) -> Editor:
        return Editor(Offer(self.records.settings), _with_its_people(self.review))

    @cached_property
    def form(self) -> Form:
        review, initial = self.review, answers_that_give(self._editor.plan)
        # A later reading that has been booked is the last day, whatever the plan says.
        fixed = ["last_day"] if review.last(events.Extended) else []
        asked = questions_about(self._editor.plan, self._editor.offer)
        questions = [
            *(each for each in asked if each.name not in fixed),
            replace(TITLE, fold=_WORDS),
            replace(HYPOTHESIS, fold=_WORDS),
        ]
        if review.awaits_its_launch:
            questions.append(replace(_PLANNED, optional=review.launch is None))
        if review.awaits_its_launch and review.launch and review.plan.launch:
            initial["launch"] = review.plan.launch.isoformat()
        questions.append(FormField("reason", "Why?"))
        return replace(
            FORMS["amend"], questions=tuple(questions), initial=initial, submit="Check it"
        )

    def request(self, answers: Answers, shown: str) -> Request:
        self.form.require_answers(answers)
        review, launch = self.review, answers.get("launch", self.review.plan.launch)
        edited = with_pinned_sql(self._editor.edited(answers, launch=launch), review.plan)
        self._require_days_to_come(edited)
        plan, settings = self._with_only_changed_people(edited), self.records.settings
        # A query that is broken must not stop anyone from changing the people.
        reads_the_same = next_version(review, plan).seal == review.sealed.seal
        with placed_on_the_form(plan):
            base = version_of(review.sealed)
            proposal = proposal_of(review, plan, settings, base, offline=reads_the_same)
        if not proposal.changes:
            raise MistakesError({"": "That is the plan as it stands. Change an answer."})
        fingerprint = fingerprint_of(answers, proposal.base, version_of(proposal.plan))
        send = partial(self.send, fields=proposal.fields | {"reason": answers["reason"]})
        return Request(send, fingerprint, partial(self._preview, proposal, fingerprint))

    def _require_days_to_come(self, plan: Plan) -> None:
        review, launch = self.review, planned_launch(plan)
        if plan.launch != review.plan.launch and launch and launch < datetime.now(UTC):
            fix = f'If it has launched, choose "{FORMS["launch"].label}".'
            raise MistakesError({"launch": f"That has passed. {fix}"})
        read = max((it.day for it in review.occasions if review.briefs_on(it)), default=0)
        if plan.checkpoints != review.plan.checkpoints and plan.checkpoints[-1] < read:
            raise MistakesError({"last_day": f"Day {read} has been read. Give that day or later."})

    def _with_only_changed_people(self, edited: Plan) -> Plan:
        """The plan still names those who have handed over, and the form names their successors."""
        review, typed, now = self.review, people_in(edited), people_in(self._editor.plan)
        untouched = (key for key in typed if typed[key] == now[key])
        plan = edited.model_copy(update={key: getattr(review.plan, key) for key in untouched})
        amended = events.Amended(by=self.sender.name, plan=SealedPlan.of(plan), reason="To see.")
        for key, people in people_in(_with_its_people(review.after(amended))).items():
            if people != typed[key]:
                fix = f'To undo that, choose "{FORMS["handover"].label}".'
                raise MistakesError({key: f"One of these has been replaced since. {fix}"})
        return plan

    def _preview(self, proposal: Proposal, fingerprint: str) -> Preview:
        plan, checked = proposal.plan.plan, proposal.checked
        outlooks = Outlooks(plan, checked.histories, proposal.plan.method)
        outlooks.require_possible_targets()
        changes = [sentence(capitalised(each)) for each in proposal.changes]
        had = [each.name for each in self.review.plan.metrics]
        added = (each for each in plan.metrics if each.name not in had)
        changes += [f"{each.label}: {describe_target(each)}." for each in added]
        is_resealed = proposal.plan.seal != self.review.sealed.seal
        sections = [
            Section("What changes", [*changes, *proposal.comparisons]),
            *(outlooks.answer() if is_resealed else ()),
            *warnings_in([*self._warnings(plan), *checked.warnings], plan),
            Section("What will follow", [_IN_THE_OPEN]),
        ]
        return Preview("Before you amend it", sections, "Record the amendment", fingerprint)

    def _warnings(self, plan: Plan) -> Iterator[str]:
        review = self.review
        if authors := sorted({each.by for each in undone_by(review, plan).values()}):
            yield f"This undoes a change by {listed(authors)}."
        named = [person for people in people_in(plan).values() for person in people]
        yield from unfamiliar(named, [*review.deciders, self.sender.name])


def _with_its_people(review: Review) -> Plan:
    people = {key: getattr(review, key) for key in people_in(review.plan)}
    return review.plan.model_copy(update=people)
