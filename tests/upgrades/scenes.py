"""Reviews that share a ledger, each played to a state that a later release will find it in."""

from datetime import UTC, datetime, timedelta

from impact_review.client.healing import recover
from impact_review.review import events
from impact_review.review.requests.start import Start
from impact_review.review.seal import SealedPlan
from tests.support.plans import (
    INVITES,
    LAUNCH,
    OUTSIDER,
    OWNER,
    REVIEWER,
    TICKETS,
    day,
    pinning,
    run_sql,
)
from tests.upgrades import designs

# Every brief keeps its rows, so short windows keep the recorded files small.
SMALL = {"history_days": 28, "checkpoints": [14], "metrics": [INVITES]}
DEBRIEF = {
    "surprise": "Support was swamped.",
    "assumption": "Roles explain themselves.",
    "change": "Support sees each design first.",
    "signal": "No launch doubles contacts.",
}


def from_today(days):
    return datetime.now(UTC).date() + timedelta(days=days)


async def start(team, **changes):
    await team.start(**SMALL | changes)


async def asked(team, **changes):
    await start(team, **changes)
    await team.until_asked()


async def unlaunched(team):
    await start(team, launch=None)


async def nudged_after_recovery(team):
    # No command can pin in the past, and a nudge takes a month.
    team.ledger.apply(team.id, pinning(team.plan(**SMALL, launch=None)))
    await recover(team.client, team.settings)
    await team.until(lambda review: review.all(events.Nudged))


async def between_checkpoints(team):
    await start(team, launch=None, checkpoints=[7, 30])
    await team.reviews.launch(team.id, from_today(-10))
    await team.until(lambda review: review.briefs)
    await team.reviews.early_read(team.id, "Promising.")


async def waiting_for_freshness(team):
    stale = INVITES | {"freshness": f"SELECT '{from_today(-6)}'"}
    waits = {"checkpoints": [7, 30], "wait_for_data": "7d"}
    await start(team, launch=from_today(-10), metrics=[stale], **waits)
    await team.until(lambda review: review.all(events.Postponed))


async def waiting_for_its_source(team):
    await start(team, launch=None)
    team.warehouse.unlink()
    await team.reviews.launch(team.id, LAUNCH)
    await team.until(lambda review: review.all(events.Postponed))


async def with_a_broken_query(team):
    await start(team, rehearse=0.4, checkpoints=[90])
    await team.until(lambda review: review.all(events.Tried))
    run_sql(team.warehouse, "DROP TABLE invites")
    await team.until(lambda review: review.all(events.Broke))


async def with_undelivered_messages(team):
    await start(team, channel="#elsewhere")
    await team.until(lambda review: review.briefs and review.all(events.Undelivered))


async def awaiting_a_decision(team):
    await team.reviews.change("Prices raised", day(3), tags=["pricing"])
    await asked(team, tags=["pricing"], links=["https://example.com/design"])
    await team.reviews.decide(team.id, "keep", "Not mine to say.", by=OUTSIDER)
    # As a Slack form sends it.
    form = {"via": "slack", "slack_member": "U00000003", "brief": team.review.briefs[-1].sequence}
    await team.reviews.send(team.id, "note", text="Sales ran a webinar.", **form)


async def escalated(team):
    await start(team, rehearse=0.01)
    await team.until(lambda review: any(each.escalated for each in review.all(events.Reminded)))


async def snoozed(team):
    await asked(team)
    await team.reviews.reassign(team.id, REVIEWER, "Moving team.")
    await team.reviews.snooze(team.id, "Away.", days=5, by=REVIEWER)


async def extended(team):
    await asked(team, launch=from_today(-20))
    await team.reviews.extend(team.id, 60, "Too soon.")


async def amended(team):
    await asked(team, metrics=[INVITES, TICKETS])
    lower = INVITES | {"expect": {"from": "20%", "to": "22%"}, "matures_after": 1}
    await team.reviews.amend(team.plan(**SMALL | {"metrics": [lower]}), "It was too hopeful.")
    await team.reviews.reread(team.id, "Use the amended plan.")
    await team.until_asked()


