"""The cases that every database's measures are held to, and the path that they are read by."""

import json
import math
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import cycle
from pathlib import Path

from impact_review.measurement.fetch import Fetcher, Query
from impact_review.review.calendar import Span
from impact_review.review.measure import Experiment
from impact_review.review_files.load import ReviewLoader
from impact_review.settings import Settings
from tests.support.figures import Figures
from tests.support.plans import a_plan
from tests.support.raw_events import BERLIN, END, KINDS, ODD_NAMES, START, ZONES

PROMPT = {"flag": "prompt", "control": "A"}
PARAMS = {"feature": "create", "odd": ODD_NAMES[0]}


def timed(kind):
    return {"time": f"at_{kind}", "time_is": kind}


TABLES = {
    "users": {"unit": "user_id", "where": "NOT is_internal", "describes_units": True}
    | {"dimensions": ["channel", "pays"], **timed("utc")},
    "events": {"unit": "user_id", "event": "event", "dimensions": ["platform", "event"]}
    | timed("utc"),
    "exposures": {"unit": "user_id", "flag": "flag", "variant": "variant", **timed("utc")},
}


@dataclass(frozen=True)
class Case:
    measure: dict
    # The dimension of the breakdown to read, in place of the metric's own query.
    by: str | None = None
    # A dimension, and the segments of it that got the launch.
    launched_in: tuple | None = None
    experiment: dict | None = None
    # By table, the keys that differ from those in TABLES. None removes one.
    changes: dict = field(default_factory=dict)
    zone: str = BERLIN

    @property
    def tables(self):
        merged = {name: keys | self.changes.get(name, {}) for name, keys in TABLES.items()}
        return {
            name: {key: it for key, it in keys.items() if it is not None}
            for name, keys in merged.items()
        }

    @property
    def has_local_times(self):
        return any(each["time_is"] == "local" for each in self.tables.values())

    @cached_property
    def expected(self):
        only_in = self.launched_in if self.by else None
        segment_by = self.by or (self.launched_in and self.launched_in[0])
        figures = Figures(self.tables, self.zone, PARAMS, segment_by, only_in)
        return cells_of(figures.of(self.measure, self.experiment))


def cells_of(rows):
    """Units from before the launch are only counted, so their other figures mean nothing."""
    return {
        (*key, column): number
        for key, numbers in rows.items()
        for column, number in numbers.items()
        if column == "denominator" or "(before launch)" not in key
    }


def kinds(users, events=None, exposures=None):
    chosen = {"users": users, "events": events or users, "exposures": exposures or users}
    return {name: timed(kind) for name, kind in chosen.items()}


