"""The command line, with a worker that can be told to raise an exception at one of its steps."""

import os
import runpy
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from functools import wraps
from pathlib import Path
from typing import Any
from unittest.mock import patch

from impact_review.activities.services import Services
from impact_review.client import healing
from impact_review.delivery.mail import server
from impact_review.delivery.slack.posting import Posting
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.jobs import Briefing

# A file of one of these names, in the home folder, makes the next call of that step raise.
STEPS = {
    "queries": Briefing,
    "fetch": Fetcher,
    "conclude": Briefing,
    "apply": Services,
    "prepare": Posting,
    "send": Posting,
}
WITHOUT_GUARD = "WITHOUT_GUARD"
# Shortened, as a rehearsal's days are.
_SECONDS_BETWEEN_HEALING = 10
_MAIL_TIMEOUT = timedelta(seconds=5)


def _failing_on_request(step: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(step)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            Path(os.environ["IMPACT_REVIEW_HOME"], step.__name__).unlink()
        except FileNotFoundError:
            return step(*arguments, **options)
        raise ZeroDivisionError("Injected by the benchmark.")

    return call


if __name__ == "__main__":
    # Unlike an assignment, a patch fails if its target is ever renamed.
    with ExitStack() as patches:
        use = patches.enter_context
        use(patch.object(healing, "SECONDS_BETWEEN_ROUNDS", _SECONDS_BETWEEN_HEALING))
        use(patch.object(server, "TIMEOUT", _MAIL_TIMEOUT))
        for name, owner in STEPS.items():
            use(patch.object(owner, name, _failing_on_request(getattr(owner, name))))
        if os.environ.get(WITHOUT_GUARD):
            use(patch.object(Posting, "find", return_value=None))
        runpy.run_module("impact_review", run_name="__main__")
