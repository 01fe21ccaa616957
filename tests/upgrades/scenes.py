"""Reviews that share a ledger, each played to a state that a later release will find it in."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from impact_review import load_review
from impact_review.client.healing import recover
from impact_review.review import events
from impact_review.review.agenda.outbox import outboxes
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
ADMIN, LEAVER = "admin@example.com", "leaver@example.com"
FILES = Path(__file__).with_name("review_files")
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


async def settled(team, reached=lambda review: True):
    """Every destination has had all that it is owed."""
    await team.until(
        lambda review: reached(review) and not any(each.pending for each in outboxes(review))
    )


async def every_design_by_donors_1(team):
    await read_by(team, "donors-1", metrics=designs.EVERY_DESIGN)


async def with_donors_and_holidays(team):
    designs.write_rollouts(team.warehouse, LAUNCH)
    metrics = [designs.WITH_DONORS, designs.WITH_USELESS_DONORS]
    # 8 March, which is day 4, is a holiday in Berlin.
    await asked(team, metrics=metrics, history_days=designs.DAYS_FOR_DONORS, holidays="DE-BE")


async def rolled_out_gradually(team):
    designs.write_rollouts(team.warehouse, LAUNCH)
    await asked(team, metrics=[designs.GRADUAL_ROLLOUT, designs.HELPFUL_COMPARISON])


async def from_the_library(team):
    team.configure(library=FILES / "metrics", default_guardrails=["tickets"])
    await team.reviews.start(load_review(FILES / "from-the-library.yaml", settings=team.settings))
    await team.until_asked()


async def watched(team, days, bad_from=None, **changes):
    launch = from_today(-days)
    designs.write_tickets(team.warehouse, launch, bad_from)
    timing = {"launch": launch, "read_at": "00:00", "checkpoints": [7, 30]}
    await start(team, metrics=[INVITES, TICKETS], **timing | changes)
    await settled(team, lambda review: review.all(events.Tried))


async def watched_quietly(team):
    await watched(team, 3)


async def alerted(team):
    await watched(team, 3, bad_from=2, notify=["slack", "email"], reviewers=[])


async def alerted_in_a_brief(team):
    await watched(team, 10, bad_from=2)


async def watching_a_broken_query(team):
    await start(team, launch=None, read_at="00:00", metrics=[INVITES, TICKETS])
    run_sql(team.warehouse, "DROP TABLE tickets")
    await team.reviews.launch(team.id, from_today(-3))
    await settled(team, lambda review: review.all(events.Broke))


async def looking_for_its_launch(team, exposed="NULL"):
    run_sql(team.warehouse, "DROP TABLE IF EXISTS exposures")
    run_sql(team.warehouse, f"CREATE TABLE exposures AS SELECT {exposed} AS at")
    await start(team, launch=None, launch_when="SELECT min(at) FROM exposures")
    await settled(team, lambda review: review.launch or review.last_look)


async def launch_noticed(team):
    await looking_for_its_launch(team, "'2026-03-05 14:30:00'")
    await team.until_asked()


async def pinned_with_a_button(team):
    await start(team, launch=None, metrics=[INVITES, designs.NPS])
    await team.reviews.enter(team.id, "nps", 31, before=True)
    await settled(team)


async def asking_for_a_figure(team):
    await start(team, launch=from_today(-10), checkpoints=[7, 30], metrics=[INVITES, designs.NPS])
    await settled(team, lambda review: review.briefs and review.all(events.Tried))


async def with_a_figure_entered(team):
    await asked(team, metrics=[designs.NPS, INVITES])
    await team.reviews.enter(team.id, "nps", 42, by=OUTSIDER)
    await team.until_asked()


async def reminded_with_a_figure_to_enter(team):
    await start(team, rehearse=0.01, watch=False, metrics=[INVITES, designs.NPS])
    await settled(team, lambda review: any(it.escalated for it in review.all(events.Reminded)))


async def nudged_by_mail(team):
    team.ledger.apply(team.id, pinning(team.plan(**SMALL, launch=None, notify=["email"])))
    await recover(team.client, team.settings)
    await settled(team, lambda review: review.all(events.Nudged))


async def talked_over(team, notify, launch, **changes):
    """Of all this, the second release mailed only the pin and the briefs."""
    plan = {"launch": None, "checkpoints": [7, 30], "notify": notify, "reviewers": []} | changes
    await start(team, **plan)
    await team.reviews.launch(team.id, launch)
    await settled(team, lambda review: review.briefs)
    await team.reviews.note(team.id, "Sales ran a webinar.")
    await team.reviews.early_read(team.id, "Promising.")
    await team.reviews.amend(team.plan(**SMALL | plan, hypothesis="More invite."), "Shorter.")


async def mailed_and_open(team):
    await talked_over(team, ["email"], from_today(-10))
    await team.reviews.launch(team.id, from_today(-11), reason="It went out a day sooner.")
    await settled(team, lambda review: review.briefs[-1].launch == review.launch)


async def mailed_and_decided(team):
    reviews = team.reviews
    await reviews.change("Prices raised", day(3))
    await talked_over(team, ["slack", "email"], LAUNCH, watch=False)
    await team.until_asked()
    await reviews.decide(team.id, "keep", "Not mine to say.", by=OUTSIDER)
    await reviews.snooze(team.id, "Away.")
    await reviews.extend(team.id, 35, "Too soon.")
    await team.until_asked()
    await reviews.rollback(team.id, "Too many tickets.", at=day(37))
    await team.until_asked()
    await reviews.reassign(team.id, REVIEWER, "Moving team.")
    await reviews.decide(team.id, "iterate", "Explain roles first.", by=REVIEWER)
    await team.handle.result()


async def mailed_and_remembered(team):
    await asked(team, notify=["email"], reviewers=[], follows="mailed-and-decided")
    await team.reviews.reread(team.id, "The table was reloaded.")
    await team.until_asked()
    await team.reviews.decide(team.id, "keep", "It worked.")
    await team.handle.result()
    await team.reviews.supersede(team.id, "A bot sent the invites.", mistaken=True)
    await team.reviews.debrief(team.id, review_on=from_today(90), **DEBRIEF)
    team.id += "-debrief-1"
    await settled(team, lambda review: review.all(events.Delivered))


async def mailed_and_cancelled(team):
    await start(team, launch=None, notify=["email"])
    await team.reviews.note(team.id, "Legal has doubts.")
    await team.reviews.cancel(team.id, "The feature was dropped.")
    await team.handle.result()


async def handed_over(team):
    member = team.slack.add_member(LEAVER)
    await start(team, launch=None, owner=LEAVER, reviewers=[], notify=["slack", "email"])
    await settled(team)
    team.slack.members[member]["deleted"] = True
    await team.reviews.launch(team.id, LAUNCH)
    await settled(team, lambda review: review.all(events.Deactivated))
    await team.reviews.handover(LEAVER, OWNER, "They left.", by=ADMIN)
    await settled(team, lambda review: review.owner == OWNER)


async def with_refused_mail(team):
    team.mailbox.refusals[OUTSIDER] = "550 No such user"
    await start(team, launch=None, reviewers=[OUTSIDER], notify=["email"])
    await team.until(lambda review: review.all(events.Undelivered))


async def held_up_by_late_data(team):
    await waiting_for_freshness(team)


async def restored_from_a_backup(team):
    await start(team, launch=None)
    await settled(team)
    with (
        closing(sqlite3.connect(team.settings.home / "ledger.db")) as ledger,
        closing(sqlite3.connect(":memory:")) as backup,
    ):
        ledger.backup(backup)
        await team.reviews.note(team.id, "This is lost.")
        await settled(team)
        # Its answer comes after the step that posted the note.
        await team.reviews.send(team.id, "snooze", reason="Refused, as it has not launched.")
        backup.backup(ledger)
    await team.reviews.note(team.id, "This is kept.")
    await settled(team, lambda review: review.all(events.Lost))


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
    "donors-and-rollouts": (
        every_design_by_donors_1,
        with_donors_and_holidays,
        rolled_out_gradually,
        from_the_library,
    ),
    "watched": (
        watched_quietly,
        alerted,
        alerted_in_a_brief,
        watching_a_broken_query,
        looking_for_its_launch,
        launch_noticed,
    ),
    "with-buttons": (
        pinned_with_a_button,
        asking_for_a_figure,
        with_a_figure_entered,
        reminded_with_a_figure_to_enter,
    ),
    "mailed": (
        nudged_by_mail,
        mailed_and_open,
        mailed_and_decided,
        mailed_and_remembered,
        mailed_and_cancelled,
        handed_over,
    ),
    "in-trouble": (restored_from_a_backup, with_refused_mail, held_up_by_late_data),
}
