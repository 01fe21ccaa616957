"""Who a message would notify."""

import re

from tests.support.slack.limits import objects_in

_MEMBER_OR_GROUP = re.compile(r"<(?:@|!subteam\^)([A-Z0-9]+)(?:\|[^>]*)?>")
_BROADCAST = re.compile(r"<!(here|channel|everyone)(?:\|[^>]*)?>")
_BARE_BROADCAST = re.compile(r"(?<![A-Za-z0-9])@(here|channel|everyone)(?![A-Za-z0-9])")


def pinged(message):
    """Member and group ids, and "@here", "@channel" or "@everyone"."""
    found = _in_text(message.get("text") or "", auto_parsed=bool(message.get("link_names")))
    for item in objects_in(message.get("blocks") or []):
        match item.get("type"):
            case "mrkdwn" | "markdown":
                found |= _in_text(item["text"], auto_parsed=not item.get("verbatim"))
            case "user":
                found.add(item["user_id"])
            case "usergroup":
                found.add(item["usergroup_id"])
            case "broadcast":
                found.add(f"@{item['range']}")
    return found


def _in_text(text, *, auto_parsed):
    broadcasts = _BROADCAST.findall(text) + (_BARE_BROADCAST.findall(text) if auto_parsed else [])
    return {*_MEMBER_OR_GROUP.findall(text), *(f"@{name}" for name in broadcasts)}
