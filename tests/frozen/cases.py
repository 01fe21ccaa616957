"""The rows behind released.json. A case is never edited, as its figures could not follow.

Noise comes from arithmetic on `Random.random`, the one generator that Python promises to keep.
"""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from random import Random

from impact_review import Plan
from impact_review.evidence.rows.daily import Daily
from impact_review.review.calendar import Occasion
from impact_review.review.methods import supported_by
from impact_review.review.receipts import Receipt

LAUNCH = date(2026, 3, 5)
COLUMNS = {
    "count": ("value",),
    "level": ("value",),
    "share": ("numerator", "denominator"),
    "mean": ("numerator", "denominator", "sum_squares"),
}
RISES, FALLS = {"rises_at_most": "2% relative"}, {"falls_at_most": "2% relative"}


def day(number):
    """Day 1 is the launch."""
    return (LAUNCH + timedelta(number - 1)).isoformat()


@dataclass
class Case:
    kind: str
    # By segment or variant, then by day. A day of None has no row.
    arms: dict
    metric: dict = field(default_factory=dict)
    history: int = 60
    on: int = 10
    method: str = "donors-1"
    plan: dict = field(default_factory=dict)

    @cached_property
    def daily(self):
        metric = {"name": "it", "kind": self.kind, "sql": "SELECT 1", "absent_days": "missing"}
        goal = {"name": "goal", "kind": "count", "sql": "SELECT 1", "expect": {"rise": 1}}
        people = {"owner": "a@example.com", "reviewers": ["b@example.com"], "channel": "#frozen"}
        plan = Plan.model_validate(
            {"id": "frozen", "title": "Frozen", "hypothesis": "Nothing changes.", **people}
            | {"metrics": [metric | self.metric, goal], "launch": day(1)}
            | {"history_days": self.history, "baseline_days": min(self.history, 28), **self.plan}
        )
        occasion = Occasion.checkpoint(plan, datetime(2026, 3, 5, tzinfo=UTC), self.on)
        label = "variant" if "control" in self.metric else "segment"
        receipt = Receipt(
            metric="it",
            source="warehouse",
            sql="SELECT 1",
            bound={},
            ran_at=occasion.due,
            loaded_until=occasion.due,
            version=2,
            columns=("day", label, *COLUMNS[self.kind]),
            rows=[
                [day(n), name, *(cells if isinstance(cells, tuple) else [cells])]
                for name, arm in self.arms.items()
                for n, cells in sorted(arm.items())
                if cells is not None and -self.history < n <= self.on
            ],
        )
        return Daily(
            plan,
            plan.metrics[0],
            occasion.windows(plan, plan.metrics[0]),
            receipt,
            supported_by(self.method),
        )


def series(level, seed=1, noise=0.1, shared=0.0):
    """With a weekly pattern, and `shared` of a wandering that every series has in common."""
    own, common, wander, found = Random(seed), Random(0), 0.0, {}
    for n in range(-199, 15):
        wander = 0.9 * wander + common.random() - 0.5
        found[n] = level * (1 + noise * (own.random() - 0.5 + n % 7 / 20) + shared * wander)
    return found


def counts(*shape, **more):
    return {n: round(value) for n, value in series(*shape, **more).items()}


def shares(rate, units, seed=1, **more):
    sizes = counts(units, seed + 100, 0.5)
    return {n: (round(it * sizes[n]), sizes[n]) for n, it in series(rate, seed, **more).items()}


def means(level, units, seed=1, spread=0.5, **more):
    sizes = counts(units, seed + 100, 0.5)
    return {
        n: (it * sizes[n], sizes[n], it * it * sizes[n] * (1 + spread))
        for n, it in series(level, seed, **more).items()
    }


def every(first, last, cells):
    return dict.fromkeys(range(first, last + 1), cells)


def flat(cells):
    return every(-199, 14, cells)


def lifted(arm, factor, first=1, last=14):
    return arm | {n: arm[n] * factor for n in range(first, last + 1)}


def alone(kind, arm, **more):
    return Case(kind, {"all": arm}, **more)


def compared(kind, treated, control, **more):
    return Case(kind, {"on": treated, "off": control}, {"control": {"variant": "off"}}, **more)


def donated(kind, treated, *donors, history=100, **more):
    arms = {"launched": treated} | {f"donor {n}": it for n, it in enumerate(donors, 1)}
    return Case(kind, arms, {"launched_in": ["launched"]}, history, **more)


def held_out(kind, treated, control, share="50%"):
    metric = {"control": {"variant": "off", "randomized": True, "share": share}}
    return Case(kind, {"on": treated, "off": control}, metric, history=1)


def rolled_out(kind, treated, control):
    return held_out(kind, treated, control, "varies")


def watched(kind, arm, guardrail, on=7, title=None, **more):
    return Case(kind, {"all": arm}, {"guardrail": guardrail, "title": title}, on=on, **more)


