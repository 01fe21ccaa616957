"""A form whose answers are one command."""

from functools import cached_property, partial

from impact_review.errors import ImpactReviewError
from impact_review.frontends.flows.flow import FlowOnAReview, Preview, Request, fingerprint_of
from impact_review.frontends.flows.people import require_whole_addresses
from impact_review.review import events
from impact_review.review.reports.timeline import schedule
from impact_review.review.requests.forms import Answers, Form
from impact_review.review.rules.consequences import consequences
from impact_review.review.rules.forms import form_on
from impact_review.review.rules.judge import judge, with_admins
from impact_review.review.wording.view import Section


class Commanding(FlowOnAReview):
    @cached_property
    def form(self) -> Form:
        return form_on(self.review, self.action)

    def request(self, answers: Answers, shown: str) -> Request:
        send = partial(self.send, fields=self.form.fields(answers))
        if not (lines := consequences(self._judged(answers), self.review)):
            return Request(send)
        fingerprint = fingerprint_of(answers, lines)
        preview = Preview("What will follow", [Section("", lines)], self.form.label, fingerprint)
        return Request(send, fingerprint, lambda: preview)

    def _judged(self, answers: Answers) -> events.Event:
        """The worker has the last word. Asking here first keeps a refusal out of the ledger."""
        review, sender, form = self.review, self.sender, self.form
        brief = sender.brief if form.about_a_brief else None
        command = form.command(
            answers, by=sender.name, slack_member=sender.slack_member, via=sender.via, brief=brief
        )
        if isinstance(command, events.Reassigned | events.HandedOver) and "to" in answers:
            require_whole_addresses("to", [command.to], [*review.deciders, sender.name])
        judged = judge(review, with_admins(command, review, self.records.settings.admins))
        if isinstance(judged, events.Refused):
            raise ImpactReviewError(judged.why)
        if judged is None:
            raise ImpactReviewError(f"That would change nothing. {schedule(review)}")
        return judged
