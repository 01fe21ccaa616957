"""Signals waiting to be recorded, and what came of the latest ones."""

import json
from collections import deque
from collections.abc import Sequence
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue

from impact_review.workflows.step import Json

_OUTCOMES_KEPT = 50
_LONGEST_CARRIED = 300
# Well inside Temporal's 2 MB, as the signal is passed on to an activity.
_LARGEST_SIGNAL = 1_500_000


class Inbox:
    def __init__(self) -> None:
        self._waiting: deque[Json] = deque()
        self.outcomes: dict[str, Json] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def receive(self, name: str, arguments: Sequence[RawValue]) -> None:
        payload = _decoded(arguments)
        given = payload.get("request_id") if isinstance(payload, dict) else None
        request_id = str(given)[:1000] if given else workflow.uuid4().hex
        self._waiting.append({"name": name[:80], "payload": payload, "request_id": request_id})

    def take(self) -> Json:
        return self._waiting.popleft()

    @property
    def outcomes_in_brief(self) -> dict[str, Json]:
        """A message quotes what was written, and all of them travel to the next run together."""
        return {
            request_id: outcome | {"message": outcome["message"][:_LONGEST_CARRIED]}
            for request_id, outcome in self.outcomes.items()
        }

    def settle(self, request_id: str, outcome: Json) -> None:
        self.outcomes = dict([*self.outcomes.items(), (request_id, outcome)][-_OUTCOMES_KEPT:])


def _decoded(arguments: Sequence[RawValue]) -> Any:
    """Anything but one piece of ordinary JSON becomes None, which the rules refuse."""
    try:
        (argument,) = arguments
        payload = workflow.payload_converter().from_payload(argument.payload)
        return payload if len(json.dumps(payload)) <= _LARGEST_SIGNAL else None
    except Exception:
        return None
