"""The API methods that write and read messages. Each takes the state and the call's arguments."""

import math
import re
import time

from tests.support.slack.limits import MESSAGE_TEXT, Refusal, check_blocks, objects_in


def post_message(slack, args):
    if args.get("channel") in slack.members and not slack.messages_tab:
        raise Refusal("messages_tab_disabled")
    channel = _writable_channel(slack, args.get("channel"))
    if args.get("thread_ts") and channel.get("is_non_threadable"):
        raise Refusal("restricted_action_non_threadable_channel")
    content = _content(slack, args)
    _keep_to_post_rate(slack, channel["id"])
    message = _append(slack, channel["id"], content, args)
    reply = {"channel": channel["id"], "ts": message["ts"], "message": as_sent(message)}
    if args.get("metadata") and message["metadata"] is None:
        reply["warning"] = "invalid_metadata_format"
    return reply


def update_message(slack, args):
    slack.require_scope("chat:write")
    channel = _channel_by_id(slack, args.get("channel"))
    if channel["is_archived"]:
        raise Refusal("is_inactive")
    message = _stored(slack, channel["id"], args.get("ts"))
    if message is None:
        raise Refusal("message_not_found")
    if message["bot_id"] != slack.bot_id:
        raise Refusal("cant_update_message")
    _edit(message, _content(slack, args))
    if "metadata" in args:
        message["metadata"] = _kept_metadata(args["metadata"])
    return {"channel": channel["id"], "ts": message["ts"], "text": message["text"]}


def post_ephemeral(slack, args):
    channel = _writable_channel(slack, args.get("channel"))
    if args.get("user") not in slack.members:
        raise Refusal("user_not_in_channel")
    _whisper(slack, channel["id"], args["user"], _content(slack, args), args)
    return {"message_ts": slack.new_ts()}


def respond(slack, url_id, args):
    """A post to a response_url, which takes no token."""
    origin = slack.response_urls.get(url_id)
    if origin is None or time.monotonic() - origin["issued_at"] > 30 * 60:
        raise Refusal("expired_url")
    if origin["uses"] >= 5:
        raise Refusal("used_url")
    origin["uses"] += 1
    original = _stored(slack, origin["channel"], origin["ts"])
    if original and args.get("delete_original"):
        slack.messages.remove(original)
    # After a click, Slack replaces the message clicked unless it is told not to.
    elif original and args.get("replace_original", True):
        _edit(original, _content(slack, args))
    elif args.get("response_type") == "in_channel":
        _append(slack, origin["channel"], _content(slack, args), args)
    else:
        _whisper(slack, origin["channel"], origin["user"], _content(slack, args), args)
    return {}


def history(slack, args):
    messages = _readable(slack, args)
    in_channel = [each for each in messages if each["thread_ts"] is None or each["reply_broadcast"]]
    return _page_of_messages(slack, [*map(as_in_channel, _in_range(in_channel, args))][::-1], args)


def as_in_channel(message):
    """The channel's copy of a reply cannot hold buttons."""
    hidden = ["actions"] * message["reply_broadcast"]
    return message | {"blocks": [it for it in message["blocks"] if it["type"] not in hidden]}


def replies(slack, args):
    messages = _readable(slack, args)
    parent = _stored(slack, args["channel"], args.get("ts"))
    if parent is None:
        raise Refusal("thread_not_found")
    thread = [each for each in messages if each["thread_ts"] == parent["ts"]]
    return _page_of_messages(slack, [parent, *_in_range(thread, args)], args)


def page(slack, field, items, args):
    """Slack may return fewer items than the limit asked for, so `page_size` caps it."""
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit", 100)), slack.page_size)
    more = end < len(items)
    cursor = {"next_cursor": str(end) if more else ""}
    return {field: items[start:end], "has_more": more, "response_metadata": cursor}


def as_sent(message, *, with_metadata=True):
    """A stored message in the shape that Slack sends it."""
    fields = ["ts", "thread_ts", "user", "bot_id", "text"] + ["metadata"] * with_metadata
    sent = {name: message[name] for name in fields if message[name] is not None}
    if message.get("reply_count"):
        # A parent gives itself as its thread.
        sent |= {"thread_ts": message["ts"], "reply_count": message["reply_count"]}
    if message["blocks"]:
        sent["blocks"] = with_block_ids(message["blocks"])
    if message["reply_broadcast"]:
        sent["subtype"] = "thread_broadcast"
    return {"type": "message", **sent}


