"""A button opens a form, and a submitted form becomes the same signal that the CLI sends."""

import asyncio
from threading import Event
from typing import Any

from slack_bolt import Ack
from slack_sdk.errors import SlackClientError

from impact_review.delivery.slack.forms import ButtonValue, answers_in, inputs, modal, paragraph
from impact_review.errors import ImpactReviewError
from impact_review.frontends.slack.context import SlackServices, log
from impact_review.review.requests.forms import Form, MistakesError
from impact_review.review.rules.commands import FORMS

_SECONDS_FOR_TEMPORAL = 45
# The form stays open this long, so that a crash just after submitting cannot lose what was typed.
_SECONDS_BEFORE_ACKNOWLEDGING = 1


class Submissions:
    def __init__(self, context: SlackServices) -> None:
        self._context = context

    def open_form(self, ack: Ack, body: dict[str, Any], action: dict[str, Any]) -> None:
        ack()
        where = {"channel": body["channel"]["id"], "thread": _read_in(body.get("message", {}))}
        subject = ButtonValue.model_validate_json(action["value"]).model_copy(update=where)
        form = FORMS[action["action_id"]].offering("metric", {it: it for it in subject.manual})
        blocks = [paragraph(subject.heading), *inputs(form.questions)]
        view = modal(action["action_id"], form.label, blocks, "Record", subject.model_dump_json())
        try:
            self._context.slack.client.views_open(trigger_id=body["trigger_id"], view=view)
        except (SlackClientError, OSError):
            sorry = ["Slack would not open the form. Press the button again."]
            self._context.tell(body["user"]["id"], subject.channel, subject.thread, sorry)

    def submit(self, ack: Ack, body: dict[str, Any], view: dict[str, Any]) -> None:
        form, member = FORMS[view["callback_id"]], body["user"]["id"]
        try:
            form.command(answers := answers_in(view), by=member)
        except MistakesError as error:
            ack(response_action="errors", errors=error.mistakes)
            return
        subject, done = ButtonValue.model_validate_json(view["private_metadata"]), Event()
        # Slack may deliver a submission twice, but the form's id stays the same.
        self._context.later(
            self._record(form, subject, member, answers, f"slack-{view['id']}", done)
        )
        done.wait(_SECONDS_BEFORE_ACKNOWLEDGING)
        ack()

    async def _record(
        self,
        form: Form,
        subject: ButtonValue,
        member: str,
        answers: dict[str, str],
        request_id: str,
        done: Event,
    ) -> None:
        try:
            async with asyncio.timeout(_SECONDS_FOR_TEMPORAL):
                status, said = await self._send(form, subject, member, answers, request_id)
        except ImpactReviewError as error:
            status, said = "not confirmed", str(error)
        except Exception:
            log.exception("%s %s: Temporal did not take a form", subject.review, form.signal)
            status, said = "not confirmed", "Temporal did not answer. Try again shortly."
        done.set()
        paragraphs = [f"{status.capitalize()}. {said}"]
        if status != "recorded":
            typed = [each for each in form.questions if each.name in answers]
            paragraphs += [f"{each.label}\n{answers[each.name]}" for each in typed]
        await asyncio.to_thread(
            self._context.tell, member, subject.channel, subject.thread, paragraphs
        )

    async def _send(
        self,
        form: Form,
        subject: ButtonValue,
        member: str,
        answers: dict[str, str],
        request_id: str,
    ) -> tuple[str, str]:
        context, fields = self._context, form.fixed | answers
        by, trouble = await asyncio.to_thread(context.name_of, member)
        if "to" in fields:
            fields["to"], _ = await asyncio.to_thread(context.name_of, fields["to"])
        actor: dict[str, Any] = {"by": by, "slack_member": member, "request_id": request_id}
        brief = subject.brief if form.about_a_brief else None
        outcome = await context.reviews.act(
            subject.review, form.signal, fields, brief=brief, **actor
        )
        because = trouble if outcome.status == "refused" else ""
        return outcome.status, f"{outcome.message} {because}".strip()


def _read_in(message: dict[str, Any]) -> str | None:
    """The thread in which a message is read, and so answered. None if it shows in the channel."""
    thread: str | None = message.get("thread_ts")
    # A message that has replies gives itself as its thread.
    in_channel = thread == message.get("ts") or message.get("subtype") == "thread_broadcast"
    return None if in_channel else thread
