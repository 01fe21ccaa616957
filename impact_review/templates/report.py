"""A report on many launches: what was expected, what happened, and what was decided."""

import csv
import io
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property, partial

from impact_review.review import events
from impact_review.review.amendments import differences
from impact_review.review.brief import MetricResult
from impact_review.review.effects import deciding_change, with_effect
from impact_review.review.reports.results import first_pinned_gist
from impact_review.review.reports.summarising import summarise
from impact_review.review.state import Review
from impact_review.review.summary import Summary
from impact_review.review.wording.effects import GOAL_EFFECTS, IMPROVEMENTS
from impact_review.review.wording.figures import describe_target
from impact_review.review.wording.gist import Gist
from impact_review.review.wording.phrases import WHAT_COUNTS, state
from impact_review.review.wording.status import supersession
from impact_review.review.wording.verdicts import (
    VERDICTS,
    effect_name,
    figures,
    how_often_by_chance,
    verdict_name,
    with_its_end,
)
from impact_review.review.wording.view import row_of
from impact_review.templates.escaping import for_spreadsheet
from impact_review.text.english import counted, listed, long_date, on_date

_OUTCOMES = {
    "keep": "Kept",
    "iterate": "To iterate on",
    "reconsider": "Reconsidered",
    "superseded": "Superseded",
    "awaiting_decision": "Waiting on a decision",
    "measuring": "Still measuring",
    "pinned": "Not launched",
}
_CSV_COLUMNS = (
    *("id", "title", "launch", "owner", "tags", "hypothesis", "goal", "target", "checkpoint"),
    *("unit", "without_launch", "expected", "observed", "change", "low", "high", "by_chance"),
    *("verdict", "guardrails", "status", "decision", "reason", "decided_by", "remarks"),
    *("effect", "effect_change", "effect_low", "effect_high"),
    *("per_month", "per_month_low", "per_month_high", "reservations", "outcome", "in_rates"),
)


@dataclass(frozen=True)
class Launch:
    review: Review

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.review, datetime.now(UTC))

    @cached_property
    def gist(self) -> Gist | None:
        return first_pinned_gist(self.review)

    @property
    def goal(self) -> MetricResult | None:
        return self.gist.result if self.gist and self.gist.result.role == "goal" else None

    @property
    def has_goal(self) -> bool:
        return self.review.pin.plan.plan.has_goal

    @property
    def launched_on(self) -> date | None:
        return self.review.dated if self.summary["launched"] else None

    @property
    def state(self) -> str:
        return state(self.summary)[0]

    @property
    def outcome(self) -> str:
        name, words = state(self.summary)
        return _OUTCOMES.get(name, words)

    @property
    def is_counted(self) -> bool:
        return self.review.counts_in_rates and self.has_goal

    @property
    def lines(self) -> list[tuple[str, str]]:
        review, ending = self.review, self.review.ending
        when, alerts = self.launched_on, review.alerts
        decided = ending and on_date(ending.at, review.plan.zone)
        unlaunched = "Never launched" if ending else "Not launched"
        found = {
            "Effect": self.gist.text if self.gist else "",
            "Launched": f"{long_date(when) if when else unlaunched}. Owner: {review.owner}",
            "Hypothesis": review.pin.plan.plan.hypothesis,
            "Expected": self._expected,
            **self._result,
            "Guardrails": self._guardrails(lambda each: effect_name(with_effect(each, alerts))),
            "Reason": f"{ending.reason} ({ending.by}, {decided})" if ending else "",
            "Also": self._remarks,
        }
        return [(label, text) for label, text in found.items() if text]

    @property
    def _expected(self) -> str:
        plan = self.review.pin.plan.plan
        if self.has_goal:
            return f"{plan.primary.label}: {describe_target(plan.primary)}"
        guarded = [each.label for each in plan.metrics if each.guardrail]
        return f"No harm to {listed(guarded)}. It has no goal." if guarded else ""

    @property
    def _result(self) -> dict[str, str]:
        goal, briefed = self.goal, self.review.current_brief
        if briefed and not self.has_goal:
            return {}
        if not goal or not briefed:
            return {"What happened": "There is no figure."}
        brief, moved = briefed.brief, ""
        if goal.like_for_like:
            moved = f" With the change of mix left in, that is {row_of(goal).change}."
        verdict = verdict_name(goal, early=brief.early).lower()
        deciding = goal.model_copy(update={"change": deciding_change(goal)})
        chance = how_often_by_chance(deciding, brief.day)
        return {
            "What happened": f"{brief.label}. {figures(goal)}{moved}",
            "How sure": f"Against its target: {verdict}. {chance}".strip(),
        }

    def _guardrails(self, name_of: Callable[[MetricResult], str]) -> str:
        briefed = self.review.current_brief
        results = [it for it in briefed.brief.metrics if it.role == "guardrail"] if briefed else []
        said = [f"{each.title}: {name_of(each)}." for each in results]
        ended = [it for it in briefed.brief.alerts if it.recovered_on] if briefed else []
        return " ".join([*said, *map(with_its_end, (*ended, *self.review.alerts))])

    @property
    def _remarks(self) -> str:
        review, said = self.review, []
        if rollback := review.last(events.RolledBack):
            when = on_date(rollback.instant(review.plan.zone), review.plan.zone)
            said.append(f'Rolled back {when}: "{rollback.reason}"')
        for undone in review.undone_after_a_brief:
            said.append(f'A launch was undone after a brief on it: "{undone.reason}"')
        if review.decision and self.launched_on and not review.decision_asked:
            said.append("Pulled before its last checkpoint.")
        if (briefed := review.current_brief) and briefed.brief.pinned == "after_launch":
            said.append("The expectation was written down after the launch.")
        if review.last(events.Amended):
            said += self._amendments
        said.append(supersession(self.summary))
        if review.ending and self.has_goal and not self.is_counted:
            said.append("It is in no rate.")
        return " ".join(filter(None, said))

    @property
    def _amendments(self) -> list[str]:
        review, briefed = self.review, self.review.current_brief
        changes = listed(differences(review.pin.plan.plan, review.plan)) or "nothing is different"
        reasons = " ".join(f'"{each.reason}"' for each in review.all(events.Amended))
        said = [f"Amended since it was pinned: {changes}. {reasons}"]
        results = briefed.brief.metrics if briefed else ()
        goal = next((each for each in results if each.role == "goal"), None)
        if briefed and goal and with_effect(goal) != self.goal:
            verdict = verdict_name(goal, early=briefed.brief.early)
            said.append(f"As amended: {figures(goal)} {verdict}.")
        return said

    @property
    def cells(self) -> dict[str, object]:
        review, goal, ending = self.review, self.goal, self.review.ending
        early = bool(review.current_brief and review.current_brief.brief.early)
        cells: dict[str, object] = {
            **{key: self.summary[key] for key in ("id", "title", "owner", "status")},
            "launch": self.launched_on,
            "tags": ", ".join(review.plan.tags),
            "hypothesis": review.pin.plan.plan.hypothesis,
            "checkpoint": review.current_brief and review.current_brief.brief.label,
            "guardrails": self._guardrails(partial(verdict_name, early=early)),
            "decision": review.decision and review.decision.decision,
            "reason": ending and ending.reason,
            "decided_by": ending and ending.by,
            "remarks": self._remarks,
            "outcome": self.outcome,
            "in_rates": "yes" if self.is_counted else "no",
        }
        if self.has_goal:
            primary = review.pin.plan.plan.primary
            cells |= {"goal": primary.label, "target": describe_target(primary)}
            cells["unit"] = "share" if primary.kind == "share" else primary.unit
        if goal:
            cells |= {"without_launch": goal.reference, "observed": goal.observed.value}
            cells |= {"expected": goal.expected, "verdict": goal.verdict}
        if goal and goal.change:
            cells["change"] = goal.change.estimate
            cells |= goal.change.model_dump(exclude={"estimate"})
        return cells | self._effect_cells

    @property
    def _effect_cells(self) -> dict[str, object]:
        gist, goal, cells = self.gist, self.goal, dict[str, object]()
        if gist:
            cells |= {"effect": gist.effect, "reservations": " ".join(gist.reservations)}
        if goal and (change := deciding_change(goal)):
            cells["effect_change"] = change.estimate
            cells |= {"effect_low": change.low, "effect_high": change.high}
        if goal and (month := goal.per_month):
            cells["per_month"] = month.estimate
            cells |= {"per_month_low": month.low, "per_month_high": month.high}
        return cells


