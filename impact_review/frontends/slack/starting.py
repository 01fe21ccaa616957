"""`/impact new`. Slack is answered at once, and the modal is updated when the slow work is done."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

from slack_bolt import Ack
from slack_sdk.errors import SlackClientError

from impact_review.delivery.slack.blocks import Block
from impact_review.delivery.slack.faults import PRIVATE_NEEDS_SCOPES, SlackFault
from impact_review.delivery.slack.forms import (
    answers_in,
    folded,
    holding,
    label_in,
    modal,
    paragraph,
    unfolded,
    with_choices,
)
from impact_review.errors import ImpactReviewError
from impact_review.frontends import new_review
from impact_review.frontends.slack.context import SlackServices, log
from impact_review.review.requests.forms import Answers, Form, MistakesError
from impact_review.text.fields import Model

NEW_REVIEW = "new_review"

# The acknowledgement replaces the modal too, and must not overtake the result.
_SECONDS_FOR_THE_ACKNOWLEDGEMENT = 1
_MOST_BLOCKS = 100


class _Carried(Model):
    channel: str
    # The fingerprint of the draft whose preview the modal shows.
    shown: str = ""


class Starting:
    def __init__(self, context: SlackServices) -> None:
        self._context = context

    def open_form(self, command: dict[str, Any]) -> None:
        member, carried = command["user_id"], _Carried(channel=command["channel_id"])
        try:
            opened = self._context.slack.client.views_open(
                trigger_id=command["trigger_id"], view=_modal(["Reading the metrics…"], carried)
            )
        except (SlackClientError, OSError):
            sorry = ["Slack would not open the form. Type /impact new again."]
            return self._context.tell(member, carried.channel, None, sorry)
        try:
            self._channel_for(carried)
            view = _modal([], carried, folded(self._form("")))
        except ImpactReviewError as error:
            view = _modal([str(error)], carried)
        return self._update(opened["view"]["id"], view, member, ["Type /impact new again."])

    def unfold(self, ack: Ack, body: dict[str, Any], action: dict[str, Any]) -> None:
        ack()
        view, member, fold = body["view"], body["user"]["id"], action["block_id"]
        carried = _Carried.model_validate_json(view["private_metadata"])
        said = [each["text"]["text"] for each in view["blocks"] if each["type"] == "section"]
        questions = _questions_in(view)
        try:
            questions = unfolded(questions, self._form(fold), fold)
        except ImpactReviewError as error:
            said = [f"⚠ {error}"]
        # With the hash, this cannot replace a preview that came in the meantime.
        sorry = ["Slack would not open that part of the form. Press its button again."]
        self._update(view["id"], _modal(said, carried, questions), member, sorry, view["hash"])

    def _form(self, fold: str) -> Form:
        """The warehouse is asked for names only once their question is to be shown."""
        form = new_review.form(self._context.settings)
        shown = tuple(each for each in form.questions if each.fold == fold)
        offered = self._context.suggestions.add_to(replace(form, questions=shown)).questions
        by_name = {each.name: each for each in (*form.questions, *offered)}
        return replace(form, questions=tuple(by_name.values()))

    def _opened_at(self, mistaken: Answers, questions: list[Block]) -> list[Block]:
        """A mistake may be at a question whose fold is still closed."""
        with suppress(ImpactReviewError):
            asked = new_review.form(self._context.settings).questions
            for fold in {each.fold for each in asked if each.fold and each.name in mistaken}:
                questions = unfolded(questions, self._form(fold), fold)
        return questions

    def submit(self, ack: Ack, body: dict[str, Any], view: dict[str, Any]) -> None:
        carried, answers = _Carried.model_validate_json(view["private_metadata"]), answers_in(view)
        # Taken from the modal, as reading the library again could take too long.
        questions = _questions_in(view)
        working = ["Reading the data. This can take a minute…"]
        ack(response_action="update", view=_modal(working, carried, questions))
        self._context.later(
            self._answer(view["id"], body["user"]["id"], carried, questions, answers)
        )

    async def _answer(
        self, view_id: str, member: str, carried: _Carried, questions: list[Block], answers: Answers
    ) -> None:
        pause = asyncio.create_task(asyncio.sleep(_SECONDS_FOR_THE_ACKNOWLEDGEMENT))
        try:
            said, shown = await self._preview_or_start(member, carried, with_choices(answers))
        except ImpactReviewError as error:
            mistakes, shown = MistakesError.of(error), ""
            questions = await asyncio.to_thread(self._opened_at, mistakes, questions)
            said = [f"⚠ {label_in(questions, name)}\n{why}" for name, why in mistakes.items()]
        except Exception:
            log.exception("/impact new failed")
            said, shown = ["⚠ Something went wrong, and the worker's log has it. Try again."], ""
        await pause
        if shown is None:
            view = _modal(said, carried)
        else:
            view = _modal(said, _Carried(channel=carried.channel, shown=shown), questions)
            typed = (f"{label_in(questions, name)}\n{it}" for name, it in answers.items())
            said = ["The form was closed, and nothing is pinned.", *typed, *said]
        await asyncio.to_thread(self._update, view_id, view, member, said)

    async def _preview_or_start(
        self, member: str, carried: _Carried, answers: Answers
    ) -> tuple[list[str], str | None]:
        """What to say, and the fingerprint of the preview. There is none once it is started."""
        context = self._context
        channel = await asyncio.to_thread(self._channel_for, carried)
        owner, _ = await asyncio.to_thread(context.name_of, member)
        draft = await asyncio.to_thread(
            new_review.draft, context.records, answers, owner, carried.shown, channel
        )
        if draft.was_shown:
            started = await draft.start(context.reviews)
            return [started.message, f"For its file, type /impact file {started.id}"], None
        preview = await asyncio.to_thread(draft.preview, context.records)
        return ["\n".join((each.heading, *each.lines)) for each in preview], draft.fingerprint

    def _channel_for(self, carried: _Carried) -> str | None:
        """None leaves it to the settings."""
        if named := self._context.settings.channel:
            self._require_access(named, named)
            return None
        if carried.channel.startswith("D"):
            raise ImpactReviewError("Type /impact new in the channel where the briefs should go.")
        self._require_access(carried.channel, "this channel")
        return carried.channel

    def _require_access(self, channel: str, called: str) -> None:
        """Slack offers the command in every channel, whether or not the bot is there."""
        notify = self._context.settings.notify
        if notify and "slack" not in notify:
            return
        try:
            self._context.slack.check_channel(channel)
        except SlackFault as fault:
            if fault.code == "not_in_channel":
                raise ImpactReviewError(
                    f"The bot is not in {called}, so it could not post the briefs. Invite it with "
                    f"/invite, and try again. {PRIVATE_NEEDS_SCOPES}"
                ) from None
            # Any other fault passes, and the review's messages wait for that.
            if fault.kind == "needs_person":
                raise

    def _update(
        self, view_id: str, view: Block, member: str, otherwise: list[str], of: str | None = None
    ) -> None:
        try:
            self._context.slack.client.views_update(view_id=view_id, view=view, hash=of)
        except (SlackClientError, OSError):
            channel = _Carried.model_validate_json(view["private_metadata"]).channel
            self._context.tell(member, channel, None, otherwise)


def _questions_in(view: Block) -> list[Block]:
    """With their answers, and with the buttons and headings among them."""
    answers = answers_in(view)
    return [holding(each, answers) for each in view["blocks"] if each["type"] != "section"]


def _modal(said: list[str], carried: _Carried, questions: list[Block] | None = None) -> Block:
    room = _MOST_BLOCKS - len(questions or ())
    blocks = [*map(paragraph, said[-room:]), *(questions or ())]
    submit = ("Pin it" if carried.shown else "Check it") if questions else None
    return modal(NEW_REVIEW, "New review", blocks, submit, carried.model_dump_json())
