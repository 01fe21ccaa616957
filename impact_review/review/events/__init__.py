"""Everything that can happen to a review. The ledger is a list of these.

An event is proposed, by a person or a worker, and happens only if the rules accept it.
"""

from impact_review.review.events.base import *
from impact_review.review.events.commands import *
from impact_review.review.events.delivery import *
from impact_review.review.events.progress import *
