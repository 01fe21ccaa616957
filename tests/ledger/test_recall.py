from hypothesis import example, given
from hypothesis import strategies as st

from impact_review.ledger.listing import by_ids, unfollowed
from impact_review.ledger.related import related_to
from impact_review.ledger.search import recall
from impact_review.measurement.context import overlaps
from impact_review.review import events
from impact_review.review.wording.status import as_a_hit
from tests.support.ledgers import close, rehearsing
from tests.support.plans import INVITES, OUTSIDER, OWNER, a_plan, pinning


def found(ledger, text, **options):
    return [each["id"] for each in recall(ledger.database, text, **options)]


def reading(table):
    return [INVITES | {"sql": f"SELECT * FROM {table}"}]


def test_search_stems_and_ranks_over_everything_people_wrote(ledger):
    close(ledger, "both", reason="The permission screens confused new admins.")
    close(ledger, "titled", title="Permissions tour", reason="Too long.")
    close(ledger, "noted", hypothesis="Exports get faster.")
    ledger.apply("noted", events.Noted(by=OUTSIDER, text="Somebody asked about a permission once."))
    close(ledger, "unrelated")
    assert found(ledger, "why did the permissions confuse?") == ["both", "titled", "noted"]
    assert found(ledger, "permission")[0] == "titled"
    (hit,) = recall(ledger.database, "exporting")
    assert (hit["id"], hit["excerpt"]) == ("noted", "Exports get faster.")
    assert hit["date"] in as_a_hit(hit)


def test_a_match_on_the_owner_shows_only_the_owner(ledger):
    close(ledger, "owned")
    (hit,) = recall(ledger.database, OWNER)
    assert hit["excerpt"] == OWNER


@given(text=st.text())
@example(text='"unclosed AND (NEAR/3 title:* -x ^y')
@example(text="'); DROP TABLE impact_review_events; -- \\ :* & ! <-> \0 %s")
@example(text="x" * 50_000)
def test_any_text_is_a_safe_query(ledger, text):
    if not ledger.find("one"):
        close(ledger, "one", reason="Zebras.")
    assert found(ledger, f"zebra {text}") == ["one"]


def test_a_superseded_decision_says_so_and_only_a_decider_can_supersede(ledger):
    close(ledger, "old", reason="Zebras.")
    assert ledger.apply("old", events.Superseded(by=OUTSIDER, reason="No.")).event.type == "refused"
    ledger.apply("old", events.Superseded(by=OWNER, reason="The data was wrong.", mistaken=True))
    (hit,) = recall(ledger.database, "zebra")
    assert 'Zebras." Superseded as mistaken: "The data was wrong."' in as_a_hit(hit)
    ledger.apply("open", pinning(a_plan(id="open")))
    assert (
        "no decision" in ledger.apply("open", events.Superseded(by=OWNER, reason="No.")).event.why
    )


def test_related_reviews_come_by_follows_then_query_then_table_then_tag(ledger):
    close(ledger, "parent", metrics=reading("elsewhere"))
    close(ledger, "same-query", decision=None, reason="Never shipped.", metrics=reading("funnel"))
    close(ledger, "same-table", metrics=reading("funnel WHERE 1 = 1"))
    close(ledger, "same-tag", metrics=reading("other"), tags=["growth"])
    close(ledger, "other-source", metrics=reading("funnel AS f"), source="replica")
    ledger.apply("still-open", pinning(a_plan(id="still-open", metrics=reading("funnel"))))

    def related(**plan):
        return related_to(
            ledger.database, a_plan(metrics=reading("funnel"), tags=["Growth"], **plan)
        )

    assert [each.id for each in related()] == ["same-query", "same-table", "same-tag"]
    assert [each.why for each in related(follows="parent")] == ["follows", "query", "table"]
    assert related()[0].text.startswith("same-query was cancelled on ")
    assert related()[0].text.endswith('"Never shipped."')


def test_a_rehearsal_stays_out_of_memory(ledger):
    close(ledger, "real", "iterate", metrics=reading("other"))
    close(ledger, "trial", reason="Zebras.", clock=rehearsing(), follows="real")
    assert (found(ledger, "zebra"), found(ledger, "zebra", rehearsals=True)) == ([], ["trial"])
    assert related_to(ledger.database, a_plan()) == ()
    assert [each.id for each in related_to(ledger.database, a_plan(), rehearsals=True)] == ["trial"]
    assert by_ids(ledger.database, ["real"])[0]["superseded"] is None
    assert unfollowed(ledger.database, None) == ["real"]


def test_a_cancelled_follow_up_does_not_count_as_one(ledger):
    close(ledger, "first", "iterate")
    ledger.apply("second", pinning(a_plan(id="second", follows="first")))
    assert unfollowed(ledger.database, None) == []
    ledger.apply("second", events.Cancelled(by=OWNER, reason="No time."))
    assert unfollowed(ledger.database, ["first", "second"]) == ["first"]


def test_a_crowd_of_other_launches_is_counted_and_not_listed(ledger):
    for number in range(9):
        ledger.apply(f"r{number}", pinning(a_plan(id=f"r{number}")))
    review = ledger.load("r0")
    (caveat,), _ = overlaps(ledger, review.plan, review.occasions[0])
    assert (caveat.text.count("the launch of"), "and 5 more" in caveat.text) == (3, True)
