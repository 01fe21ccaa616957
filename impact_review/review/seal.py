"""The seal: a fingerprint of everything that decides what a brief will say."""

import hashlib
import json
from datetime import date
from functools import cached_property
from typing import Any, Self

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.review.methods import CURRENT_METHOD, supported_by
from impact_review.review.metric import OF_A_MEASURE, WHERE_SQL_CAME_FROM
from impact_review.review.plan import DebriefPlan, Plan
from impact_review.text.fields import Model, explain

MAX_PLAN_BYTES = 512 * 1024

# Who is told, and when. Every other key is sealed, so a new one cannot be forgotten.
_UNSEALED = {
    *("id", "title", "owner", "reviewers", "escalate_to", "channel", "source", "launch"),
    *("read_at", "wait_for_data", "tags", "links", "follows", "watch", "notify"),
}
# The first release stored these even at their defaults. Any other key is stored only when it
# differs from its default, so adding a key changes no seal. Never add to this set.
_STORED_AT_DEFAULT = {
    *("reviewers", "checkpoints", "read_at", "wait_for_data", "ramp_days", "exclude_days"),
    *("baseline_days", "history_days", "params", "metrics", "questions", "tags", "links"),
}


class SealedPlan(Model):
    """A plan as it is stored. `text` is kept verbatim and never written again."""

    text: str
    details: dict[str, Any]
    # The dates that `holidays` meant at the time. Apart from the seal, which a newer list of
    # holidays would otherwise change.
    holiday_dates: tuple[date, ...] = ()
    # The metrics whose `ramp_days` came with a dbt metric, which older methods were pinned without.
    dbt_ramps: tuple[str, ...] = ()

    @classmethod
    def of(cls, plan: Plan, method: str = CURRENT_METHOD) -> Self:
        plan = as_read_by(method, plan)
        content = plan.model_dump(mode="json", include=_STORED_AT_DEFAULT)
        content |= plan.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
        content["timezone"] = plan.zone.key
        measures = {}
        for metric, stored in zip(plan.metrics, content["metrics"], strict=True):
            if metric.measure:
                measures[metric.name] = {key: stored[key] for key in OF_A_MEASURE if key in stored}
            for key in WHERE_SQL_CAME_FROM:
                stored.pop(key, None)
            if not metric.manual:
                stored["source"] = plan.source_of(metric)
            stored["matures_after"] = metric.matures_after
            if metric.control:
                stored["control"]["randomized"] = metric.control.randomized
        sealed = {key: value for key, value in content.items() if key not in _UNSEALED}
        details = {key: value for key, value in content.items() if key in _UNSEALED}
        if measures:
            details["measures"] = measures
        text = canonical_json(sealed | {"method": method})
        if problem := oversize(plan):
            raise ImpactReviewError(f"{plan.id}: {problem}")
        return cls(
            text=text,
            details=details,
            holiday_dates=tuple(sorted(plan.holiday_dates)),
            dbt_ramps=tuple(it.name for it in plan.metrics if it.dbt_metric and it.ramp_days),
        )

    def notifying(self, default: tuple[str, ...] | None) -> Self:
        """For a plan from a pipeline, which may not have the team's settings."""
        if not default or self.plan.notify:
            return self
        details = self.details | {"notify": list(default)}
        return type(self)(
            text=self.text,
            details=details,
            holiday_dates=self.holiday_dates,
            dbt_ramps=self.dbt_ramps,
        )

    def seal_under(self, method: str) -> str:
        """To compare with a review that was pinned with another method, or other defaults."""
        content = json.loads(self.text) | {"method": method}
        if not supported_by(method).knows_cohorts:
            for metric in (each for each in content["metrics"] if each["name"] in self.dbt_ramps):
                metric.pop("ramp_days", None)
        if added := self.plan.added_by_default:
            del content["default_guardrails"]
            content["metrics"] = [each for each in content["metrics"] if each["name"] not in added]
        return SealedPlan(text=canonical_json(content), details=self.details).seal

    @property
    def own_seal(self) -> str:
        """Of what the file itself says, without the guardrails that the settings added."""
        return self.seal_under(self.method)

    @cached_property
    def seal(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @cached_property
    def method(self) -> str:
        return str(json.loads(self.text)["method"])

    @cached_property
    def plan(self) -> Plan:
        sealed = json.loads(self.text)
        del sealed["method"]
        if "debrief" in sealed:
            del sealed["metrics"]
            return DebriefPlan.model_validate(self.details | sealed)
        details = dict(self.details)
        measures = details.pop("measures", {})
        for metric in sealed.get("metrics", ()):
            beside = measures.get(metric["name"], {})
            metric.update({key: beside[key] for key in OF_A_MEASURE if key in beside})
        return Plan.model_validate(details | sealed).with_holiday_dates(self.holiday_dates)

    def require_readable(self) -> None:
        """For a plan that arrived in a payload, which anyone could have put together."""
        try:
            SealedPlan.of(self.plan, self.method)  # Parses it, and checks its size.
        except ValidationError as invalid:
            raise ImpactReviewError(
                " ".join(f"plan.{explain(each)}" for each in invalid.errors())
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise ImpactReviewError(
                "plan.text: it is not a sealed plan. Send it with the impact-review command."
            ) from None


def as_read_by(method: str, plan: Plan) -> Plan:
    """A file that was pinned before dbt's windows were known must still give the same plan."""
    if supported_by(method).knows_cohorts:
        return plan
    metrics = (
        it.model_copy(update={"ramp_days": 0}) if it.dbt_metric else it for it in plan.metrics
    )
    return plan.model_copy(update={"metrics": tuple(metrics)})


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def oversize(plan: Plan) -> str | None:
    """The plan travels in Temporal's payloads, which hold 2 MB."""
    if (size := len(plan.model_dump_json(exclude_none=True).encode())) <= MAX_PLAN_BYTES:
        return None
    return (
        f"it comes to {size // 1024} KB with its SQL, and the limit is {MAX_PLAN_BYTES // 1024} KB "
        "a plan. Move shared SQL into a view."
    )
