from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from impact_review.delivery.slack.faults import SlackFault

PNG = b"\x89PNG\r\n\x1a\n chart"


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def post(workspace, channel, key, **options):
    return workspace.post(channel, key=key, text="Day 7", blocks=[section("Day 7")], **options)


def find(workspace, channel, key, thread=None, since=None):
    return workspace.find(channel, key=key, thread=thread, since=since or datetime.now(UTC))


def test_a_post_carries_its_key_twice_and_asks_for_no_previews(slack, workspace, growth):
    blocks = [section("one"), section("two")]

    ts = workspace.post(growth, key="checklist/4", text="Day 7", blocks=blocks)

    [message], [sent] = slack.messages, slack.calls_to("chat.postMessage")
    assert message["ts"] == ts
    assert message["metadata"]["event_payload"] == {"key": "checklist/4"}
    assert message["blocks"] == [section("one") | {"block_id": "checklist/4"}, section("two")]
    assert (sent["unfurl_links"], sent["unfurl_media"]) == (False, False)
    assert blocks == [section("one"), section("two")]


@pytest.mark.parametrize("broadcast", [False, True])
def test_a_reply_is_found_in_its_thread(slack, workspace, growth, broadcast):
    thread = post(workspace, growth, "pin")

    ts = post(workspace, growth, "brief", thread=thread, broadcast=broadcast)

    reply = slack.messages[-1]
    assert (reply["thread_ts"], reply["reply_broadcast"]) == (thread, broadcast)
    assert find(workspace, growth, "brief", thread) == ts
    assert find(workspace, growth, "reminder", thread) is None


@pytest.mark.parametrize("fault", ["drop_reply", "slow_reply", "internal_error_after_post"])
def test_a_post_whose_reply_is_lost_is_sent_once_and_found(slack, workspace, growth, fault):
    slack.fail_next("chat.postMessage", fault)
    slack.reply_delay, workspace.client.timeout = 30, 0.5

    with pytest.raises(SlackFault) as raised:
        post(workspace, growth, "brief")

    workspace.client.timeout = 5
    [message] = slack.wait_for(lambda: slack.messages)
    assert raised.value.kind == "uncertain"
    assert find(workspace, growth, "brief") == message["ts"]


@pytest.mark.parametrize("in_thread", [False, True])
def test_find_reads_every_page(slack, workspace, growth, in_thread):
    slack.page_size = 2
    thread = post(workspace, growth, "pin") if in_thread else None
    posted = [post(workspace, growth, f"k{number}", thread=thread) for number in range(7)]

    assert [find(workspace, growth, f"k{number}", thread) for number in range(7)] == posted


def test_a_page_that_fails_is_not_taken_for_absence(slack, workspace, growth):
    post(workspace, growth, "brief")
    slack.fail_next("conversations.history", "drop_reply")

    with pytest.raises(SlackFault) as raised:
        find(workspace, growth, "brief")

    assert raised.value.kind == "passing"


def test_find_allows_for_a_fast_clock_but_does_not_read_all_history(workspace, growth):
    ts, now = post(workspace, growth, "brief"), datetime.now(UTC)

    assert find(workspace, growth, "brief", since=now + timedelta(minutes=20)) == ts
    assert find(workspace, growth, "brief", since=now + timedelta(days=1)) is None


def test_find_ignores_another_app_using_our_key(slack, workspace, growth):
    post(workspace, growth, "brief")
    slack.messages[0].update(bot_id="B0OTHER", user="U0OTHER")

    assert find(workspace, growth, "brief") is None


@pytest.mark.parametrize("key", ["brief", "long" * 100])
def test_find_falls_back_on_the_block_id(slack, workspace, growth, key):
    ts = post(workspace, growth, key)
    slack.messages[0]["metadata"] = None

    assert find(workspace, growth, key) == ts
    assert find(workspace, growth, key + "2") is None


def test_find_follows_a_reply_whose_thread_was_deleted(slack, workspace, growth):
    thread = post(workspace, growth, "pin")
    slack.messages.clear()
    ts = post(workspace, growth, "brief", thread=thread)

    assert find(workspace, growth, "brief", thread) == ts


def test_find_misses_a_post_while_history_lags(slack, workspace, growth):
    slack.history_lag = 60
    ts = workspace.post(growth, key="note", text="No blocks", blocks=[])
    assert find(workspace, growth, "note") is None

    slack.history_lag = 0
    assert find(workspace, growth, "note") == ts


def test_an_updated_message_is_still_found(slack, workspace, growth):
    ts = post(workspace, growth, "brief")

    workspace.update(growth, ts, text="Decided", blocks=[section("Kept")])

    [message] = slack.messages
    assert (message["text"], message["blocks"]) == ("Decided", [section("Kept")])
    assert [edit["text"] for edit in message["edits"]] == ["Day 7"]
    assert find(workspace, growth, "brief") == ts


def test_an_upload_stays_private_and_can_be_shown(slack, workspace, growth):
    file_id = workspace.upload(PNG, "invites.png", "Invites by day")
    image = {"type": "image", "slack_file": {"id": file_id}, "alt_text": "Invites"}
    workspace.post(growth, key="brief", text="Day 7", blocks=[image])

    [file] = slack.files
    assert (file["content"], file["alt_text"], file["channel"]) == (PNG, "Invites by day", None)
    assert slack.messages[0]["blocks"][0]["slack_file"] == {"id": file["id"]}


def test_an_image_still_being_scanned_has_its_own_code(slack, workspace, growth):
    slack.scan_delay = 60
    file_id = workspace.upload(PNG, "invites.png", "Invites by day")
    image = {"type": "image", "slack_file": {"id": file_id}, "alt_text": "Invites"}

    with pytest.raises(SlackFault) as raised:
        workspace.post(growth, key="brief", text="Day 7", blocks=[image])

    assert (raised.value.code, raised.value.kind) == ("invalid_slack_file", "rejected")
    assert slack.messages == []


def test_threads_can_share_a_workspace(slack, workspace):
    def deliver(key):
        return post(workspace, workspace.channel_id("#growth"), key)

    keys = [f"k{number}" for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        returned = dict(zip(keys, pool.map(deliver, keys), strict=True))

    assert returned == {each["blocks"][0]["block_id"]: each["ts"] for each in slack.messages}
