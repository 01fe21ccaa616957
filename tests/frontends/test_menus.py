"""The board and Slack offer nothing that the rules would refuse."""

import re
from datetime import UTC, datetime
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from impact_review import Settings
from impact_review.delivery.announcement import Announcement
from impact_review.delivery.slack.messages import SlackMessage
from impact_review.ledger.store import Ledger
from impact_review.review import debrief, events
from impact_review.review.requests.forms import MistakesError
from impact_review.review.rules.forms import FORMS, form_on
from impact_review.review.rules.judge import judge, with_admins
from impact_review.review.rules.menus import Menu, under_a_message
from impact_review.review.seal import SealedPlan
from impact_review.review.state import Review
from impact_review.templates.engine import Templates
from tests.frontends.board.conftest import HEADER, TOKEN
from tests.support.board import asked, decided, rows, served, store
from tests.support.history import briefed, briefing, pinned, played
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, a_plan, day

ADMIN = "admin@example.com"
NPS = {"name": "nps", "kind": "level", "manual": True}
VALID = {
    "at": "2026-03-09",
    "value": "41",
    "text": "Promising.",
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
    return {button["action_id"] for row in offered for button in row} - {"more"}


def on_the_board(review):
    acting = Settings(board_actions=True, board_token=TOKEN, board_user_header=HEADER)
    store(Ledger(acting.ledger_url), review)
    with served(acting) as board:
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


HAPPENINGS = {
    "launch": lambda: events.Launched(by=OWNER, when=day(1)),
    "move": lambda: events.Launched(by=OWNER, when=day(3), reason="Wrong day."),
    "undo": lambda: events.LaunchUndone(by=OUTSIDER, reason="Not yet."),
    "snooze": snooze,
    "rollback": lambda: rollback(4),
    "extend": lambda: events.Extended(by=OWNER, day=45, reason="Too soon."),
    "reread": lambda: events.RereadAsked(by=OWNER, reason="Backfilled."),
    "reassign": lambda: events.Reassigned(by=OWNER, to=OUTSIDER, reason="Moved teams."),
    "note": lambda: events.Noted(by=OUTSIDER, text="Seen."),
    "iterate": lambda: events.Decided(by=HEAD, decision="iterate", reason="Again."),
    "reconsider": lambda: events.Decided(by=HEAD, decision="reconsider", reason="No."),
    "cancel": lambda: events.Cancelled(by=HEAD, reason="Dropped."),
    "supersede": lambda: events.Superseded(by=HEAD, reason="Wrong."),
}
# Before and after the planned launch.
NOWS = [datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 6, 1, tzinfo=UTC)]


@cache
def starts():
    """Before the launch, before any brief, after the first, and after the last."""
    found = debriefs()
    for metrics in ([INVITES], [INVITES, NPS]):
        found += [pinned(a_plan(launch=None, metrics=metrics)), pinned(a_plan(metrics=metrics))]
        for occasion in found[-1].unread:
            review = found[-1]
            found.append(played(review, briefing(review, occasion, rows()), at=occasion.due))
    return found


def is_accepted(review, action, person, now):
    """Whether its rule records something, given answers with no mistake in them."""
    form = form_on(review, action)
    sender = {"by": person, "brief": (review.current_brief or review.pin).sequence}
    if action == "amend":
        plan = SealedPlan.of(review.plan.model_copy(update={"title": "Renamed"}))
        command = events.Amended(plan=plan, reason="Clearer.", by=person)
    else:
        answers = {it.name: next(iter(it.options), VALID.get(it.name)) for it in form.questions}
        try:
            command = form.command({name: it for name, it in answers.items() if it}, **sender)
        except MistakesError:
            return False
    judged = judge(review, with_admins(command.model_copy(update={"at": now}), review, [ADMIN]))
    return judged is not None and not isinstance(judged, events.Refused)


@settings(max_examples=150)
@given(st.integers(0, 9), st.lists(st.sampled_from(list(HAPPENINGS)), max_size=4))
def test_what_is_offered_is_accepted_and_what_is_accepted_is_offered(start, happenings):
    review = starts()[start]
    for name in happenings:
        review = played(review, HAPPENINGS[name]())
    for now in (each for each in NOWS if each > review.events[-1].at):
        for person in (OWNER, REVIEWER, OUTSIDER, ADMIN):
            offered = Menu(review, now, [person], [ADMIN]).forms.keys() - {"next"}
            accepted = {
                it for it in FORMS.keys() - {"next"} if is_accepted(review, it, person, now)
            }
            assert offered <= accepted
            # Before there is a brief to read, a note does the work of an early read.
            unreached = {FORMS[it].signal for it in accepted} - {FORMS[it].signal for it in offered}
            assert unreached <= (set() if review.current_brief else {"early-read"})
        for shown in review.events:
            buttons = under_a_message(review, shown).keys() - {"next"}
            assert all(is_accepted(review, it, review.owner, now) for it in buttons), buttons


def test_one_action_stands_out():
    def wanted(review, person=OWNER, **more):
        return Menu(review, NOWS[1], [person], **more).wanted

    iterated, handed_over = decided(asked(), "iterate"), after(asked(), HAPPENINGS["reassign"]())
    assert [wanted(each) for each in (pinned(a_plan(launch=None)), pinned(), asked())] == [
        *("launch", None, "decide")
    ]
    assert (wanted(asked(), OUTSIDER), wanted(decided(asked()))) == (None, None)
    assert wanted(iterated) == "next"
    assert wanted(iterated, follow_ups=[{"cancelled": None}]) is None
    assert wanted(iterated, follow_ups=[{"cancelled": {"reason": "Dropped."}}]) == "next"
    assert wanted(handed_over) == "take_back"
    assert wanted(after(handed_over, HAPPENINGS["note"]())) is None
