"""The board and Slack offer nothing that the rules would refuse."""

import re
from datetime import timedelta

import pytest

from impact_review import Settings
from impact_review.delivery.announcement import Announcement
from impact_review.delivery.slack.messages import SlackMessage
from impact_review.ledger.store import Ledger
from impact_review.review import debrief, events
from impact_review.review.rules.commands import FORMS
from impact_review.review.rules.judge import judge, with_admins
from impact_review.review.rules.menus import on_its_page, under_a_message
from impact_review.review.state import Review
from impact_review.templates.engine import Templates
from tests.frontends.board.conftest import HEADER, TOKEN
from tests.support.board import asked, decided, rows, served, store
from tests.support.history import briefed, briefing, pinned, played
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, a_plan, day

ADMIN = "admin@example.com"
NPS = {"name": "nps", "kind": "level", "manual": True}
VALID = {
    "at": "2026-03-05",
    "metric": "nps",
    "value": "41",
    "before": "true",
    "text": "Promising.",
    "decision": "keep",
    "reason": "Because.",
    "days": "3",
    "day": "90",
    "to": "new@example.com",
}


def after(review, *commands):
    for each in commands:
        review = played(review, each)
        assert isinstance(review.events[-1], type(each)), review.events[-1]
    return review


def snooze():
    return events.Snoozed(by=OWNER, reason="Away.")


def rollback(number):
    return events.RolledBack(by=OWNER, when=day(number), reason="It broke.")


def in_slack(review, shown):
    message = SlackMessage(Templates(None), Announcement(review, shown), {}).message({})
    offered = (each["elements"] for each in message.blocks if each["type"] == "actions")
    return {button["action_id"] for row in offered for button in row}


def on_the_board(review):
    settings = Settings(board_actions=True, board_token=TOKEN, board_user_header=HEADER)
    store(Ledger(settings.ledger_url), review)
    with served(settings) as board:
        page = board.get(f"/reviews/{review.id}", auth=("anyone", TOKEN), headers={HEADER: OWNER})
    return set(re.findall(r'href="[^"]*?(\w+)"', page.raise_for_status().text)) & set(FORMS)


@pytest.mark.parametrize(("snoozes", "offered"), [(1, True), (2, False)])
def test_a_third_snooze_is_not_offered(snoozes, offered):
    review = after(asked(), *(snooze() for _ in range(snoozes)))
    for actions in (on_the_board(review), in_slack(review, review.briefs[-1])):
        assert ("snooze" in actions, "extend" in actions) == (offered, True)


def test_a_later_reading_is_not_offered_after_a_rollback():
    review = briefed(after(asked(), rollback(20)), rows())
    for actions in (on_the_board(review), in_slack(review, review.current_brief)):
        assert ("extend" in actions, "reassign" in actions) == (False, True)


def test_a_brief_that_is_replaced_keeps_only_the_button_that_is_not_about_it():
    review = briefed(pinned(a_plan(metrics=[INVITES, NPS])), rows())
    review = briefed(after(review, events.Extended(by=OWNER, day=45, reason="Too soon.")), rows())
    week, month, latest = (in_slack(review, each) for each in review.briefs)
    assert (week, month) == ({"enter"}, {"enter"})
    assert latest == {"keep", "iterate", "reconsider", "snooze", "extend", "reassign", "enter"}


def stages(**plan):
    """Before the launch, before any brief, after the first, and after the last."""
    yield pinned(a_plan(launch=None, **plan))
    yield (review := pinned(a_plan(**plan)))
    for occasion in review.unread:
        yield (review := played(review, briefing(review, occasion, rows()), at=occasion.due))


def turns(review):
    """The review, and each thing that could happen to it next."""
    yield review
    for commands in (
        [snooze()],
        [snooze(), snooze()],
        [rollback(3)],
        [events.Extended(by=OWNER, day=45, reason="Too soon.")],
        [events.RereadAsked(by=OWNER, reason="Backfilled.")],
        [events.Launched(by=OWNER, when=day(3), reason="Wrong day.")],
        [events.Reassigned(by=OWNER, to=OUTSIDER, reason="Moved teams.")],
        [events.Decided(by=OWNER, decision="reconsider", reason="No.")],
        [events.Cancelled(by=OWNER, reason="Dropped.")],
    ):
        changed = review
        for each in commands:
            changed = played(changed, each)
        if not changed.all(events.Refused):
            yield changed
            if review.briefs and changed.unread and not (changed.ending or changed.debrief):
                yield briefed(changed, rows())


def debriefs():
    closed = decided(asked())
    parts = dict.fromkeys(("surprise", "assumption", "change", "signal"), "Ask sooner.")
    event = events.Debriefed(
        by=OWNER, at=closed.decision.at, review_on=day(90), debrief_id="lesson", **parts
    )
    review = Review("lesson", (debrief.pinning(closed, event).model_copy(update={"sequence": 1}),))
    (occasion,) = review.unread
    came_back = events.Briefed(
        brief=debrief.brief_of(review, occasion),
        launch=review.launch,
        due=occasion.due,
        untouched_until=occasion.untouched_until,
    )
    return [review, after(review, came_back)]


def offers(review):
    """Each form, who is offered it, and the sequence number of what they have read."""
    for person in (OWNER, REVIEWER, HEAD, OUTSIDER, ADMIN):
        for action in on_its_page(review, person, [ADMIN]):
            yield action, person, (review.current_brief or review.pin).sequence
    for shown in (review.pin, *review.briefs):
        for action in under_a_message(review, shown):
            yield action, review.owner, shown.sequence


def test_every_form_that_is_offered_is_accepted_with_valid_answers():
    tried, refused = set(), []
    starts = [*stages(metrics=[INVITES]), *stages(metrics=[INVITES, NPS]), *debriefs()]
    for review in (each for start in starts for each in turns(start)):
        for action, person, shown in offers(review):
            form = FORMS[action]
            answers = {it.name: VALID[it.name] for it in form.questions if it.name in VALID}
            command = form.command(answers, person, shown if form.about_a_brief else None)
            command = command.model_copy(update={"at": review.events[-1].at + timedelta(hours=1)})
            judged = judge(review, with_admins(command, review, [ADMIN]))
            tried.add(action)
            if isinstance(judged, events.Refused):
                refused.append((action, [each.type for each in review.events], judged.why))
    assert refused == []
    assert tried == set(FORMS)
