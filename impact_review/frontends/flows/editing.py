"""A plan as questions that start with its answers, and the plan that other answers give."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.frontends.flows.people import require_whole_addresses
from impact_review.frontends.new_review.audience import Flag, answers_about_its_flag
from impact_review.frontends.new_review.drafting import ending_on
from impact_review.frontends.new_review.goals import use_of
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.questions import AMOUNTS, DIRECTIONS, LAST_DAY, about_a_flag
from impact_review.queries.measures.writer import parameter_named_by
from impact_review.review.measure import Experiment
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, FormField, MistakesError
from impact_review.review.targets import Expectation, Guardrail
from impact_review.review.wording.figures import describe_target
from impact_review.review_files.writing import metric_keys
from impact_review.text.english import shortened
from impact_review.text.fields import cause_in

PEOPLE = ("owner", "reviewers", "escalate_to")

_LIMITS = {
    "rises_at_most": "Limit: rise by at most",
    "falls_at_most": "Limit: fall by at most",
    "at_most": "Limit: stay at or under",
    "at_least": "Limit: stay at or over",
}
_FOLLOW, _REMOVE, _NOTHING = "follow", "remove", "(nothing)"
_WAYS = DIRECTIONS | _LIMITS | {_FOLLOW: "Nothing: only follow it"}
_ADDING = "Add a metric"
_ABOUT_PEOPLE = (
    FormField("owner", "Who owns it?", "line", hint="An e-mail address.", fold="People"),
    FormField("reviewers", "Who else may decide?", "line", True, "With commas.", fold="People"),
    FormField("escalate_to", "Who is told if nobody decides?", "line", True, fold="People"),
)


@dataclass(frozen=True)
class Editor:
    offer: Offer
    plan: Plan

    @property
    def questions(self) -> list[FormField]:
        """The primary metric's are always shown."""
        primary, questions = self.plan.primary, list[FormField]()
        for metric in sorted(self.plan.metrics, key=lambda each: each is not primary):
            label, (way, amount) = shortened(metric.label, 60), questions_on(metric)
            fold = "" if metric is primary else f"{label}: {describe_target(metric)}"
            # Adoption grows until the checkpoint, so no day can be held to a limit.
            ways = {
                key: it for key, it in _WAYS.items() if not (metric.is_running and key in _LIMITS)
            }
            ways[_REMOVE] = "Remove it from the review"
            questions += _asking(f"What should “{label}” do?", way, ways, amount, fold)
            if self._event_of(metric):
                asked = "Which event shows that someone used it?"
                questions.append(FormField(f"event_{way}", asked, "line", fold=fold))
        flag = about_a_flag(self.offer) if self.plan.experiment else []
        return [*questions, *flag, *self._adding(), LAST_DAY, *_ABOUT_PEOPLE]

    def _adding(self) -> list[FormField]:
        have = {name for each in self.plan.metrics for name in (each.use, each.name)}
        if not (
            names := {it: self.offer.title_of(it) for it in self.offer.metrics if it not in have}
        ):
            return []
        options = names | {_NOTHING: "Add nothing"}
        which = FormField("add", "Which metric?", "choice", True, "", options, (), _ADDING, True)
        way, amount = _asking("What should it do?", "add_way", _WAYS, "add_amount", _ADDING)
        hint = "Left empty, it keeps any limit that it has in the library."
        return [which, replace(way, hint=hint), amount]

    @property
    def initial(self) -> Answers:
        plan = self.plan
        answers = {"title": plan.title, "hypothesis": plan.hypothesis, "owner": plan.owner}
        answers |= {"reviewers": ", ".join(plan.reviewers), "escalate_to": plan.escalate_to or ""}
        answers["last_day"] = str(plan.checkpoints[-1])
        for metric in plan.metrics:
            way, amount = questions_on(metric)
            answers[way], answers[amount] = _target_of(metric)
            answers[f"event_{way}"] = self._event_of(metric)
        answers |= answers_about_its_flag(plan)
        return {name: answer for name, answer in answers.items() if answer}

    def _event_of(self, metric: Metric) -> str:
        """Only the use of a feature has one that a person typed before it had ever occurred."""
        rows = metric.measure.adoption if metric.measure else None
        event = rows.event[0] if rows and len(rows.event) == 1 else ""
        return str(self.plan.params_of(metric).get(parameter_named_by(event) or "", event))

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
        keys |= {name: answers.get(name) for name in ("title", "hypothesis", *PEOPLE)}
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
            way, amount = questions_on(pinned)
            metric = self._counting(pinned, answers, f"event_{way}")
            target = answers.get(way), answers.get(amount, "").strip()
            # With no answer, another amendment added it after this form was opened.
            if target[0] is None or target == _target_of(metric):
                yield metric
            elif target[0] != _REMOVE:
                yield self._aimed(metric, answers, way, amount)

    def _counting(self, metric: Metric, answers: Answers, question: str) -> Metric:
        was = self._event_of(metric)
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
        offer, name = self.offer, answers.get("add", _NOTHING)
        if name == _NOTHING:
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
        yield self._aimed(metric, answers, "add_way", "add_amount") if is_aimed else metric

    def _aimed(self, metric: Metric, answers: Answers, way_at: str, amount_at: str) -> Metric:
        way, targets = answers[way_at], dict[str, Any](expect=None, guardrail=None)
        if way not in _WAYS:
            raise MistakesError({way_at: "Choose one."})
        if way != _FOLLOW and amount_at not in answers:
            raise MistakesError({amount_at: "Write something here."})
        context, target = {"kind": metric.kind, "unit": metric.unit}, {way: answers.get(amount_at)}
        with _at(amount_at):
            if way in DIRECTIONS:
                goal = Expectation.model_validate(target, context=context)
                start = metric.expect.start if metric.expect else None
                if start != goal.to:
                    goal = goal.model_copy(update={"start": start})
                targets["expect"] = goal
            elif way in _LIMITS:
                any_day = {"any_day": bool(metric.guardrail and metric.guardrail.any_day)}
                targets["guardrail"] = Guardrail.model_validate(target | any_day, context=context)
        aimed = metric.model_copy(update=targets)
        if metric.measure is None or aimed.role == metric.role:
            return aimed
        # A measure's role decides its SQL: only a goal is broken down, for one.
        with _at(way_at):
            return self._compiled(metric, metric_keys(aimed), self.plan.experiment)


def people_in(plan: Plan) -> dict[str, list[str]]:
    escalate_to = [plan.escalate_to] if plan.escalate_to else []
    return {"owner": [plan.owner], "reviewers": list(plan.reviewers), "escalate_to": escalate_to}


def _asking(label: str, way: str, ways: dict[str, str], amount: str, fold: str) -> list[FormField]:
    shared: dict[str, Any] = {"optional": True, "fold": fold, "depends": True}
    return [
        FormField(way, label, "choice", options=ways, **shared),
        FormField(amount, "How much?", "line", hint=AMOUNTS, **shared),
    ]


def questions_on(metric: Metric) -> tuple[str, str]:
    """The names of its two. Not by its place, which an amendment could change meanwhile."""
    key = hashlib.sha256(metric.name.encode()).hexdigest()[:8]
    return f"way_{key}", f"amount_{key}"


def _target_of(metric: Metric) -> tuple[str, str]:
    keys = metric_keys(metric)
    target = keys.get("expect") or keys.get("guardrail") or {}
    for way in _WAYS.keys() & target.keys():
        amount = target[way]
        return way, amount if isinstance(amount, str) else f"{amount:.12g}"
    return _FOLLOW, ""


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
