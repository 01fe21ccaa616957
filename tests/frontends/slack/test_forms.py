"""A product owner's whole review, through the real Bolt over a real WebSocket."""

import asyncio

from impact_review.delivery.slack.workspace import Workspace
from impact_review.review import events
from tests.frontends.slack.conftest import inputs_of, text_of
from tests.support.plans import HEAD, OUTSIDER, OWNER, REVIEWER
from tests.support.slack import pinged
from tests.support.team import eventually


def buttons(message):
    rows = [block["elements"] for block in message["blocks"] if block["type"] == "actions"]
    return [button["text"]["text"] for row in rows for button in row]


async def test_from_start_to_a_decision_made_by_button_and_form(listening, slack, person):
    owner = person(OWNER)
    await listening.start(rehearse=0.3, watch=False)
    (week,) = await eventually(lambda: slack.messages[1:])
    assert buttons(week) == ["Record early read", "Add note", "Reconsider", "More…"]
    assert (await owner.fill(week, "early_read", text="Promising.")).startswith("Recorded.")
    month = await eventually(
        lambda: next((m for m in slack.messages if "Day 30" in m["text"]), None)
    )
    assert buttons(month) == [
        "Keep",
        "Iterate",
        "Reconsider",
        "Snooze",
        "Read again later",
        "Hand over",
        "More…",
    ]
    assert pinged(month) == {owner.id}
    assert "Promising." in str(month["blocks"])
    reminder = await eventually(
        lambda: next((m for m in slack.messages if "waited" in m["text"]), None)
    )

    answers = {
        "reason": "Explain roles.",
        "consulted": "Support, Design",
        "surprise": "Contacts.",
        "next": "A tour.",
    }
    assert (await owner.fill(reminder, "iterate", **answers)).startswith("Recorded.")
    decision = (await listening.handle.result())["decision"]
    assert (
        decision.items()
        >= (answers | {"consulted": ["Support", "Design"], "by": OWNER, "via": "slack"}).items()
    )
    pin, *between, decided = map(buttons, slack.messages)
    assert (pin, decided) == (["More…"], ["Start the next attempt", "More…"])
    assert between == [[]] * len(between)
    assert f"{OWNER} decided to iterate: Explain roles." in str(month["blocks"])


async def test_a_decision_from_another_interface_takes_the_buttons_away(listening, asked):
    await listening.reviews.decide(listening.id, "keep", "It works.", by=REVIEWER)
    await listening.handle.result()
    assert buttons(asked) == []
    assert f"{REVIEWER} decided to keep: It works." in str(asked["blocks"])


async def test_two_people_at_once_give_one_decision(listening, asked, person):
    people = {"keep": person(OWNER), "iterate": person(HEAD)}
    forms = {choice: await each.open(asked, choice) for choice, each in people.items()}
    told = await asyncio.gather(*(people[c].submit(forms[c], reason=f"I say {c}.") for c in people))
    (decided,) = listening.review.all(events.Decided)
    lost, won = sorted(told, key=lambda said: said.startswith("Recorded"))
    assert won.startswith(f"Recorded. {decided.by} decided")
    assert f"{decided.by} decided {decided.decision}" in lost
    (still_open,) = (
        each
        for each in forms.values()
        if "reason" in inputs_of(each) and each["submit"] and not each["closed"]
    )
    assert inputs_of(still_open)["reason"]["initial_value"].startswith("I say")


async def test_an_outsider_cannot_decide_or_hand_the_review_to_themselves(listening, asked, person):
    for action, verb in (("keep", "decide"), ("reassign", "reassign")):
        view = await person(OUTSIDER).open(asked, action)
        assert (f"{OUTSIDER} may not {verb}" in text_of(view), view["submit"]) == (True, None)


async def test_with_no_address_from_slack_only_a_member_id_can_match(listening, slack, person):
    await listening.start(reviewers=[slack.member_id(REVIEWER)])
    await listening.until_asked()
    month = slack.messages[-1]
    slack.scopes.remove("users:read.email")
    told = text_of(await person(OWNER).open(month, "keep"))
    assert "may not decide" in told
    assert "users:read.email" in told
    assert (await person(REVIEWER).fill(month, "keep", reason="Fine.")).startswith("Recorded.")