_PAY, _CREATE = {"of": "events.pay"}, {"to": "events.create", "within": 7}
_FUNNEL = {"to": ["events.create", "events.invite", "events.pay"], "within": 7}
FORMS = {
    "count": {"count": "events"},
    "capped count": {"count": "events", "cap": 1.5},
    "sum": {"sum": "amount", **_PAY},
    "count per": {"count": "events.pay", "per": "events.visit", "times": 1000},
    "capped sum per": {"sum": "amount", **_PAY, "per": "events", "cap": 40},
    "average": {"average": "millis", "of": "events"},
    "capped average": {"average": "amount", **_PAY, "cap": 40.5},
    "percentile": {"percentile": 90, "value": "millis", "of": "events"},
    "capped median": {"percentile": 50, "value": "amount", **_PAY, "cap": 30},
    "active": {"active": "events"},
    "weekly active": {"active": "events.visit", "days": 7},
    "conversion": {"from": "users", **_CREATE},
    "conversion from events": {"from": "events.visit", **_CREATE},
    "retention": {"from": "users", **_CREATE, "after": 2},
    "repeat use": {"from": "events.:feature", "to": "events.:feature", "after": 1, "within": 14},
    "funnel": {"from": "users", **_FUNNEL},
    "funnel from events": {"from": "events.visit", **_FUNNEL, "after": 2},
    "value": {"from": "users", "sum": "amount", "of": "events", "within": 7},
    "capped value": {"from": "events.visit", "sum": "millis", **_PAY, "within": 7, "cap": 90_000},
    "adoption": {"adoption": "events.:feature", "among": "events.visit"},
    "adoption among all": {"adoption": "events.pay", "among": "events"},
    "adoption on 2 days": {"adoption": "events.invite", "among": "events", "days": 2},
}
# An average and a percentile are not compared by variant.
_IN_AN_EXPERIMENT = (
    *("capped count", "sum", "count per", "weekly active", "conversion", "retention"),
    *("funnel from events", "capped value", "adoption", "adoption on 2 days"),
)
_SEGMENTED = {
    "channel": ("count", "count per", "weekly active", "funnel", "capped value"),
    "platform": (
        *("capped count", "capped sum per", "percentile", "active", "weekly active"),
        "conversion from events",
    ),
}
_MIXED_KINDS = (
    *(("utc", "instant"), ("instant", "epoch_ms"), ("local", "epoch_s"), ("epoch_us", "local")),
    *(("date", "utc"), ("epoch_s", "date")),
)
_ONCE_BY_ID = {"events": {"id": "id"}}
_PARTITIONED = {"events": {"partition": "at_date >= :start AND at_date < :end"}}
_FILTERED = {"events": {"where": "platform = 'web' OR millis > 50000"}}
_LARGE = {
    "table": "events",
    "event": ["pay", "create"],
    "where": "amount > 10 -- not the small ones",
}
_ODD = {"count": {"table": "events", "event": list(ODD_NAMES)}}
_ON_IOS, _FROM_ABROAD = ("platform", ["IOS"]), ("channel", ["österreich", "O'Clock", "(none)"])

_CASES = {
    **{name: Case(measure) for name, measure in FORMS.items()},
    **{f"{it} in a test": Case(FORMS[it], experiment=PROMPT) for it in _IN_AN_EXPERIMENT},
    **{f"{it} by {by}": Case(FORMS[it], by) for by, names in _SEGMENTED.items() for it in names},
    **{f"retention in {it}": Case(FORMS["retention"], changes=kinds(it)) for it in KINDS[1:]},
    **{
        f"retention from {one} to {other}": Case(FORMS["retention"], changes=kinds(one, other))
        for one, other in _MIXED_KINDS
    },
    "a test of 2 days by channel": Case(FORMS["count"], "channel", None, PROMPT | {"within": 2}),
    "a flag with a quote": Case(FORMS["active"], experiment=PROMPT | {"flag": ODD_NAMES[0]}),
    "a flag from params": Case(FORMS["active"], experiment=PROMPT | {"flag": ":odd"}),
    "launched in a channel": Case(FORMS["conversion"], launched_in=_FROM_ABROAD),
    "launched in a channel, by platform": Case(FORMS["weekly active"], "platform", _FROM_ABROAD),
    "launched on a platform, by channel": Case(FORMS["conversion from events"], "channel", _ON_IOS),
    "adoption in a channel": Case(FORMS["adoption"], launched_in=_FROM_ABROAD),
    "adoption on a platform": Case(FORMS["adoption on 2 days"], launched_in=_ON_IOS),
    "launched to those who pay": Case(FORMS["count"], "channel", ("pays", ["true"])),
    "odd names": Case(_ODD, "event"),
    "launched in odd names": Case(FORMS["count"], "platform", ("event", ODD_NAMES[:20])),
    "sign-ups": Case({"count": "users"}, "channel"),
    "a table with no unit": Case(FORMS["average"], changes={"events": {"unit": None}}),
    "expressions": Case(
        {"from": "events.visit", "sum": "millis - 500", **_PAY, "within": 7},
        changes={"events": {"unit": "COALESCE(user_id, -id)"}},
    ),
    "where": Case({"from": _LARGE, "to": "events.visit", "within": 7}, changes=_FILTERED),
    "a SELECT": Case(
        FORMS["count per"],
        changes={"events": {"from": "SELECT * FROM events WHERE millis < 80000;"}},
    ),
    "duplicates": Case(FORMS["count"], "channel", changes=_ONCE_BY_ID),
    "duplicates of values": Case(FORMS["value"], changes=_ONCE_BY_ID),
    "partitions before": Case(FORMS["weekly active"], changes=_PARTITIONED),
    "partitions after": Case(FORMS["conversion from events"], changes=_PARTITIONED),
    "partitions in UTC": Case(
        FORMS["repeat use"],
        changes={"events": {"partition": "at_utc >= :start_utc AND at_utc < :end_utc"}},
    ),
}
# Each is read in one zone, and the zones take turns.
CASES = {name: replace(it, zone=zone) for (name, it), zone in zip(_CASES.items(), cycle(ZONES))}