def either_side(name, values, case):
    """Two cases so close to a threshold that it cannot move without passing one of them."""
    return {f"{name}: {value}": case(value) for value in values}


OWN, A, B, C = (counts(4000 + 500 * seed, seed, shared=0.15) for seed in (1, 2, 3, 4))
CLOSED = [n for n in OWN if n % 7 == 3]
LEVEL, SIGNED = series(100), {n: it - 1.01 for n, it in series(1).items()}
GAPS = every(-20, -18, None) | {10: None}

REPLAYS = {
    f"{method}, {name}": make(method=method)
    for method in ("replay-1", "replay-2")
    for name, make in {
        "count": lambda **it: alone("count", lifted(OWN, 2), history=200, **it),
        "flat count": lambda **it: alone("count", flat(50), **it),
        "share": lambda **it: alone("share", shares(0.2, 900, shared=0.1), **it),
        "mean": lambda **it: alone("mean", means(30, 200, shared=0.1), **it),
        "level with a zero": lambda **it: alone("level", LEVEL | {-9: 0}, **it),
        "comparison": lambda **it: compared("count", OWN, A, **it),
    }.items()
}

WITHOUT_DONORS = {
    "a count that starts late": alone("count", OWN | every(-199, -40, 0)),
    "a share that was everyone": alone("share", shares(0.8, 90) | every(-199, -40, (90, 90))),
    "a share of nobody": alone("share", flat((0, 90)) | every(1, 10, (3, 90))),
    "a mean of either sign": alone("mean", means(3, 200) | {-9: (-50, 200, 4000)}),
    "a mean with rounded squares": alone("mean", flat((10, 10, 9.9)) | every(1, 9, (20, 10, 50))),
    "a small mean": alone("mean", means(0.3, 1) | {-9: (0, 0, 0)}),
    "a level that explodes": alone("level", lifted(LEVEL, 1e25)),
    **either_side("days of history", (27, 28), lambda n: alone("count", OWN, history=n)),
    **either_side("baseline events", (9, 10), lambda n: alone("count", flat(0) | {-9: n, 2: 5})),
    **either_side(
        "a comparison that barely helps",
        (0.03848, 0.03871),
        lambda it: compared("count", counts(4000, shared=it), counts(4000, 2, shared=it)),
    ),
    **either_side(
        "a signed comparison's size",
        (1.99, 2.01),
        lambda it: compared("level", flat(-1), flat(-it) | {2: -3}),
    ),
    **either_side(
        "a comparison's lowest day",
        (-0.5, 0),
        lambda it: compared("level", LEVEL, series(90, 2) | {-9: it}, method="replay-2"),
    ),
    **either_side(
        "a comparison's total",
        (0, 0.5),
        lambda it: compared(
            "level", LEVEL, series(90, 2) | every(1, 9, 0) | {10: it}, method="replay-2"
        ),
    ),
    **either_side(
        "a signed comparison's units",
        (0, 1),
        lambda n: compared("mean", flat((-15, 10, 40)), flat((0, 0, 0)) | {0: (-n, n, n)}),
    ),
}

WITH_DONORS = {
    "donors of a count": donated("count", lifted(OWN, 2), A, B, C, history=200),
    "donors of a share": donated(
        "share", *(shares(0.2, 900, seed, shared=0.15) for seed in (1, 2, 3))
    ),
    "donors of a mean": donated("mean", *(means(30, 90, seed, shared=0.15) for seed in (1, 2, 3))),
    "donors with gaps": donated("count", OWN, A | GAPS, B | every(-30, -24, None), C, history=200),
    "a donor that moves the other way": donated("count", OWN, A, counts(4000, 9, shared=-0.2)),
    "donors that lack 5 and 7 days in 120": donated(
        "count", OWN, A | every(-9, -5, None), B | every(-9, -3, None), C, history=120
    ),
    "donors that lack the first 6 and 7 days": donated(
        "count", OWN, A | every(1, 6, None), B | every(1, 7, None), C
    ),
    "donors that lack the closed days": donated(
        "count", OWN | dict.fromkeys(CLOSED, 0), A | dict.fromkeys(CLOSED), B
    ),
    "donors of a flat level": donated("level", flat(5), LEVEL, series(90, 2)),
    **either_side("days to weight", (90, 91), lambda n: donated("count", OWN, A, B, history=n)),
    **either_side(
        "days for the first weights",
        (6, 7),
        lambda n: donated("count", OWN | every(-71 + n, -44, None), A, B),
    ),
    **either_side(
        "donors that barely help",
        (0.02926, 0.02944),
        lambda it: donated("count", *(counts(4000, seed, shared=it) for seed in (1, 2, 3))),
    ),
}