async def test_who_may_act_is_settled_when_the_form_is_submitted(listening, asked, person, slack):
    owner = person(OWNER)
    form = await owner.open(asked, "keep")
    assert "Recorded" in await owner.fill(asked, "reassign", to=OUTSIDER, reason="Moving team.")
    assert "may not decide" in await owner.submit(form, reason="A *last* <thought> & more.")
    assert inputs_of(form)["reason"]["initial_value"] == "A *last* <thought> & more."
    await listening.until_asked()
    assert pinged(slack.messages[-1]) == {slack.member_id(OUTSIDER)}


async def test_a_form_from_a_replaced_brief_points_to_the_new_one(listening, asked, person):
    owner = person(OWNER)
    stale = await owner.open(asked, "keep")
    assert "Recorded" in await owner.fill(asked, "extend", day="day 45", reason="Too soon.")
    await listening.until(lambda review: len(review.briefs) == 3)
    assert "replaced. Use the newest: Day 45" in await owner.submit(stale, reason="Fine.")
    assert (listening.review.decision, "Day 45: Invites" in text_of(stale)) == (None, True)
    assert (await owner.submit(stale)).startswith("Recorded.")


async def test_a_mistake_keeps_the_form_open(asked, person):
    for action, answers, field, says in [
        ("keep", {"reason": "  "}, "reason", "Write something"),
        ("snooze", {"days": "30", "reason": "Busy."}, "days", "at most 7"),
        ("extend", {"day": "soon", "reason": "Busy."}, "day", "not a number"),
    ]:
        assert says in (await person(OWNER).fill(asked, action, **answers))[field], action


async def test_a_submission_that_slack_delivers_twice_is_recorded_once(
    listening, asked, person, slack
):
    await person(OWNER).fill(asked, "snooze", days="3", reason="Away.")
    await asyncio.to_thread(slack.redeliver)
    await eventually(lambda: len(slack.ephemerals) == 2)
    assert len(listening.review.all(events.Snoozed)) == 1


async def test_slack_is_acknowledged_in_time_while_the_ledger_is_stuck(listening, asked, person):
    owner = person(OWNER)
    with listening.ledger.database.writing(listening.id):
        form = await owner.open(asked, "keep")
        # The stand-in fails an acknowledgement that takes over three seconds.
        told = asyncio.create_task(owner.submit(form, reason="Fine."))
        await eventually(lambda: "Recording…" in text_of(form))
        assert not told.done()
    assert (await told).startswith("Recorded.")


async def test_the_buttons_work_again_after_slack_drops_the_connection(asked, person, slack):
    opened = len(slack.calls_to("apps.connections.open"))
    await asyncio.to_thread(slack.disconnect)
    await eventually(lambda: len(slack.calls_to("apps.connections.open")) > opened)
    await asyncio.to_thread(slack.wait_connected)
    assert (await person(OWNER).fill(asked, "keep", reason="Fine.")).startswith("Recorded.")


async def test_the_slash_command(listening, asked, person):
    listed = await person(HEAD).type("")
    assert f"New checklist ({listening.id})\nInvites rose 3.9 pt against" in listed
    outsider = person(OUTSIDER)
    assert await outsider.type("") == "Nothing waits on you."
    assert "awaiting decision" in await outsider.type(f"show {listening.id}")
    assert "Invites rose" in await outsider.type(f"brief {listening.id} 7")
    assert "no review" in await outsider.type("show nope")
    assert 'Logged for 7 March 2026: "R&D sale"' in await outsider.type(
        "change R&amp;D sale --on 7 March 2026"
    )
    ambiguous = await outsider.type("change A sale --on 03/05/2026")
    assert "could be" in ambiguous
    assert "You typed: /impact change A sale" in ambiguous
    assert "/impact show ID" in await outsider.type("dance")


async def test_a_message_that_has_replies_is_answered_in_the_channel(asked, slack, person):
    Workspace(slack.bot_token, slack.api_url).post(
        asked["channel"], key="chat", text="Any views?", blocks=[], thread=asked["ts"]
    )
    assert "Recorded" in await person(OWNER).fill(asked, "snooze", days="2", reason="Away.")
    assert (await person(OWNER).fill(asked, "keep", reason="Fine.")).startswith("Recorded.")
    assert [each["thread_ts"] for each in slack.ephemerals] == [None, None]
