"""The /impact command."""

import asyncio
import re
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from slack_bolt import Ack, Respond

from impact_review.delivery.slack.blocks import Message, file_reply, private_reply
from impact_review.delivery.slack.forms import MORE, ButtonValue, buttons_for
from impact_review.errors import ImpactReviewError
from impact_review.frontends.slack.context import SlackServices
from impact_review.frontends.slack.forms import Forms
from impact_review.ledger.changes import log_change
from impact_review.ledger.listing import waiting_on
from impact_review.review.reports.provenance import as_shown
from impact_review.review.reports.summarising import summarise
from impact_review.review.reports.timeline import describe, schedule
from impact_review.review.state import Review
from impact_review.review.wording.status import as_a_hit, status_line, supersession, troubles
from impact_review.review.wording.verdicts import figures_so_far
from impact_review.review.wording.view import BriefView
from impact_review.review_files.writing import review_file
from impact_review.text.english import counted

# A message holds 50 blocks, and a button takes one.
_ROOM = 49
_DAY = re.compile(r"--day +(\S+)")
_HELP = (
    "/impact lists what waits on you.\n"
    "/impact new starts a review.\n"
    "/impact show ID shows a review, with a button for its forms.\n"
    "/impact brief ID DAY gives the rest of a brief. The day may be left out.\n"
    "/impact file ID gives a review's file, for the repository.\n"
    "/impact recall WORDS searches past reviews.\n"
    "/impact enter ID METRIC VALUE records a manual figure. Add --day N for its checkpoint, or "
    "--before for the baseline.\n"
    "/impact change TEXT logs something else that happened today. Add --on DATE for another day."
)


class SlashCommand:
    def __init__(self, context: SlackServices) -> None:
        self._context = context

    def run(self, ack: Ack, command: dict[str, Any], respond: Respond) -> None:
        ack()
        if command.get("text", "").strip().lower() == "new":
            Forms(self._context).open_a_new_review(command)
        else:
            self._context.later(self._reply(command, respond))

    async def _reply(self, command: dict[str, Any], respond: Respond) -> None:
        typed = _as_typed(command.get("text", ""))
        verb, _, rest = typed.strip().partition(" ")
        verb, rest, member = verb.lower(), rest.strip(), command["user_id"]
        try:
            if verb == "enter":
                reply = private_reply(await self._enter(rest, member))
            elif verb == "file" and rest:
                reply = await asyncio.to_thread(self._file, rest)
            elif verb == "show" and rest:
                reply = await asyncio.to_thread(self._show, rest)
            else:
                reply = private_reply(await asyncio.to_thread(self._answer, verb, rest, member))
        except ImpactReviewError as error:
            reply = private_reply([str(error), f"You typed: /impact {typed}"])
        await asyncio.to_thread(respond, text=reply.text, blocks=reply.blocks)

    async def _enter(self, rest: str, member: str) -> list[str]:
        day = _DAY.search(rest)
        words = [each for each in _DAY.sub("", rest).split() if each != "--before"]
        if len(words) < 3:
            raise ImpactReviewError("Give the review, the metric and the figure, in that order.")
        review_id, *metric, value = words
        fields = {"metric": " ".join(metric), "value": value, "before": "--before" in rest.split()}
        fields["day"] = day[1] if day else None
        review = await asyncio.to_thread(self._context.records.linked, review_id)
        by, _ = await asyncio.to_thread(self._context.name_of, member)
        outcome = await self._context.reviews.act(
            review.id, "enter", fields, by=by, slack_member=member
        )
        if outcome.status == "refused":
            raise ImpactReviewError(outcome.message)
        return [outcome.message]

    def _file(self, review_id: str) -> Message:
        review = self._context.records.linked(review_id)
        return file_reply(f"{review.id}.yaml", review_file(review, self._context.settings))

    def _answer(self, verb: str, rest: str, member: str) -> list[str]:
        match verb, bool(rest):
            case "" | "list", False:
                return self._waiting_on(member)
            case "brief", True:
                return self._brief(rest)
            case "recall", True:
                hits = self._context.records.recall(rest)
                return [as_a_hit(each) for each in hits] or ["Nothing matches."]
            case "change", True:
                return self._change(rest, member)
        return [_HELP]

    def _waiting_on(self, member: str) -> list[str]:
        name, trouble = self._context.name_of(member)
        waiting = waiting_on(self._context.records.database, {name, member})
        if not waiting:
            return [trouble or "Nothing waits on you."]
        lines = [f"{each['title']} ({each['id']})\n{each['headline']}" for each in waiting]
        return [f"Waiting for your decision: {counted(len(waiting), 'review')}.", *lines]

    def _brief(self, rest: str) -> list[str]:
        records, (review_id, *day) = self._context.records, rest.split()
        review = records.linked(review_id)
        briefed = records.brief(review, int(day[-1]) if day and day[-1].isdecimal() else None, None)
        view = BriefView(as_shown(review, briefed, has_forms=True))
        sections = ("\n".join((each.heading, *each.lines)) for each in view.sections)
        return [view.heading, *view.opening, *sections]

    def _show(self, review_id: str) -> Message:
        review = self._context.records.linked(review_id)
        reply = private_reply([*filter(None, self._about(review))])
        button = buttons_for({MORE: "Actions…"}, ButtonValue.of(review))
        return Message(reply.text, [*reply.blocks[:_ROOM], {"type": "actions", "elements": button}])

    def _about(self, review: Review) -> list[str]:
        summary = summarise(review, datetime.now(UTC))
        news = [describe(each, review) for each in (review.current_brief, review.ending) if each]
        return [
            f"{review.plan.title} ({review.id}): {status_line(summary)}",
            review.plan.hypothesis,
            f"{schedule(review)} {review.owner} owns it.",
            *filter(None, news),
            *(f"Alert: {each.text}" for each in review.alerts),
            *figures_so_far(self._context.records.so_far(review)),
            supersession(summary),
            *troubles(summary, has_forms=True),
        ]

    def _change(self, rest: str, member: str) -> list[str]:
        text, _, on = rest.partition(" --on ")
        today = datetime.now(ZoneInfo(self._context.settings.timezone)).date()
        by, _ = self._context.name_of(member)
        return [log_change(self._context.records.ledger, text, on or today, (), by).message]


def _as_typed(text: str) -> str:
    # Slack's clients turn two hyphens into a dash.
    text = re.sub(r"\u2014(?=on |day |before\b)", "--", text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
