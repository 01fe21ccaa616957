"""Every activity, ready for a worker."""

from collections.abc import Awaitable, Callable

from impact_review.activities.calls import Json
from impact_review.activities.deliver import Deliver
from impact_review.activities.measure import Measure
from impact_review.activities.pin import Pin
from impact_review.activities.record import Record
from impact_review.activities.services import Services
from impact_review.settings import Settings


def activities_for(settings: Settings) -> list[Callable[[Json], Awaitable[Json]]]:
    services = Services(settings)
    return [Pin(services).run, Record(services).run, Measure(services).run, Deliver(services).run]
