"""How a message carries its key, since Slack has no idempotency key of its own."""

import hashlib
from typing import Any

# A dot in this name would make Slack discard the metadata with only a warning.
_EVENT_TYPE = "impact_review_message"
_LONGEST_BLOCK_ID = 255


def metadata_for(key: str) -> dict[str, Any]:
    return {"event_type": _EVENT_TYPE, "event_payload": {"key": key}}


def blocks_with_key(blocks: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    """A second copy of the key, for a workspace that drops metadata."""
    if not blocks:
        return []
    return [{**blocks[0], "block_id": _block_id(key)}, *blocks[1:]]


def carries_key(message: dict[str, Any], key: str) -> bool:
    payload = (message.get("metadata") or {}).get("event_payload") or {}
    first_block = (message.get("blocks") or [{}])[0]
    return bool(payload.get("key") == key or first_block.get("block_id") == _block_id(key))


def _block_id(key: str) -> str:
    # Cutting a long key short could make two messages look like one.
    return key if len(key) <= _LONGEST_BLOCK_ID else hashlib.sha256(key.encode()).hexdigest()
