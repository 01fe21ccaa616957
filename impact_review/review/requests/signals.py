"""Commands as they travel through Temporal: a signal's name and a JSON object."""

import json
from typing import Any

from pydantic import ValidationError

from impact_review.review.events import Command, Refused, commands_by_signal
from impact_review.text.fields import MAX_TEXT, explain
from impact_review.text.parsing import tidy

# Not a command. It has a sleeping run work out its next step again.
WAKE = "_wake"
_SET_BY_THE_LEDGER = ("sequence", "at", "edition", "as_admin")


def read_signal(name: str, payload: object, request_id: str) -> Command | Refused:
    """Never raises: whatever was sent ends up in the ledger, as a command or as a refusal."""
    commands = commands_by_signal()
    command = commands.get(name.lower().replace("_", "-"))
    if command is None:
        why = f"There is no such signal. The signals are {', '.join(sorted(commands))}."
    elif not isinstance(payload, dict):
        needed = [key for key, field in command.model_fields.items() if field.is_required()]
        why = f"The signal must carry one JSON object of under 1.5 MB, with {', '.join(needed)}."
    else:
        try:
            return command_from(command, payload | {"request_id": request_id})
        except ValidationError as invalid:
            why = " ".join(explain(error, command.model_fields) for error in invalid.errors())
    return refused(name, payload, request_id, why)


def refused(name: str, payload: object, request_id: str, why: str) -> Refused:
    return Refused(
        request_id=tidy(request_id)[:200] or "blank",
        command=tidy(name)[:100],
        why=why[:MAX_TEXT],
        sent=json.dumps(payload)[: 5 * MAX_TEXT],
    )


def command_from(kind: type[Command], payload: dict[str, Any]) -> Command:
    given = {key: value for key, value in payload.items() if value is not None}
    # In a signal `at` is when a launch happened; in the ledger it is when that was recorded.
    if str(when := given.get("at", "now")).strip().lower() != "now":
        given["when"] = when
    fields = {key: value for key, value in given.items() if key not in _SET_BY_THE_LEDGER}
    return kind.model_validate(fields, extra="forbid")
