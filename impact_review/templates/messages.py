"""The Slack message that announces an event."""

from impact_review.review import events
from impact_review.review.events import Event
from impact_review.review.figures import describe_target
from impact_review.review.state import Review
from impact_review.review.timeline import describe, schedule
from impact_review.templates.blocks import Layout, Message
from impact_review.templates.engine import render
from impact_review.templates.view import BriefView


def message_for(event: Event, review: Review) -> Message:
    layout = Layout()
    shared = {"slack": layout, "review": review, "plan": review.plan, "event": event}
    if isinstance(event, events.Briefed):
        render("slack/brief.j2", **shared, brief=event.brief, view=BriefView(event.brief))
    elif isinstance(event, events.Pinned):
        render("slack/pin.j2", **shared, target=describe_target, schedule=schedule(review))
    else:
        render("slack/notice.j2", **shared, sentence=describe(event, review))
    return layout.message(f"`impact-review show {review.id}` has all of it.")