def cases_for(zone):
    """All the cases in this zone, and the forms that depend on a kind of time in every kind."""
    forms = ("count", "weekly active", "conversion from events", "funnel", "adoption among all")
    cases = dict(_CASES)
    for kind in KINDS:
        by_id = kinds(kind) | {"events": timed(kind) | {"id": "id"}}
        cases |= {f"{it} in {kind}": Case(FORMS[it], changes=kinds(kind)) for it in forms}
        cases[f"duplicates in {kind}"] = Case(FORMS["sum"], changes=by_id)
        for other in KINDS:
            mixed = kinds("utc", other, kind)
            # By whole days, nobody invites twice within a window, which would compare only zeros.
            visits = FORMS["adoption on 2 days"] | {"adoption": "events.visit"}
            test = Case(visits, experiment=PROMPT, changes=mixed)
            cases[f"a test from {kind} to {other}"] = test
    return {name: replace(it, zone=zone) for name, it in cases.items()}


@dataclass(frozen=True)
class Database:
    """A source, read as a review reads it: from tables.yaml and a metric's keys to a receipt."""

    url: str
    folder: Path
    timeout: timedelta = timedelta(minutes=1)

    @property
    def fetcher(self):
        return Fetcher({"warehouse": self.url}, self.timeout)

    @property
    def dialect(self):
        return self.fetcher.dialect_of("warehouse")

    def loader(self, tables):
        return _loader(self.url, self.folder, json.dumps(tables))

    def metric(self, case):
        keys = {
            "name": "figure",
            "measure": case.measure,
            "explain_by": [case.by] if case.by else [],
        }
        if case.launched_in:
            keys |= {"segment_by": case.launched_in[0], "launched_in": list(case.launched_in[1])}
        experiment = case.experiment and Experiment.model_validate(case.experiment)
        return self.loader(case.tables).metric_of(keys, experiment)

    def fetch(self, metric, zone):
        receipt = self.fetcher.fetch(Query(_plan(zone), metric, Span(START, END)))
        assert (receipt.failure, receipt.bad_rows) == (None, ()), f"{receipt.failure}\n{metric.sql}"
        assert receipt.returned == len(receipt.rows), "It returned days outside the range"
        return receipt

    def figures(self, case):
        metric = self.metric(case)
        sql = metric.compiled.breakdowns[case.by] if case.by else metric.sql
        receipt = self.fetch(metric.model_copy(update={"sql": sql, "freshness": None}), case.zone)
        found = {}
        for row in (dict(zip(receipt.columns, each, strict=True)) for each in receipt.rows):
            day, *labels = (row.pop(it) for it in ("day", "segment", "variant") if it in row)
            found[date.fromisoformat(day), *labels] = row
        return cells_of(found)

    def agrees_on(self, case):
        found, expected = self.figures(case), case.expected
        assert any(it for key, it in expected.items() if key[-1] in ("value", "numerator"))
        differences = {
            key: f"{found.get(key)}, not {expected.get(key)}"
            for key in sorted(found.keys() | expected.keys())
            if not math.isclose(found.get(key, math.nan), expected.get(key, math.nan), abs_tol=1e-9)
        }
        assert not differences, f"{len(differences)} differ: {list(differences.items())[:5]}"


@cache
def _plan(zone):
    return a_plan(timezone=zone, params=PARAMS)


@cache
def _loader(url, folder, tables):
    path = folder / f"tables-{abs(hash(tables))}.yaml"
    path.write_text(tables)
    return ReviewLoader(Settings(sources={"warehouse": url}, tables=path, library=folder))
