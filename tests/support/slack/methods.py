"""The Web API's table of methods, with those for people, files and modals."""

import math
import time

from tests.support.slack import messages
from tests.support.slack.limits import Refusal, check_view


def auth_test(slack, args):
    return {
        "url": slack.url,
        "team": slack.team,
        "team_id": slack.team_id,
        "user": "impact-review",
        "user_id": slack.bot_user_id,
        "bot_id": slack.bot_id,
    }


def open_connection(slack, args):
    return {"url": slack.url.replace("http", "ws", 1) + "/link/?ticket=" + slack.new_id("K")}


def joined_channels(slack, args):
    kinds = args.get("types", "public_channel").split(",")
    for kind in kinds:
        slack.require_scope("groups:read" if kind == "private_channel" else "channels:read")
    channels = [
        channel
        for channel in slack.channels.values()
        if channel["is_member"]
        and ("private_channel" if channel["is_private"] else "public_channel") in kinds
        and not (channel["is_archived"] and messages.is_set(args.get("exclude_archived")))
    ]
    return messages.page(slack, "channels", channels, args)


def member_info(slack, args):
    slack.require_scope("users:read")
    member = slack.members.get(args.get("user"))
    if member is None:
        raise Refusal("user_not_found")
    return {"user": member if "users:read.email" in slack.scopes else {**member, "profile": {}}}


def member_by_email(slack, args):
    slack.require_scope("users:read.email")
    member = slack.members[slack.member_id(args.get("email", ""))]
    if member["deleted"]:
        raise Refusal("users_not_found")
    return {"user": member}


def begin_upload(slack, args):
    slack.require_scope("files:write")
    if not args.get("filename") or int(args.get("length", 0)) <= 0:
        raise Refusal("invalid_arguments", "filename and a positive length are required")
    if len(args.get("alt_txt", "")) > 1000:
        raise Refusal("alt_txt_too_large")
    now = time.monotonic()
    recent = [each["begun_at"] for each in slack.files if each["begun_at"] > now - 60]
    if len(recent) >= slack.uploads_per_minute:
        raise Refusal("ratelimited", retry_after=math.ceil(recent[0] + 60 - now))
    file = {
        "id": slack.new_id("F"),
        "filename": args["filename"],
        "length": int(args["length"]),
        "alt_text": args.get("alt_txt"),
        "content": b"",
        "channel": None,
        "begun_at": now,
        "scanned_at": math.inf,
    }
    slack.files.append(file)
    return {"file_id": file["id"], "upload_url": f"{slack.url}/upload/{file['id']}"}


def receive_upload(slack, file_id, content):
    file = _with_id(slack.files, file_id, "file_not_found")
    if len(content) != file["length"]:
        raise Refusal("invalid_arguments", "the upload is not of the length announced")
    file["content"] = content
    return {}


def complete_upload(slack, args):
    slack.require_scope("files:write")
    for entry in args["files"]:
        file = _with_id(slack.files, entry["id"], "file_not_found")
        if not file["content"] or file["scanned_at"] != math.inf:
            raise Refusal("file_not_found", "an upload is completed once, after its bytes arrive")
        file.update(channel=args.get("channel_id"), scanned_at=time.monotonic() + slack.scan_delay)
    return {"files": args["files"]}


def open_view(slack, args):
    trigger = slack.triggers.get(args.get("trigger_id"))
    if trigger is None:
        raise Refusal("invalid_trigger_id")
    if trigger["view"] is not None:
        raise Refusal("trigger_exchanged")
    if time.monotonic() > trigger["expires_at"]:
        raise Refusal("trigger_expired")
    trigger["view"] = new_view(slack, args.get("view"))
    return {"view": trigger["view"]}


def update_view(slack, args):
    view = _with_id(slack.views, args.get("view_id"), "not_found")
    if view["closed"]:
        raise Refusal("not_found")
    if args.get("hash", view["hash"]) != view["hash"]:
        raise Refusal("hash_conflict")
    replace_view(slack, view, args.get("view"))
    return {"view": view}


def new_view(slack, definition):
    view = {"id": slack.new_id("V"), "team_id": slack.team_id, "closed": False}
    replace_view(slack, view, definition)
    slack.views.append(view)
    return view


def replace_view(slack, view, definition):
    """Changes the view in place, so a test that holds it sees what the person would."""
    check_view(definition)
    blank = {"submit": None, "close": None, "private_metadata": "", "callback_id": ""}
    blocks = messages.with_block_ids(definition["blocks"])
    view.update(blank | definition, blocks=blocks, hash=slack.new_id("H"))


def _with_id(records, wanted, code):
    for record in records:
        if record["id"] == wanted:
            return record
    raise Refusal(code)


METHODS = {
    "apps.connections.open": open_connection,
    "auth.test": auth_test,
    "chat.postEphemeral": messages.post_ephemeral,
    "chat.postMessage": messages.post_message,
    "chat.update": messages.update_message,
    "conversations.history": messages.history,
    "conversations.replies": messages.replies,
    "files.completeUploadExternal": complete_upload,
    "files.getUploadURLExternal": begin_upload,
    "users.conversations": joined_channels,
    "users.info": member_info,
    "users.lookupByEmail": member_by_email,
    "views.open": open_view,
    "views.update": update_view,
}
