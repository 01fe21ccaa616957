"""A product owner's mistakes, and how each is put right. The board and Slack both play them.

`user(address)` gives a person who can `open` a form by its label in the review's menu, `send`
answers, `confirm` a preview, and say what is `typed` in a field. The first three return what is
then shown.
"""

from impact_review.frontends.flows.plan_questions import Names
from impact_review.review import events
from tests.support.plans import HEAD, INVITES, OUTSIDER, OWNER, REVIEWER, TICKETS, day

NPS = {"name": "nps", "title": "NPS", "kind": "level", "manual": True, "expect": {"to": 40}}


async def a_wrong_launch_date(team, user):
    await team.start(launch=None)
    outsider = user(OUTSIDER)
    await outsider.open("Mark the launch")
    warned = await outsider.send(at="2025-12-05")
    assert "Day 7 and day 30 will be read at once, and a decision will be asked for." in warned
    assert team.review.launch is None
    await outsider.confirm()
    await team.until_asked()

    await outsider.open("Undo the launch")
    assert "It has not launched yet" in await outsider.send(reason="That was last year.")
    await outsider.confirm()
    review = team.review
    assert (review.launch, review.current_brief, review.decision_asked) == (None, None, False)

    await team.reviews.launch(team.id, day(3))
    assert "7 March 2026" in await outsider.open("Correct the launch")
    assert "Write something" in await outsider.send(at=str(day(1)), reason="\u200b")
    assert await outsider.typed("at") == str(day(1))
    await outsider.send(reason="It was the Thursday.")
    assert "moved the launch to 5 March 2026" in await outsider.confirm()
    brief = (await team.until_asked()).current_brief.brief
    assert brief.day_one == day(1)
    assert "An earlier launch was undone" in " ".join(each.text for each in brief.caveats)


async def a_hand_over_to_the_wrong_person(team, user):
    await team.start()
    await team.until_asked()
    owner = user(OWNER)
    await owner.open("Hand over")
    await owner.send(to=OUTSIDER, reason="Moving team.")
    await owner.open("Take it back")
    await owner.send(reason="Wrong person.")
    assert team.review.owner == OWNER
    await owner.open("Replace a person")
    await owner.send(old=REVIEWER, to=OUTSIDER, reason="They left.")
    assert team.review.deciders == [OWNER, OUTSIDER, HEAD]


async def a_wrong_plan(team, user):
    await team.start(metrics=[INVITES])
    first, owner = (await team.until_asked()).plan, user(OWNER)
    amount = Names.of(first.primary).amount
    await owner.open("Amend the plan")
    assert await owner.typed(amount) == "25%"
    assert "as it stands" in await owner.send(reason="Too hopeful.")
    assert "not a share" in await owner.send(**{amount: "126%"})
    adding = {"add": "tickets", "add_way": "rises_at_most", "add_amount": "10%"}
    shown = await owner.send(**{amount: "23%"}, **adding, reviewers=OUTSIDER)
    for part in ("to 23%", "tickets: rises by at most 10%", f"to [{OUTSIDER}]", "Could this be"):
        assert part in shown
    assert team.review.plan == first
    assert 'choose "Read again now"' in await owner.confirm()
    invites, tickets = team.review.plan.metrics
    assert (invites.expect.start, invites.expect.to, invites.sql) == (0.2, 0.23, INVITES["sql"])
    assert (tickets.guardrail.rises_at_most.amount, tickets.sql) == (0.1, TICKETS["sql"])
    assert team.review.deciders == [OWNER, OUTSIDER, HEAD]

    await owner.open("Read again now")
    await owner.send(reason="Amended.")
    brief = (await team.until_asked()).current_brief.brief
    assert (brief.day, brief.revision, brief.metrics[0].expected) == (30, 2, 0.23)


async def the_next_attempt(team, user):
    await team.start(title=team.id)
    first, owner = await team.until_asked(), user(OWNER)
    await owner.open("Decide")
    decided = await owner.send(decision="iterate", reason="Close.", next="Explain roles.")
    assert 'choose "Start the next attempt"' in decided
    await owner.open("Start the next attempt")
    assert (await owner.typed("hypothesis")).startswith("Explain roles.")
    amount = Names.of(first.plan.primary).amount
    # Since 12 March, 220 in 1,000 invite.
    assert "22.0% now, so reaching 21.0% is a fall" in await owner.send(**{amount: "21%"})
    assert "Yes. The target is a rise of 4" in await owner.change(**{amount: "26%"})
    await owner.confirm()
    plan = team.ledger.load(f"{team.id}-v2").plan
    assert (plan.follows, plan.title, plan.launch) == (team.id, f"{team.id} (attempt 2)", None)
    assert (plan.primary.expect.to, plan.metrics[1]) == (0.26, first.plan.metrics[1])
    assert plan.reviewers == (REVIEWER,)


async def a_rollback_and_a_mistaken_decision(team, user):
    await team.start()
    await team.until_asked()
    owner = user(OWNER)
    await owner.open("Record a rollback")
    assert "had not launched by then" in await owner.send(at="2026-01-01", reason="It broke.")
    assert await owner.typed("reason") == "It broke."
    assert "after 10 whole days" in await owner.send(at=str(day(11)))
    assert team.review.last(events.RolledBack) is None
    await owner.confirm()
    await team.until_asked()
    await owner.open("Decide")
    await owner.send(decision="keep", reason="Wrong button.")
    await owner.open("Supersede the decision")
    assert "out of every rate" in await owner.send(mistaken="true", reason="It was pulled.")
    await owner.confirm()
    assert (team.review.superseded.mistaken, team.review.counts_in_rates) == (True, False)


async def a_launch_that_is_called_off(team, user):
    await team.start(launch=None)
    owner = user(OWNER)
    await owner.open("Cancel the review")
    assert "it never launched" in await owner.send(reason="Dropped.")
    assert team.review.ending is None
    await owner.confirm()
    assert team.review.ending.reason == "Dropped."


async def a_figure_for_another_checkpoint(team, user):
    await team.start(metrics=[NPS])
    await team.until_asked()
    owner = user(OWNER)
    await owner.open("Enter a figure")
    assert "44.0 for NPS on day 7" in await owner.send(metric="nps", value="44", before="7")
    await owner.open("Enter a figure")
    assert "It replaces a figure" in await owner.send(metric="nps", value="45", before="7")
    await owner.change(before="30", value="44")
    brief = (await team.until_asked()).current_brief.brief
    assert (
        brief.headline_lines[0] == f"NPS: 44.0, as typed by {OWNER}. That reaches the target of 40."
    )
    assert [each.day for each in team.review.all(events.Entered)] == [7, 30]


CORRECTIONS = [
    a_wrong_launch_date,
    a_hand_over_to_the_wrong_person,
    a_wrong_plan,
    the_next_attempt,
    a_rollback_and_a_mistaken_decision,
    a_launch_that_is_called_off,
    a_figure_for_another_checkpoint,
]
