"""The plan that a form's answers make of an earlier one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.frontends.flows.people import require_whole_addresses
from impact_review.frontends.flows.plan_questions import (
    FOLLOW,
    LIMITS,
    NOTHING,
    OF_AN_ADDITION,
    REMOVE,
    WAYS,
    Names,
    event_of,
    people_in,
    target_of,
)
from impact_review.frontends.new_review.audience import Flag, answers_about_its_flag
from impact_review.frontends.new_review.drafting import ending_on
from impact_review.frontends.new_review.goals import use_of
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.questions import DIRECTIONS
from impact_review.review.measure import Experiment
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, MistakesError
from impact_review.review.targets import Expectation, Guardrail
from impact_review.review_files.writing import metric_keys
from impact_review.text.fields import cause_in


@dataclass(frozen=True)
class Editor:
    offer: Offer
    plan: Plan

    def edited(self, answers: Answers, **changes: Any) -> Plan:
        """Raises MistakesError."""
        return Editor(self.offer, self._behind_their_flag(answers))._edited(answers, changes)

    def _behind_their_flag(self, answers: Answers) -> Plan:
        plan, before, flag = self.plan, answers_about_its_flag(self.plan), Flag(self.offer, answers)
        if not (plan.experiment and self.offer.exposures):
            return plan
        if all(answers.get(name, "").strip() == answer for name, answer in before.items()):
            return plan
        if mistakes := dict(flag.mistakes()) if "flag" in answers else {"flag": "Name the flag."}:
            raise MistakesError(mistakes)
        keys = flag.keys()
        with _at("flag"):
            within = plan.experiment.model_dump(include={"within"})
            experiment = Experiment.model_validate(within | keys["experiment"])
            metrics = tuple(
                self._compiled(it, metric_keys(it), experiment) if it.is_in_an_experiment else it
                for it in plan.metrics
            )
        params = plan.params | keys.get("params", {})
        changes = {"experiment": experiment, "params": params, "metrics": metrics}
        return plan.model_copy(update=changes)

    def _edited(self, answers: Answers, changes: dict[str, Any]) -> Plan:
        plan, metrics = self.plan, [*self._kept(answers), *self._added(answers)]
        defaults = tuple(it.name for it in metrics if self._is_still_a_default(it))
        if not any(each.target and each.name not in defaults for each in metrics):
            raise MistakesError({"": "Give at least one metric a target or a limit of its own."})
        names = [each.name for each in metrics]
        keys = dict(plan) | changes
        keys |= {
            name: answers.get(name) for name in ("title", "hypothesis", "owner", "escalate_to")
        }
        keys |= {
            "reviewers": answers.get("reviewers", ()),
            "metrics": metrics,
            "checkpoints": ending_on(answers.get("last_day", plan.checkpoints[-1]), plan),
            "questions": [it if it.metric in (None, *names) else it.text for it in plan.questions],
        }
        if defaults != plan.added_by_default:
            keys["default_guardrails"] = defaults or False
        with _at_their_own_questions():
            edited = Plan.model_validate(keys)
        known = [plan.owner, *plan.reviewers, plan.escalate_to or ""]
        for question, people in people_in(edited).items():
            require_whole_addresses(question, people, known)
        return edited

    def _is_still_a_default(self, metric: Metric) -> bool:
        return metric.name in self.plan.added_by_default and metric in self.plan.metrics

    def _kept(self, answers: Answers) -> Iterator[Metric]:
        for pinned in self.plan.metrics:
            names = Names.of(pinned)
            metric = self._counting(pinned, answers, names.event)
            target = answers.get(names.way), answers.get(names.amount, "").strip()
            # With no answer, another amendment added it after this form was opened.
            if target[0] is None or target == target_of(metric):
                yield metric
            elif target[0] != REMOVE:
                yield self._aimed(metric, answers, names)

    def _counting(self, metric: Metric, answers: Answers, question: str) -> Metric:
        was = event_of(metric, self.plan)
        if not was or (event := answers.get(question, was).strip()) == was.strip():
            return metric
        keys = metric_keys(metric)
        keys["measure"]["adoption"]["event"] = [":event"]
        keys["params"] = metric.params | {"event": event}
        if metric.title == use_of(was):
            keys["title"] = use_of(event)
        with _at(question):
            return self._compiled(metric, keys, self.plan.experiment)

    def _compiled(
        self, metric: Metric, keys: dict[str, Any], experiment: Experiment | None
    ) -> Metric:
        """From these keys alone, whatever the library now says."""
        own = {key: it for key, it in keys.items() if key != "use"}
        return self.offer.loader.metric_of(own, experiment).model_copy(update={"use": metric.use})

    def _added(self, answers: Answers) -> Iterator[Metric]:
        offer, name = self.offer, answers.get("add", NOTHING)
        if name == NOTHING:
            if "add_amount" in answers:
                raise MistakesError({"add": "Choose the metric to add, or clear its amount."})
            return
        if name not in offer.metrics:
            raise MistakesError({"add": "The library has no such metric. Choose another."})
        if "add_amount" in answers and "add_way" not in answers:
            raise MistakesError({"add_way": "Choose one."})
        keys: dict[str, Any] = {"use": name}
        # It is not made a goal that nobody asked for.
        if "expect" in offer.metrics[name]:
            keys["expect"] = None
        goal, measure = self.plan.primary, offer.measure_of(keys)
        dimension = goal.compiled.segment_by if goal.compiled and goal.launched_in else None
        if measure and dimension in offer.dimensions_of(measure):
            keys |= {"segment_by": dimension, "launched_in": list(goal.launched_in)}
        with _at("add"):
            metric = offer.loader.metric_of(keys, self.plan.experiment)
        is_aimed = "add_way" in answers
        yield self._aimed(metric, answers, OF_AN_ADDITION) if is_aimed else metric

    def _aimed(self, metric: Metric, answers: Answers, names: Names) -> Metric:
        way, targets = answers[names.way], dict[str, Any](expect=None, guardrail=None)
        if way not in WAYS:
            raise MistakesError({names.way: "Choose one."})
        if way != FOLLOW and names.amount not in answers:
            raise MistakesError({names.amount: "Write something here."})
        context, target = (
            {"kind": metric.kind, "unit": metric.unit},
            {way: answers.get(names.amount)},
        )
        with _at(names.amount):
            if way in DIRECTIONS:
                goal = Expectation.model_validate(target, context=context)
                start = metric.expect.start if metric.expect else None
                if start != goal.to:
                    goal = goal.model_copy(update={"start": start})
                targets["expect"] = goal
            elif way in LIMITS:
                any_day = {"any_day": bool(metric.guardrail and metric.guardrail.any_day)}
                targets["guardrail"] = Guardrail.model_validate(target | any_day, context=context)
        aimed = metric.model_copy(update=targets)
        if metric.measure is None or aimed.role == metric.role:
            return aimed
        # A measure's role decides its SQL: only a goal is broken down, for one.
        with _at(names.way):
            return self._compiled(metric, metric_keys(aimed), self.plan.experiment)


@contextmanager
def _at(question: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as invalid:
        raise MistakesError({question: cause_in(invalid.errors()[0])}) from None
    except ImpactReviewError as error:
        raise MistakesError({question: str(error)}) from None


@contextmanager
def _at_their_own_questions() -> Iterator[None]:
    try:
        yield
    except ValidationError as invalid:
        raise MistakesError({str(it["loc"][0]): cause_in(it) for it in invalid.errors()}) from None