async def rolled_back(team):
    await start(team, launch=None, checkpoints=[30])
    await team.reviews.launch(team.id, from_today(-11))
    await team.reviews.launch(team.id, from_today(-12), reason="It went out a day sooner.")
    await team.reviews.rollback(team.id, "Too many tickets.", at=from_today(-2))
    await team.until_asked()


async def cancelled(team):
    await start(team, launch=None)
    await team.reviews.cancel(team.id, "The feature was dropped.")


async def superseded(team):
    await asked(team)
    await team.reviews.decide(team.id, "keep", "It worked.")
    await team.handle.result()
    await team.reviews.supersede(team.id, "A bot sent the invites.", mistaken=True)


async def followed_up(team):
    await asked(team)
    more = {"consulted": [REVIEWER], "surprise": "Week 2 fell back.", "next": "A tour."}
    await team.reviews.decide(team.id, "iterate", "Explain roles first.", **more)


async def following_up(team):
    await asked(team, follows="followed-up", launch=day(40))
    await team.reviews.decide(team.id, "reconsider", "The tour did nothing.")


async def debrief_to_come(team):
    await asked(team)
    await team.reviews.decide(team.id, "keep", "It worked.")
    await team.handle.result()
    await team.reviews.debrief(team.id, review_on=from_today(90), **DEBRIEF)
    team.id += "-debrief-1"
    await team.until(lambda review: review.all(events.Delivered))


async def debrief_come_back(team):
    await start(team, launch=None, read_at="00:00")
    await team.reviews.debrief(team.id, review_on=from_today(0), **DEBRIEF)
    team.id += "-debrief-1"
    await team.until_asked()


async def read_by(team, method, **changes):
    """Started as `Reviews.start` does it, which offers no choice of method."""
    designs.write_designs(team.warehouse, LAUNCH)
    plan = team.plan(**SMALL | {"history_days": 56, "timezone": "UTC"} | changes)
    begin = Start(id=plan.id, plan=SealedPlan.of(plan, method), by=OWNER)
    await team.client.start_workflow(**begin.arguments(), task_queue=team.settings.task_queue)
    await team.until_asked()


async def every_design_by_replay_1(team):
    await read_by(team, "replay-1", metrics=designs.EVERY_DESIGN)


async def every_design_by_replay_2(team):
    questions = [{"text": "Will contacts rise?", "metric": "contacts"}, "Who asks?"]
    await read_by(team, "replay-2", metrics=designs.EVERY_DESIGN, questions=questions)


async def piloted(team):
    await read_by(
        team,
        "replay-2",
        metrics=[designs.BEFORE_AFTER | {"matures_after": 2}],
        pilot={"start": day(-13), "end": day(-4)},
        timezone="Europe/Madrid",
        ramp_days=1,
        exclude_days=[day(5)],
    )


async def sure_of_doubtful_rows(team):
    metrics = [designs.ZEROS_FROM_A_CALENDAR, designs.TOTAL_AMONG_SEGMENTS, designs.THIRD_VARIANT]
    await read_by(team, "replay-2", metrics=metrics)


# The scenes of one ledger are played in this order.
LEDGERS = {
    "before-the-last-brief": (
        # First, as `recover` would also take up the ledger's other reviews.
        nudged_after_recovery,
        unlaunched,
        between_checkpoints,
        waiting_for_freshness,
        waiting_for_its_source,
        with_a_broken_query,
    ),
    "after-the-last-brief": (
        awaiting_a_decision,
        with_undelivered_messages,
        escalated,
        snoozed,
        extended,
        amended,
        rolled_back,
    ),
    "closed-and-remembered": (
        cancelled,
        superseded,
        followed_up,
        following_up,
        debrief_to_come,
        debrief_come_back,
    ),
    "every-design": (every_design_by_replay_1, every_design_by_replay_2, piloted),
    "doubtful-rows": (sure_of_doubtful_rows,),
}
