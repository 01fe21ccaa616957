"""What the board's templates have as `say`. Teams' copies use these names, so they stay."""

import re

from impact_review.ledger.search import matching
from impact_review.review.wording.effects import EFFECTS, GOAL_EFFECTS
from impact_review.review.wording.figures import describe_target
from impact_review.review.wording.phrases import (
    WHAT_COUNTS,
    day,
    duration,
    expected,
    percent,
    reached,
    state,
    waited,
)
from impact_review.review.wording.status import decide_commands, next_due, supersession, troubles
from impact_review.review.wording.verdicts import VERDICTS
from impact_review.review.wording.view import row_of
from impact_review.text.english import at_time, counted, listed, long_date


def is_web_address(link: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", link, re.IGNORECASE))