def with_block_ids(blocks):
    return [{"block_id": f"auto{index}", **block} for index, block in enumerate(blocks)]


def is_set(flag):
    return flag in (True, "1", "true")


def _content(slack, args):
    text, blocks = args.get("text") or "", args.get("blocks") or []
    if not text and not blocks:
        raise Refusal("no_text")
    # Slack would let a post through, but could then never update it with the same text.
    if len(text) > MESSAGE_TEXT:
        raise Refusal("msg_too_long")
    check_blocks(blocks)
    for item in objects_in(blocks):
        if "slack_file" in item and not _is_usable_image(slack, item["slack_file"]):
            raise Refusal("invalid_blocks", "invalid slack file")
    return {"text": text, "blocks": blocks, "link_names": is_set(args.get("link_names"))}


def _is_usable_image(slack, reference):
    return any(
        file["id"] == reference.get("id")
        and time.monotonic() >= file["scanned_at"]
        and file["content"].startswith((b"\x89PNG", b"\xff\xd8", b"GIF8"))
        for file in slack.files
    )


def _append(slack, channel_id, content, args):
    parent = _stored(slack, channel_id, args.get("thread_ts"))
    message = {
        "channel": channel_id,
        "ts": slack.new_ts(),
        "thread_ts": (parent["thread_ts"] or parent["ts"]) if parent else None,
        "reply_broadcast": parent is not None and is_set(args.get("reply_broadcast")),
        "user": slack.bot_user_id,
        "bot_id": slack.bot_id,
        "metadata": _kept_metadata(args.get("metadata")),
        "edits": [],
        "reply_count": 0,
        **content,
    }
    if parent:
        _stored(slack, channel_id, message["thread_ts"])["reply_count"] += 1
    slack.messages.append(message)
    return message


def _edit(message, content):
    earlier = {"text": message["text"], "blocks": message["blocks"]}
    message.update(content, edits=[*message["edits"], earlier])


def _whisper(slack, channel_id, member_id, content, args):
    place = {"channel": channel_id, "user": member_id, "thread_ts": args.get("thread_ts")}
    slack.ephemerals.append(place | content)


def _kept_metadata(metadata):
    if not metadata or not isinstance(metadata.get("event_payload"), dict):
        return None
    return metadata if re.fullmatch(r"[\w-]+", metadata.get("event_type", ""), re.ASCII) else None


def _keep_to_post_rate(slack, channel_id):
    now = time.monotonic()
    wait = slack.last_post_at.get(channel_id, -math.inf) + slack.post_interval - now
    if wait > 0:
        raise Refusal("ratelimited", retry_after=math.ceil(wait))
    slack.last_post_at[channel_id] = now


def _stored(slack, channel_id, ts):
    matches = (each for each in slack.messages if (each["channel"], each["ts"]) == (channel_id, ts))
    return next(matches, None)


def _visible_channel(slack, name_or_id):
    channel = slack.channel(name_or_id)
    if channel["is_private"] and not channel["is_member"]:
        raise Refusal("channel_not_found")
    return channel


def _channel_by_id(slack, channel_id):
    if channel_id not in slack.channels:
        raise Refusal("channel_not_found")
    return _visible_channel(slack, channel_id)


def _writable_channel(slack, name_or_id):
    slack.require_scope("chat:write")
    channel = _visible_channel(slack, name_or_id)
    if channel["is_archived"]:
        raise Refusal("is_archived")
    if not channel["is_member"] and "chat:write.public" not in slack.scopes:
        raise Refusal("not_in_channel")
    return channel


def _readable(slack, args):
    channel = _channel_by_id(slack, args.get("channel"))
    slack.require_scope("groups:history" if channel["is_private"] else "channels:history")
    if not channel["is_member"]:
        raise Refusal("not_in_channel")
    newest = time.time() - slack.history_lag
    in_channel = (each for each in slack.messages if each["channel"] == channel["id"])
    return [each for each in in_channel if float(each["ts"]) <= newest]


def _in_range(messages, args):
    oldest, latest = float(args.get("oldest", 0)), float(args.get("latest", math.inf))
    if is_set(args.get("inclusive")):
        return [each for each in messages if oldest <= float(each["ts"]) <= latest]
    return [each for each in messages if oldest < float(each["ts"]) < latest]


def _page_of_messages(slack, messages, args):
    with_metadata = is_set(args.get("include_all_metadata"))
    sent = [as_sent(each, with_metadata=with_metadata) for each in messages]
    return page(slack, "messages", sent, args)
