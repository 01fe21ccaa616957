"""Each reason to run a review's queries: which to run, and what their rows amount to.

When each is due is a rule, and so is in `review/agenda/tasks.py`.
"""

from impact_review.measurement.jobs.brief import Briefing
from impact_review.measurement.jobs.freeze import Freeze
from impact_review.measurement.jobs.job import Job
from impact_review.measurement.jobs.watch import Trial, Watch

JOBS: dict[str, type[Job]] = {"freeze": Freeze, "trial": Trial, "watch": Watch, "read": Briefing}
