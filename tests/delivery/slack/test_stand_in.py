"""Other tests rely on the stand-in to refuse what Slack would, so that is tested too."""

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackApiError

from tests.support.slack import Refusal, check_blocks, check_view, pinged

OWNER = "product@example.com"


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def buttons(*action_ids, **options):
    button = {"type": "button", "text": plain("Go"), **options}
    return {"type": "actions", "elements": [button | {"action_id": each} for each in action_ids]}


FORM = {
    "type": "modal",
    "callback_id": "decide",
    "title": plain("Keep"),
    "submit": plain("Record"),
    "blocks": [
        {
            "type": "input",
            "block_id": "reason",
            "label": plain("Why?"),
            "element": {"type": "plain_text_input", "action_id": "text", "max_length": 20},
        }
    ],
}


@pytest.mark.parametrize(
    ("limit", "build"),
    [
        (50, lambda size: [{"type": "divider"}] * size),
        (3000, lambda size: [section("x" * size)]),
        (150, lambda size: [{"type": "header", "text": plain("x" * size)}]),
        (10, lambda size: [{"type": "section", "fields": [plain("x")] * size}]),
        (10, lambda size: [{"type": "context", "elements": [plain("x")] * size}]),
        (25, lambda size: [buttons(*map(str, range(size)))]),
        (75, lambda size: [buttons("keep", text=plain("x" * size))]),
        (2000, lambda size: [buttons("keep", value="x" * size)]),
        (255, lambda size: [section("x") | {"block_id": "x" * size}]),
        (1, lambda size: [section("x") | {"block_id": "same"}] * size),
        (1, lambda size: [{"type": "table", "rows": [[{"type": "raw_text", "text": "x"}]]}] * size),
        (13, lambda size: [section("x" * 1000)] * size),
    ],
)
def test_blocks_pass_at_a_limit_and_fail_just_past_it(limit, build):
    check_blocks(build(limit))
    with pytest.raises(Refusal):
        check_blocks(build(limit + 1))


@pytest.mark.parametrize("change", [{"title": plain("x" * 25)}, {"private_metadata": "x" * 3001}])
def test_a_modal_has_limits_of_its_own(change):
    with pytest.raises(Refusal, match="invalid_arguments"):
        check_view(FORM | change)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ({"text": "<@U1> <!channel> @here"}, {"U1", "@channel"}),
        ({"text": "@here", "link_names": True}, {"@here"}),
        ({"blocks": [section("*@here* me@channel.example")]}, {"@here"}),
        ({"blocks": [section("@here &lt;!channel&gt; <@U2>", verbatim=True)]}, {"U2"}),
        ({"blocks": [{"type": "header", "text": plain("<!here>")}]}, set()),
    ],
)
def test_who_is_pinged(message, expected):
    assert pinged(message) == expected


def test_a_trigger_expires(slack, workspace):
    slack.triggers["old"] = {"expires_at": 0, "view": None}

    with pytest.raises(SlackApiError, match="trigger_expired"):
        workspace.client.views_open(trigger_id="old", view=FORM)


@pytest.fixture
def app(slack, workspace):
    app = App(client=workspace.client)

    @app.action("keep")
    def open_form(ack, body, client):
        ack()
        client.views_open(trigger_id=body["trigger_id"], view=FORM)

    @app.action("snooze")
    def refuse(ack, respond):
        ack()
        respond("Only the owner can.", replace_original=False)

    @app.view("decide")
    def record(ack, view):
        if view["state"]["values"]["reason"]["text"]["value"] == "ok":
            return ack(response_action="errors", errors={"reason": "Say more."})
        return ack()

    app.command("/impact")(lambda ack, command: ack(f"You asked for {command['text']}"))
    handler = SocketModeHandler(app, slack.app_token)
    handler.connect()
    slack.wait_connected()
    yield app
    handler.close()


def test_a_person_can_use_a_bolt_app_over_socket_mode(slack, workspace, growth, app):
    workspace.post(growth, key="brief", text="Day 30", blocks=[buttons("keep", "snooze")])
    [brief] = slack.messages

    assert slack.click(brief, "snooze", "outsider@example.com") is None
    assert [each["text"] for each in slack.ephemerals] == ["Only the owner can."]
    with pytest.raises(AssertionError, match="no button"):
        slack.click(brief, "iterate", OWNER)

    form = slack.click(brief, "keep", OWNER)
    with pytest.raises(SlackApiError, match="trigger_exchanged"):
        workspace.client.views_open(**slack.calls_to("views.open")[0])
    for answers, problem in [({}, "required"), ({"reason": "x" * 21}, "max_length")]:
        with pytest.raises(AssertionError, match=problem):
            slack.submit(form, OWNER, answers)
    assert slack.submit(form, OWNER, {"reason": "ok"})["errors"] == {"reason": "Say more."}
    workspace.client.views_update(view_id=form["id"], view=FORM | {"title": plain("Why?")})
    assert form["title"] == plain("Why?")
    assert slack.submit(form, OWNER, {"reason": "Invites rose."}) == {}
    assert form["closed"]

    slack.disconnect()
    slack.wait_connected()
    assert slack.command("show checklist", OWNER) == {"text": "You asked for show checklist"}

    slack.ack_deadline = 0.1
    with pytest.raises(AssertionError, match="did not acknowledge"):
        slack.command("", OWNER, name="/unheard")
