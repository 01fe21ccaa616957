"""What an activity tells the workflow to do next."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

# Plain JSON crosses every data converter, so the host's can be left alone.
Json = dict[str, Any]

# Answers are read again at every replay: only ever add keys, and read them with a default.


@dataclass(frozen=True)
class Step:
    action: str = ""
    summary: str = "Record the hypothesis"
    waiting: str = ""
    # None when only a signal can move the review on.
    due: datetime | None = None
    # A closed review may still have its decision to deliver before the run is finished.
    closed: bool = False
    finished: bool = False
    status: Json = field(default_factory=lambda: {"status": "starting"})
    refusal: Json | None = None
    # The ledger as the last activity left it, so that the next can tell if it has gone back.
    seen: Json | None = None

    @classmethod
    def of(cls, answer: Json) -> "Step":
        known = {name: answer[name] for name in cls.__dataclass_fields__ if name in answer}
        if due := known.get("due"):
            known["due"] = datetime.fromisoformat(due)
        return cls(**known)
