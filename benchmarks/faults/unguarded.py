"""The command line, with a worker that never looks in Slack before it posts again."""

import runpy
from unittest.mock import patch

from impact_review.delivery.slack.posting import Posting

if __name__ == "__main__":
    # Unlike an assignment, this fails if the guard is ever renamed.
    with patch.object(Posting, "find", return_value=None):
        runpy.run_module("impact_review", run_name="__main__")
