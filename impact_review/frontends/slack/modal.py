"""One person's modal: what it shows at each step of a form."""

import asyncio
import secrets
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from impact_review.delivery.slack.blocks import Block
from impact_review.delivery.slack.forms import (
    MORE,
    ButtonValue,
    answers_in,
    buttons_for,
    drawn,
    holding,
    label_in,
    modal,
    paragraph,
    with_choices,
)
from impact_review.errors import ImpactReviewError
from impact_review.frontends.flows import Flow, Preview, Sender, Starting, flow_on
from impact_review.frontends.slack.channel import channel_for_a_review
from impact_review.frontends.slack.context import SlackServices, log
from impact_review.ledger.browsing import follow_ups
from impact_review.review.requests.forms import Answers, filled
from impact_review.review.requests.outcome import Outcome, Started
from impact_review.review.rules.forms import FORMS
from impact_review.review.rules.judge import replaced
from impact_review.review.rules.menus import Menu
from impact_review.review.state import Review
from impact_review.text.english import shortened

NEW_REVIEW = "new_review"

_MOST_BLOCKS = 100
_WENT_WRONG = "Something went wrong, and the worker's log has it. Try again."


@dataclass(frozen=True)
class Reply:
    view: Block
    # The same as text, with what was typed, for when the modal has been closed.
    said: list[str]
    is_done: bool = False
    # Set if each mistake is at a question that is already shown, where Slack can mark it.
    errors: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Modal:
    context: SlackServices
    action: str
    member: str
    carried: ButtonValue
    # As Slack last sent it, with what has been typed.
    view: Block | None = None

    def opened(self, fold: str = "") -> Reply:
        try:
            if self.action == MORE:
                return self._menu()
            if why := self._flow.why_not():
                return self._saying([self._heading, f"{why} {self._person[1]}".strip()])
            return self._asking([], opened=[fold])
        except ImpactReviewError as error:
            return self.as_it_is(f"⚠ {error}")

    async def submitted(self) -> Reply:
        try:
            result = await self._submit()
            if isinstance(result, Reply):
                return result
            if isinstance(result, Outcome):
                return self._done(result)
            lines = ["\n".join(filter(None, (it.heading, *it.lines))) for it in result.sections]
            return await asyncio.to_thread(self._asking, lines, preview=result)
        except ImpactReviewError as error:
            return self.as_it_is(f"⚠ {error}")
        except Exception:
            log.exception("Slack's form %s failed", self.action)
            return self.as_it_is(f"⚠ {_WENT_WRONG}")

    def as_it_is(self, said: str) -> Reply:
        """It needs nothing but the view, so what was typed survives any fault."""
        blocks = self.view["blocks"] if self.view else []
        questions = [holding(it, self._typed) for it in blocks if it["type"] != "section"]
        submit = self.view["submit"]["text"] if self.view else None
        view = self._view([said], questions, submit, self.carried)
        return Reply(view, [said, *self._typed_in(questions)])

    async def _submit(self) -> Preview | Outcome | Reply:
        flow = await asyncio.to_thread(lambda: self._flow)
        try:
            answers = await asyncio.to_thread(self._for_the_flow)
            reviews = self.context.reviews
            return await flow.submit(answers, self.carried.shown, lambda: nullcontext(reviews))
        except ImpactReviewError as error:
            return await asyncio.to_thread(self._refused, error)

    def _for_the_flow(self) -> Answers:
        answers = with_choices(self._answers)
        for question in self._flow.form.questions:
            if question.kind == "person" and question.name in answers:
                answers[question.name], _ = self.context.name_of(answers[question.name])
        return answers

    def _refused(self, error: ImpactReviewError) -> Reply:
        mistakes, form = self._flow.mistakes_in(error), self._flow.form
        if "" in mistakes:
            mistakes[""] = f"{mistakes['']} {self._person[1]}".strip()
        labels = {each.name: f"{each.label}\n" for each in form.questions}
        said = [f"⚠ {labels.get(name, '')}{why}" for name, why in mistakes.items()]
        reply = self._asking(said, opened=form.folds_to_open(form.initial, mistakes))
        return replace(reply, errors=mistakes) if mistakes.keys() <= self._typed.keys() else reply

    def _done(self, outcome: Outcome) -> Reply:
        said = [f"{outcome.status.capitalize()}. {outcome.message}"]
        if isinstance(outcome, Started):
            said.append(f"For its file, type /impact file {outcome.id}")
        elif outcome.status == "queued" and self.view:
            said += self._typed_in(self.view["blocks"])
        return replace(self._saying(said), is_done=True)

    def _asking(
        self, said: list[str], *, opened: Collection[str] = (), preview: Preview | None = None
    ) -> Reply:
        form = self._flow.form
        folds = {"", *opened, *(it.fold for it in form.questions if it.name in self._typed)}
        # The warehouse is asked for names only once their question is to be shown.
        shown = tuple(each for each in form.questions if each.fold in folds)
        offered = self.context.suggestions.add_to(replace(form, questions=shown)).questions
        by_name = {each.name: each for each in (*form.questions, *offered)}
        questions = drawn(replace(form, questions=tuple(by_name.values())), self._answers, folds)
        carried = {"shown": preview.fingerprint if preview else "", "showing": secrets.token_hex(4)}
        newest = {"brief": ButtonValue.of(self._review).brief} if self._review else {}
        view = self._view(
            [self._heading, *(said if preview else [form.intro, *said]), *self._newer_brief()],
            questions,
            preview.confirm if preview else form.submit,
            self.carried.model_copy(update=carried | newest),
        )
        return Reply(view, ["Nothing was recorded.", *said, *self._typed_in(questions)])

    def _newer_brief(self) -> Sequence[str]:
        """The form is then about that one, so the person has to have read it."""
        review, is_about_one = self._review, self._flow.form.about_a_brief
        if not (review and is_about_one and replaced(review, self.carried.brief)):
            return ()
        assert review.current_brief
        brief = review.current_brief.brief
        return [f"There is a newer brief. {brief.label}: {brief.headline}"]

    def _menu(self) -> Reply:
        review = self._review
        assert review
        names = [self._person[0], self.member]
        later = follow_ups(self.context.records.database, review.id, rehearsals=review.rehearsal)
        menu = Menu(review, datetime.now(UTC), names, self.context.settings.admins, later)
        labels = {action: form.label for action, form in menu.forms.items()}
        value = self.carried.model_copy(update={"brief": ButtonValue.of(review).brief})
        offered = {"type": "actions", "elements": buttons_for(labels, value)}
        said = [self._heading, *menu.withheld, self._person[1]]
        return Reply(self._view(said, [offered], None, value), ["Press the button again."])

    def _saying(self, said: list[str]) -> Reply:
        return Reply(self._view(said, [], None, self.carried), said)

    def _view(
        self, said: list[str], rest: list[Block], submit: str | None, carried: ButtonValue
    ) -> Block:
        room = max(_MOST_BLOCKS - len(rest), 0)
        blocks = [*[paragraph(each) for each in said if each][:room], *rest]
        return modal(self.action, self._title, blocks, submit, carried.model_dump_json())

    def _typed_in(self, blocks: Sequence[Block]) -> list[str]:
        return [f"{label_in(blocks, name)}\n{it}" for name, it in filled(self._typed).items()]

    @property
    def _title(self) -> str:
        if self.action in FORMS:
            # That form's label depends on the review, which a placeholder has not read.
            return "The launch" if self.action == "launch" else FORMS[self.action].label
        return "Actions" if self.action == MORE else "New review"

    @property
    def _heading(self) -> str:
        if (review := self._review) is None:
            return ""
        label = review.current_brief.brief.label if review.current_brief else "Pinned"
        return f"{label} · {shortened(review.plan.title, 150)}"

    @cached_property
    def _typed(self) -> dict[str, str]:
        return answers_in(self.view) if self.view else {}

    @property
    def _answers(self) -> Answers:
        """A question whose fold was never opened keeps the answer that it started with."""
        return filled(self._flow.form.initial | self._typed)

    @cached_property
    def _person(self) -> tuple[str, str]:
        return self.context.name_of(self.member)

    @cached_property
    def _review(self) -> Review | None:
        return self.context.records.linked(self.carried.review) if self.carried.review else None

    @cached_property
    def _flow(self) -> Flow:
        context, carried = self.context, self.carried
        # Slack may deliver a submission twice, and both copies then have this id.
        request_id = f"slack-{self.view['id']}{carried.showing}" if self.view else ""
        sender = Sender(self._person[0], "slack", request_id, carried.brief, self.member)
        if self._review:
            return flow_on(context.records, self._review, self.action, sender)
        channel = channel_for_a_review(context, carried.channel)
        return Starting(context.records, replace(sender, channel=channel))
