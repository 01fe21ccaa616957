"""Signals and starts from any Temporal client, well formed or not."""

import asyncio
import json
import subprocess

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.client import Client, Interceptor, OutboundInterceptor, WorkflowFailureError
from temporalio.common import RawValue
from temporalio.service import RPCError, RPCStatusCode

from impact_review import ImpactReviewError, Reviews
from impact_review.review import events
from tests.support.plans import OUTSIDER, OWNER

KEEP = {"decision": "KEEP", "reason": "It works.", "by": OWNER}


async def test_temporals_own_cli_can_decide(working, temporal_binary, temporal_address):
    await working.start(checkpoints=[7])
    await working.until_asked()
    command = [temporal_binary, "workflow", "signal", "--address", temporal_address]
    command += [
        "-w",
        f"impact-review/{working.id}",
        "--name",
        "decide",
        "--input",
        json.dumps(KEEP),
    ]
    await asyncio.to_thread(subprocess.run, command, check=True, capture_output=True)
    decision = (await working.handle.result())["decision"]
    assert (decision["decision"], decision["via"]) == ("keep", "signal")


async def test_a_decision_sent_while_no_worker_runs_is_taken_when_one_starts(team):
    async with team.working():
        await team.start(checkpoints=[7])
        await team.until_asked()
    assert (await team.impatient.decide(team.id, "keep", "It works.")).status == "queued"
    assert team.review.decision is None
    async with team.working():
        assert (await team.handle.result())["decision"]["reason"] == "It works."


async def test_bad_signals_are_recorded_as_refused_and_the_review_carries_on(working):
    await working.start(checkpoints=[7])
    await working.until_asked()
    not_json = RawValue(Payload(metadata={"encoding": b"json/plain"}, data=b"{oops"))
    bad = [
        ("decide", [KEEP | {"decision": "kepp"}], '"kepp" is not one of the choices'),
        ("decide", ["keep"], "one JSON object"),
        ("decide", [], "one JSON object"),
        ("decide", [KEEP, KEEP], "one JSON object"),
        ("decide", [not_json], "one JSON object"),
        ("decide", [b"bytes"], "one JSON object"),
        ("decide", [KEEP | {"reason": " \0 "}], "reason: it is empty"),
        ("decide", [KEEP | {"reason": "\ud800"}], "reason"),
        ("decide", [KEEP | {"consluted": "x"}], "Did you mean consulted?"),
        ("decide", [KEEP | {"by": OUTSIDER}], "may not decide"),
        ("launch", [{"by": OWNER, "at": "0001-01-01"}], "Check the year"),
        ("approve", [KEEP], "no such signal"),
    ]
    for name, arguments, _ in bad:
        await working.handle.signal(name, args=arguments)
    for refused, (_, _, says) in zip(await working.until_refused(len(bad)), bad, strict=True):
        assert says in refused.why
    await working.handle.signal("decide", KEEP)
    assert (await working.handle.result())["status"] == "decided"


async def test_a_repeated_request_id_is_recorded_once(working):
    await working.start(launch=None)
    for text in ("First.", "First again."):
        await working.handle.signal("note", {"by": OWNER, "text": text, "request_id": "one"})
    await working.reviews.note(working.id, "Second.")
    assert [each.text for each in working.review.all(events.Noted)] == ["First.", "Second."]


async def test_a_pipeline_with_no_ledger_can_launch_after_the_decision(working):
    await working.start(checkpoints=[7])
    await working.reviews.decide(working.id, "reconsider", "Wrong idea.")
    await working.handle.result()
    working.configure(home=working.folder / "pipeline")
    again = await working.reviews.launch(working.id)
    assert (again.status, again.changed) == ("recorded", False)
    assert 'no review "mistyped"' in (await working.reviews.launch("mistyped")).message


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ([], "malformed"),
        (["words"], "malformed"),
        ([{}, {}], "malformed"),
        ([{"plan": {}}], "id: it is missing"),
        ([{"id": "ID", "plan": {"text": "{", "details": {}}}], "plan.text"),
        ([{"id": "ID", "plan": {"text": '{"method": "x"}', "details": {}}}], "plan.title"),
        ([{"id": "another"}], "must run as the workflow impact-review/another"),
    ],
)
async def test_a_malformed_start_fails_at_once_and_names_the_field(working, arguments, names):
    arguments = json.loads(json.dumps(arguments).replace("ID", working.id))
    with pytest.raises(WorkflowFailureError) as failed:
        await working.client.execute_workflow(
            "ImpactReview", args=arguments, id=working.handle.id, task_queue=working.id
        )
    assert names in str(failed.value.cause)
    assert working.ledger.find(working.id) is None


def with_a_first_query_that(happens, team):
    """The team's client, with something put before its first query."""
    waiting = [happens]

    class Queries(OutboundInterceptor):
        async def query_workflow(self, input):
            if waiting:
                await waiting.pop()()
            return await super().query_workflow(input)

    class Unlucky(Interceptor):
        def intercept_client(self, next):
            return Queries(next)

    return Reviews(Client(team.client.service_client, interceptors=[Unlucky()]), team.settings)


async def test_an_outcome_is_reported_though_the_first_query_for_it_is_lost(working):
    await working.start(launch=None)
    reviews = with_a_first_query_that(asyncio.Event().wait, working)
    assert (await reviews.note(working.id, "Heard.")).status == "recorded"


async def test_a_query_that_is_not_permitted_is_not_blamed_on_the_worker(working):
    async def is_denied():
        raise RPCError("Request unauthorized", RPCStatusCode.PERMISSION_DENIED, b"")

    await working.start(launch=None)
    with pytest.raises(ImpactReviewError, match="Request unauthorized"):
        await with_a_first_query_that(is_denied, working).status(working.id)