FEW = {1: (0, 0, 0), 2: (3, 1, 9), 3: (5, 2, 17), 4: (3, 1.5, 9), 5: (9, 3, 26.9)}
HOLDOUTS = {
    "Newcombe, a rise": held_out("share", shares(0.25, 300), shares(0.2, 100, 2)),
    "Newcombe, a fall": held_out("share", shares(0.15, 300), shares(0.2, 100, 2)),
    "Newcombe, all against none": held_out("share", flat((9, 9)), flat((0, 7))),
    "Welch": held_out("mean", means(33, 30), means(30, 10, 2)),
    "Welch, rounded squares": held_out("mean", means(3, 30), flat((9, 3, 26.9))),
    **either_side("Welch, units", (1, 2), lambda n: held_out("mean", means(3, 30), {1: (3, n, 9)})),
    "within days, Sato": rolled_out("share", shares(0.1, 300), shares(0.3, 40, 2)),
    "within days, the pooled floor": rolled_out("share", shares(0.3, 300), shares(0.1, 40, 2)),
    "within days, none treated": rolled_out("share", flat((0, 50)), shares(0.2, 40, 2)),
    "within days, a mean": rolled_out("mean", means(3, 30, spread=0.01), means(3, 4, 2, 3) | FEW),
    "within days, few treated": rolled_out("mean", means(3, 4, 2, 3) | FEW, means(3, 30)),
    "within days, a small mean": rolled_out("mean", means(0.03, 30), means(0.03, 10, 2)),
    "within days, no spread": rolled_out("mean", flat((8, 4, 16)), flat((4, 2, 8))),
    **either_side(
        "within days, events", (9, 10), lambda n: rolled_out("share", {1: (n, 50)}, {1: (0, 40)})
    ),
}

RATE = series(0.1)
# One old spike each, so that no later day is off the scale.
ABOVE, BELOW = RATE | {-59: -1}, series(-0.1) | {-59: 1}
ALERTS = {
    "one day": watched("count", lifted(OWN, 9, 2, 2), RISES, title="Long " * 10 + "x" * 60),
    "two days": watched("count", flat(100) | every(1, 2, 127), RISES),
    "any day": watched("count", flat(100) | {3: 150}, {"at_most": 110, "any_day": True}),
    "a holiday": watched(
        "count", flat(100) | {4: 900}, RISES, plan={"holidays": "DE-BE", "exclude_days": [day(2)]}
    ),
    "a share that falls to nothing": watched("share", {1: (0, 90)}, {"at_least": "50%"}),
    "a level that rises to nothing": watched("level", {1: 0}, {"at_most": -0.5}),
    "a holdout that does harm": Case(
        "share",
        {"on": shares(0.2, 900) | every(5, 9, (270, 900)), "off": shares(0.2, 900, 2)},
        {"control": {"variant": "off", "randomized": True, "share": "50%"}, "guardrail": RISES},
    ),
    **either_side(
        "a rise since launch",
        (1.077, 1.079),
        lambda it: watched("level", lifted(LEVEL, it), RISES, 2),
    ),
    **either_side(
        "a fall since launch",
        (0.9236, 0.9249),
        lambda it: watched("level", lifted(LEVEL, it), FALLS, 2),
    ),
    **either_side(
        "a late rise",
        (1.193, 1.194),
        lambda it: watched(
            "level", series(100, shared=0.15) | every(1, 4, 80) | every(5, 7, 100 * it), RISES
        ),
    ),
    **either_side(
        "an uneven rise",
        (0.1591, 0.1593),
        lambda it: watched("level", RATE | every(1, 4, 0.02) | {5: it, 6: 0.2, 7: 0.2}, RISES),
    ),
    **either_side(
        "an uneven fall below zero",
        (-0.4431, -0.4437),
        lambda it: watched(
            "level", ABOVE | every(1, 4, 0.9) | {5: it, 6: -0.8, 7: -0.8}, {"at_least": 0}
        ),
    ),
    **either_side(
        "an uneven rise from below zero",
        (0.4431, 0.4437),
        lambda it: watched(
            "level", BELOW | every(1, 4, -0.9) | {5: it, 6: 0.8, 7: 0.8}, {"at_most": 0}
        ),
    ),
    **either_side(
        "off the scale, by ratio",
        (321.1, 321.6),
        lambda it: watched("level", LEVEL | {1: it}, RISES, 1, history=20),
    ),
    **either_side(
        "off the scale, by difference",
        (-0.2508, -0.2512),
        lambda it: watched("level", SIGNED | {1: it}, {"falls_at_most": 0.01}, 1, history=20),
    ),
    **either_side(
        "beyond counting",
        (1099, 1100),
        lambda it: watched("count", {1: it}, {"at_most": 1000}, 1),
    ),
}

CASES = REPLAYS | WITHOUT_DONORS | WITH_DONORS | HOLDOUTS | ALERTS
