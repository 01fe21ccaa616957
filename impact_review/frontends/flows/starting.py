"""The forms that start a review: from nothing, or as the next attempt after another."""

import re
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property, partial

from impact_review.client.reviews import Reviews
from impact_review.frontends import new_review
from impact_review.frontends.flows.editing import Editor
from impact_review.frontends.flows.flow import Flow, FlowOnAReview, Preview, Request, fingerprint_of
from impact_review.frontends.flows.plan_questions import (
    answers_that_give,
    people_in,
    questions_about,
)
from impact_review.frontends.new_review.audience import Flag
from impact_review.frontends.new_review.drafting import Draft, launches_now
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.questions import HYPOTHESIS, LAUNCHES, TITLE
from impact_review.ledger.browsing import follow_ups
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, Form, FormField, filled
from impact_review.review.requests.outcome import Outcome
from impact_review.review.rules.consequences import unfamiliar
from impact_review.review.rules.forms import FORMS
from impact_review.review.seal import SealedPlan
from impact_review.review.wording.status import status_line
from impact_review.review.wording.view import Section
from impact_review.review_files.follow_up import follow_up_plan

_MOST_SEARCHED = 50


class _Pinning(Flow):
    @abstractmethod
    def draft(self, answers: Answers) -> Draft: ...

    def request(self, answers: Answers, shown: str) -> Request:
        draft, digest = self.draft(answers), fingerprint_of(answers)
        # A second click on the same preview must not find its id taken, and pin a twin.
        previewed = re.fullmatch(rf"{digest}/(.+)/\w+", shown)
        if previewed and self._is_free_for(previewed[1], draft.plan):
            draft = replace(draft, plan=draft.plan.model_copy(update={"id": previewed[1]}))
        seal = SealedPlan.of(self.records.settings.fill_in(draft.plan)).seal
        fingerprint = f"{digest}/{draft.plan.id}/{seal}"

        async def start(reviews: Reviews) -> Outcome:
            launch = "now" if draft.launches_now else None
            return await reviews.start(draft.plan, launch=launch, by=self.sender.name)

        return Request(start, fingerprint, partial(self._preview, draft, fingerprint))

    def _is_free_for(self, review_id: str, plan: Plan) -> bool:
        taken, own = self.records.ledger.find(review_id), {"title", "hypothesis", "owner"}
        return not taken or taken.plan.model_dump(include=own) == plan.model_dump(include=own)

    def _preview(self, draft: Draft, fingerprint: str) -> Preview:
        answer, *sections = draft.preview(self.records)
        named = [person for people in people_in(draft.plan).values() for person in people]
        if doubts := unfamiliar(named, self._known_people):
            sections.insert(0, Section("Warning", doubts))
        if twins := self._twins_of(draft.plan):
            sections.insert(0, Section("Do you want a second review of this?", twins))
        confirm = "Pin a second review" if twins else "Pin it"
        return Preview("Before you pin it", [answer, *sections], confirm, fingerprint)

    @property
    def _known_people(self) -> list[str]:
        return [self.sender.name]

    def _twins_of(self, plan: Plan) -> list[str]:
        found = self.records.recall(plan.title, most=_MOST_SEARCHED)
        twins = [
            each
            for each in found
            if each["title"].casefold() == plan.title.casefold() and not each["decision"]
        ]
        if plan.follows:
            twins += follow_ups(self.records.database, plan.follows, rehearsals=False)
        said = (
            f"{it['owner']} already has “{it['title']}” ({it['id']}): {status_line(it)}."
            for it in twins
            if not it["cancelled"]
        )
        return list(dict.fromkeys(said))


class Starting(_Pinning):
    @cached_property
    def form(self) -> Form:
        return new_review.form(self.records.settings)

    def draft(self, answers: Answers) -> Draft:
        return new_review.draft(self.records, answers, self.sender.name, self.sender.channel)


class NextAttempt(_Pinning, FlowOnAReview):
    @cached_property
    def _editor(self) -> Editor:
        offer = Offer(self.records.settings)
        return Editor(offer, follow_up_plan(self.records.ledger, self.review, offer.loader))

    @cached_property
    def form(self) -> Form:
        editor = self._editor
        questions = [
            TITLE,
            HYPOTHESIS,
            FormField("launch", "When does it launch?", "line", True, LAUNCHES),
        ]
        for each in questions_about(editor.plan, editor.offer):
            if each.name == "flag":
                hint = "It needs a new one, as anyone who was exposed to the last is left out."
                questions.insert(3, FormField("flag", each.label, "line", hint=hint))
            else:
                questions.append(each)
        title = re.sub(r" \(attempt \d+\)$", "", editor.plan.title)
        attempt = editor.plan.id.rpartition("-v")[2]
        fresh = {"title": f"{title} (attempt {attempt})", "flag": ""}
        return replace(
            FORMS["next"],
            questions=tuple(questions),
            initial=filled(answers_that_give(editor.plan) | fresh),
            intro="It starts from the last plan. Say what is different this time.",
            submit="Check it",
        )

    def draft(self, answers: Answers) -> Draft:
        self.form.require_answers(answers)
        editor, now = self._editor, launches_now(answers)
        plan = editor.edited(answers, launch=None if now else answers.get("launch"))
        return Draft(plan, now, Flag(editor.offer, answers).variants, [])

    @property
    def _known_people(self) -> list[str]:
        return [*self.review.deciders, self.sender.name]
