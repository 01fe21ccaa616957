"""`/impact new`. Slack is answered at once, and the modal is updated when the slow work is done."""

import asyncio
from typing import Any

from slack_bolt import Ack
from slack_sdk.errors import SlackClientError

from impact_review.delivery.slack.blocks import Block
from impact_review.delivery.slack.faults import PRIVATE_NEEDS_SCOPES, SlackFault
from impact_review.delivery.slack.forms import answers_in, holding, inputs, modal, paragraph
from impact_review.errors import ImpactReviewError
from impact_review.frontends import new_review
from impact_review.frontends.slack.context import SlackServices, log
from impact_review.review.requests.forms import Answers, MistakesError
from impact_review.text.fields import Model

NEW_REVIEW = "new_review"

# The acknowledgement replaces the modal too, and must not overtake the result.
_SECONDS_FOR_THE_ACKNOWLEDGEMENT = 1
_MOST_PARAGRAPHS = 80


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
            form = new_review.form(self._context.settings)
            view = _modal([], carried, inputs(form.questions))
        except ImpactReviewError as error:
            view = _modal([str(error)], carried)
        return self._update(opened["view"]["id"], view, member, ["Type /impact new again."])

    def submit(self, ack: Ack, body: dict[str, Any], view: dict[str, Any]) -> None:
        carried, answers = _Carried.model_validate_json(view["private_metadata"]), answers_in(view)
        # Taken from the modal, as reading the library again could take too long.
        questions = [holding(it, answers) for it in view["blocks"] if it["type"] == "input"]
        working = ["Reading the data. This can take a minute…"]
        ack(response_action="update", view=_modal(working, carried, questions))
        self._context.later(
            self._answer(view["id"], body["user"]["id"], carried, questions, answers)
        )

    async def _answer(
        self, view_id: str, member: str, carried: _Carried, questions: list[Block], answers: Answers
    ) -> None:
        pause = asyncio.create_task(asyncio.sleep(_SECONDS_FOR_THE_ACKNOWLEDGEMENT))
        labels = {each["block_id"]: each["label"]["text"] for each in questions}
        try:
            said, shown = await self._preview_or_start(member, carried, answers)
        except ImpactReviewError as error:
            mistakes = MistakesError.of(error).items()
            said, shown = [f"⚠ {labels.get(name, '')}\n{why}" for name, why in mistakes], ""
        except Exception:
            log.exception("/impact new failed")
            said, shown = ["⚠ Something went wrong, and the worker's log has it. Try again."], ""
        await pause
        if shown is None:
            view = _modal(said, carried)
        else:
            view = _modal(said, _Carried(channel=carried.channel, shown=shown), questions)
            typed = (f"{labels[name]}\n{answer}" for name, answer in answers.items())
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

    def _update(self, view_id: str, view: Block, member: str, otherwise: list[str]) -> None:
        try:
            self._context.slack.client.views_update(view_id=view_id, view=view)
        except (SlackClientError, OSError):
            channel = _Carried.model_validate_json(view["private_metadata"]).channel
            self._context.tell(member, channel, None, otherwise)


def _modal(said: list[str], carried: _Carried, questions: list[Block] | None = None) -> Block:
    blocks = [*map(paragraph, said[-_MOST_PARAGRAPHS:]), *(questions or ())]
    submit = ("Pin it" if carried.shown else "Check it") if questions else None
    return modal(NEW_REVIEW, "New review", blocks, submit, carried.model_dump_json())