@dataclass(frozen=True)
class Report:
    start: date | None
    end: date | None
    tag: str | None
    launches: list[Launch]

    how_to_read = (
        f"{WHAT_COUNTS} Changes are not added up, and nor are the amounts a month: launches can "
        "share a metric, people or days, so a sum could count one gain twice."
    )

    @property
    def heading(self) -> str:
        limits = (("from", self.start), ("to", self.end))
        period = "".join(f" {word} {long_date(day)}" for word, day in limits if day)
        return f"Launches{f' tagged {self.tag}' if self.tag else ''}{period}"

    @property
    def outcomes(self) -> str:
        found = Counter(each.outcome for each in self.launches)
        names = dict.fromkeys((*_OUTCOMES.values(), *found))
        parts = [f"{found[name]} {name.lower()}" for name in names if found[name]]
        return f"{counted(len(self.launches), 'review')}: {listed(parts, most=len(names))}."

    @cached_property
    def _counted(self) -> list[Launch]:
        return [each for each in self.launches if each.is_counted]

    @property
    def effects(self) -> list[tuple[str, str, int]]:
        """Each effect, its name and its count."""
        found = Counter(it.goal.effect if it.goal else "cannot_tell" for it in self._counted)
        return [(key, name, found[key]) for key, name in GOAL_EFFECTS.items() if found[key]]

    @property
    def reservations(self) -> str:
        """So that the counts do not credit the launches with more than their briefs do."""
        gists = (each.gist for each in self._counted if each.gist)
        improved = [each for each in gists if each.effect in IMPROVEMENTS]
        if not (count := sum(bool(each.reservations) for each in improved)):
            return ""
        return (
            f"Of the {len(improved):,} that improved, {count:,} came with a reservation, such as "
            "another possible cause or a guardrail that worsened."
        )

    @property
    def verdicts(self) -> list[tuple[str, str, int]]:
        """Each verdict, its name and its count."""
        found = Counter(str(it.goal.verdict) if it.goal else "no_data" for it in self._counted)
        return [(key, name, found[key]) for key, name in VERDICTS.items() if found[key]]

    @property
    def against_targets(self) -> str:
        parts = "; ".join(f"{count:,} {name.lower()}" for _, name, count in self.verdicts)
        return f"Against their targets: {parts}."

    def as_csv(self) -> str:
        page = io.StringIO()
        writer = csv.DictWriter(page, _CSV_COLUMNS, lineterminator="\n")
        writer.writeheader()
        for launch in self.launches:
            writer.writerow({name: for_spreadsheet(cell) for name, cell in launch.cells.items()})
        return page.getvalue()
