"""The side effects of a review."""

from collections.abc import Awaitable, Callable

from impact_review.activities.deliver import Deliver, Remind
from impact_review.activities.measure import Measure
from impact_review.activities.pin import Pin
from impact_review.activities.record import Record
from impact_review.activities.services import Services
from impact_review.activities.step import Json
from impact_review.review.clock import Clock, real_clock
from impact_review.settings import Settings


def activities_for(
    settings: Settings, clock: Clock = real_clock
) -> list[Callable[[Json], Awaitable[Json]]]:
    services = Services(settings, clock)
    return [kind(services).run for kind in (Pin, Record, Measure, Deliver, Remind)]
