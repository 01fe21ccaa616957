import socket
import traceback

import pytest

from impact_review.delivery.slack.checks import check_slack
from impact_review.delivery.slack.faults import SlackFault
from impact_review.delivery.slack.workspace import Workspace
from impact_review.settings import Settings


def fault_of(call, *args, **options):
    with pytest.raises(SlackFault) as raised:
        call(*args, **options)
    return raised.value


def failed_post(workspace, channel, blocks=()):
    return fault_of(workspace.post, channel, key="brief", text="Day 7", blocks=list(blocks))


@pytest.mark.parametrize(
    ("injected", "kind", "advice"),
    [
        ("rate_limited", "rate_limited", "Try again"),
        ("http_503", "uncertain", "may have been posted"),
        ("fatal_error", "uncertain", "may have been posted"),
        ("service_unavailable", "passing", "Try again"),
        ("token_revoked", "needs_person", "SLACK_BOT_TOKEN"),
        ("not_in_channel", "needs_person", "Invite the bot"),
        ("is_archived", "needs_person", "Unarchive"),
        ("restricted_action_read_only_channel", "needs_person", "admin"),
        ("newly_invented", "rejected", "newly_invented"),
        ("msg_blocks_too_long", "rejected", "Shorten"),
    ],
)
def test_a_failed_post_says_what_to_do(slack, workspace, growth, injected, kind, advice):
    slack.fail_next("chat.postMessage", injected)

    fault = failed_post(workspace, growth)

    assert (fault.code, fault.kind, fault.retry_after) == (injected, kind, None)
    assert advice in str(fault)
    assert len(slack.calls) == 1


def test_a_rate_limit_says_how_long_to_wait(slack, workspace, growth):
    slack.post_interval = 60
    workspace.post(growth, key="pin", text="Pinned", blocks=[])

    fault = failed_post(workspace, growth)

    assert fault.kind == "rate_limited"
    assert 50 < fault.retry_after <= 60


@pytest.mark.parametrize(("sent", "read"), [(7, 7.0), ("soon", None), ("inf", None)])
def test_retry_after_is_a_usable_number_or_none(slack, workspace, growth, sent, read):
    slack.retry_after = sent
    slack.fail_next("chat.postMessage", "http_429")

    assert failed_post(workspace, growth).retry_after == read


@pytest.mark.parametrize("injected", ["http_503", "drop_reply", "internal_error_after_post"])
def test_an_update_is_safe_to_repeat(slack, workspace, growth, injected):
    ts = workspace.post(growth, key="brief", text="Day 7", blocks=[])
    slack.fail_next("chat.update", injected)

    assert fault_of(workspace.update, growth, ts, text="Kept", blocks=[]).kind == "passing"


def test_updating_a_deleted_message_is_rejected(workspace, growth):
    fault = fault_of(workspace.update, growth, "1.000001", text="Kept", blocks=[])

    assert (fault.code, fault.kind) == ("message_not_found", "rejected")


@pytest.mark.parametrize("injected", ["http_503", "drop_reply"])
@pytest.mark.parametrize(
    "step", ["files.getUploadURLExternal", "upload", "files.completeUploadExternal"]
)
def test_an_upload_is_safe_to_repeat(slack, workspace, step, injected):
    slack.fail_next(step, injected)

    assert fault_of(workspace.upload, b"\x89PNG", "chart.png", "Chart").kind == "passing"


def test_a_refused_connection_cannot_have_posted(growth):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/api/"
        fault = failed_post(Workspace("xoxb-any", url, timeout=1), growth)

    assert (fault.code, fault.kind) == ("unreachable", "passing")


@pytest.mark.parametrize("mistake", ["{url}/wrong/", "127.0.0.1/api/"])
def test_a_wrong_address_names_the_setting(slack, growth, mistake):
    fault = failed_post(Workspace(slack.bot_token, mistake.format(url=slack.url), 5), growth)

    assert fault.kind == "needs_person"
    assert "SLACK_API_URL" in str(fault)


def test_a_missing_scope_is_named_with_the_channel(slack, workspace):
    slack.scopes.remove("chat:write")

    assert str(failed_post(workspace, workspace.channel_id("#growth"))) == (
        "Slack: could not post to #growth (missing_scope). The app lacks the scope chat:write. "
        "Add it under OAuth & Permissions and reinstall."
    )


def test_bad_blocks_are_rejected_with_slacks_reason(workspace, growth):
    header = {"type": "header", "text": {"type": "plain_text", "text": "x" * 151}}

    fault = failed_post(workspace, growth, [header])

    assert (fault.code, fault.kind) == ("invalid_blocks", "rejected")
    assert "blocks/0/text" in str(fault)


@pytest.mark.parametrize("token", ["xoxb-hunter2", "xoxb-hunter2\nmore", "xoxb-hunter2\u200b"])
def test_a_bad_token_is_in_no_error_or_log(slack, growth, caplog, token):
    caplog.set_level("DEBUG")

    fault = failed_post(Workspace(token, slack.api_url, timeout=5), growth)

    assert (fault.code, fault.kind) == ("invalid_auth", "needs_person")
    assert "hunter2" not in "".join(traceback.format_exception(fault)) + caplog.text


def test_a_token_pasted_in_place_of_a_channel_is_not_repeated(slack, workspace):
    assert slack.bot_token not in str(fault_of(workspace.channel_id, slack.bot_token))


def test_a_limit_on_uploads_says_how_long_to_wait(slack, workspace):
    slack.uploads_per_minute = 1
    workspace.upload(b"\x89PNG", "chart.png", "Chart")

    fault = fault_of(workspace.upload, b"\x89PNG", "chart.png", "Chart")

    assert fault.kind == "rate_limited"
    assert 50 < fault.retry_after <= 60


def test_doctor_finds_a_private_channel_whose_history_is_closed(slack):
    slack.add_channel("#secret", private=True)
    slack.scopes.remove("groups:history")
    settings = Settings(slack_bot_token=slack.bot_token, slack_api_url=slack.api_url)

    *_, public, private = check_slack(settings, ["#growth", "#secret"], post=False)

    assert (public.ok, private.ok) == (True, False)
    assert "lacks the scope groups:history" in private.detail
