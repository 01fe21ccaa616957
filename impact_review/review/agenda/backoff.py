"""How long to wait before trying a source, or Slack, again."""

from datetime import timedelta

SHORTEST_PAUSE = timedelta(seconds=1)
LONGEST_PAUSE = timedelta(hours=1)

# Well past the longest pause, and well short of what a timedelta can hold.
_MOST_DOUBLINGS = 20


def pause_after(failures: int) -> timedelta:
    return min(SHORTEST_PAUSE * (1 << min(failures, _MOST_DOUBLINGS)), LONGEST_PAUSE)
