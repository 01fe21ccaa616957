"""A form from its opening to what it records, the same on the board and in Slack."""

from impact_review.client.records import Records
from impact_review.frontends.flows.amending import Amending
from impact_review.frontends.flows.commanding import Commanding
from impact_review.frontends.flows.flow import Flow, Preview, Sender
from impact_review.frontends.flows.starting import NextAttempt, Starting
from impact_review.review.state import Review

__all__ = ["Flow", "Preview", "Sender", "Starting", "flow_on"]


def flow_on(records: Records, review: Review, action: str, sender: Sender) -> Flow:
    kind = {"amend": Amending, "next": NextAttempt}.get(action, Commanding)
    return kind(records, sender, review, action)
