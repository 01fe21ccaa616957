"""Every measure in plain Python, from its definition. It shares no code with the compiler.

Measures and tables are plain dicts, as YAML gives them. A result maps a day and its labels to that
row's numbers.
"""

import math
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

from tests.support.raw_events import DAY, END, START, raw_tables

# What each piece of SQL in the cases means. Any other is the name of a column.
MEANINGS = {
    "NOT is_internal": lambda row: row["is_internal"] is False,
    "platform = 'web' OR millis > 50000": lambda row: (
        row["platform"] == "web" or (row["millis"] or 0) > 50000
    ),
    "amount > 10 -- not the small ones": lambda row: (row["amount"] or 0) > 10,
    "COALESCE(user_id, -id)": lambda row: (
        row["user_id"] if row["user_id"] is not None else row["id"] and -row["id"]
    ),
    "millis - 500": lambda row: None if row["millis"] is None else row["millis"] - 500,
    "SELECT * FROM events WHERE millis < 80000;": lambda row: (
        row["millis"] is not None and row["millis"] < 80000
    ),
}
Row = namedtuple("Row", "unit time day segment cells")
_TICKS = {"epoch_s": "seconds", "epoch_ms": "milliseconds", "epoch_us": "microseconds"}


def cell(row, sql):
    return MEANINGS[sql](row) if sql in MEANINGS else row[sql]


def limited(value, measure):
    return min(value, measure.get("cap", math.inf))


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def units_of(rows):
    return {row.unit for row in rows} - {None}


def mean_of(values):
    return {
        "numerator": sum(values),
        "denominator": len(values),
        "sum_squares": sum(each**2 for each in values),
    }


@dataclass
class Figures:
    tables: dict
    zone: str
    params: dict = field(default_factory=dict)
    segment_by: str | None = None
    # For the breakdown of a launch in some segments: their dimension, and their names.
    only_in: tuple | None = None

    def of(self, measure, experiment=None):
        if experiment:
            return self.experiment(measure, experiment)
        if "from" in measure:
            return self.conversion(measure)
        forms = ("adoption", "active", "percentile", "average")
        return getattr(self, next((it for it in forms if it in measure), "total"))(measure)

    def rows(self, written):
        """Those that count, oldest first."""
        if isinstance(written, str):
            name, _, event = written.partition(".")
            written = {"table": name, "event": [event] if event else []}
        table = self.tables[written["table"]]
        events = [self.named(each) for each in written.get("event", [])]
        conditions = [each["where"] for each in (table, written) if "where" in each]
        conditions += [table["from"]] if "from" in table else []
        users = {each["user_id"]: each for each in raw_tables()["users"]}
        found = []
        for row in raw_tables()[written["table"]]:
            unit = cell(row, table["unit"]) if "unit" in table else None
            user = users.get(unit) if unit is not None else None
            if user and not cell(user, self.tables["users"]["where"]):
                continue
            if row[table["time"]] is None or (events and row[table["event"]] not in events):
                continue
            if all(cell(row, each) for each in conditions):
                found.append(Row(unit, *self.when(row, table), self.label(row, table, user), row))
        found.sort(key=lambda row: row.time)
        if "id" not in table:
            return found
        copies = grouped(found, lambda row: row.cells[table["id"]] or object())
        return [first for first, *_ in copies.values()]

    def named(self, name):
        return self.params.get(name[1:], name) if name.startswith(":") else name

    def when(self, row, table):
        value, kind, zone = row[table["time"]], table["time_is"], ZoneInfo(self.zone)
        if kind == "date":
            return value, value
        if kind in _TICKS:
            value = datetime.fromtimestamp(0, UTC) + timedelta(**{_TICKS[kind]: value})
        elif kind != "instant":
            value = value.replace(tzinfo=zone if kind == "local" else UTC)
        return value.astimezone(UTC), value.astimezone(zone).date()

    def label(self, row, table, user):
        def value_of(dimension):
            holder = row if dimension in table.get("dimensions", ()) else user or {}
            value = holder.get(dimension)
            return "(none)" if value is None else str(value)

        if not self.segment_by:
            return ()
        if self.only_in:
            dimension, names = self.only_in
            if value_of(dimension).lower() not in map(str.lower, names):
                return (f"(elsewhere) {value_of(self.segment_by)}",)
        return (value_of(self.segment_by),)

    def by_day(self, written):
        in_range = (row for row in self.rows(written) if START <= row.day < END)
        return grouped(in_range, lambda row: (row.day, *row.segment))

    def values(self, measure, key):
        found = {}
        for day, rows in self.by_day(measure["of"]).items():
            values = [cell(row.cells, measure[key]) for row in rows]
            if kept := [limited(each, measure) for each in values if each is not None]:
                found[day] = kept
        return found

    def total(self, measure):
        if "sum" in measure:
            totals = {day: sum(values) for day, values in self.values(measure, "sum").items()}
        else:
            totals = {
                day: sum(
                    n if unit is None else limited(n, measure)
                    for unit, n in Counter(row.unit for row in rows).items()
                )
                for day, rows in self.by_day(measure["count"]).items()
            }
        if "per" not in measure:
            return {day: {"value": total} for day, total in totals.items()}
        return {
            day: {"numerator": totals.get(day, 0) * measure.get("times", 1), "denominator": units}
            for day, rows in self.by_day(measure["per"]).items()
            if (units := len(units_of(rows)))
        }

    def average(self, measure):
        return {day: mean_of(values) for day, values in self.values(measure, "average").items()}

    def percentile(self, measure):
        share = Fraction(str(measure["percentile"])) / 100
        return {
            day: {"value": sorted(values)[math.ceil(share * len(values)) - 1]}
            for day, values in self.values(measure, "value").items()
        }

    def active(self, measure):
        units = defaultdict(set)
        for row in self.rows(measure["active"]):
            for day in (row.day + later * DAY for later in range(measure.get("days", 1))):
                if START <= day < END and row.unit is not None:
                    units[day, *row.segment].add(row.unit)
        return {day: {"value": len(each)} for day, each in units.items()}

    def adoption(self, measure):
        """The share is worked out afresh for each day. A row is what its day added."""
        among, used = self.rows(measure["among"]), self.rows(measure["adoption"])
        found = {}
        for segment, rows in grouped(among, lambda row: row.segment).items():
            before = Counter()
            for day in map(date.fromordinal, range(START.toordinal(), END.toordinal())):
                seen = units_of(row for row in rows if START <= row.day <= day)
                uses = {(row.unit, row.day) for row in used if START <= row.day <= day}
                days_of_use = Counter(unit for unit, _ in uses)
                adopters = [unit for unit in seen if days_of_use[unit] >= measure.get("days", 1)]
                so_far = Counter(numerator=len(adopters), denominator=len(seen))
                if so_far != before:
                    found[day, *segment] = {key: so_far[key] - before[key] for key in so_far}
                before = so_far
        return found

    def conversion(self, measure):
        by_unit = grouped(self.rows(measure["from"]), lambda row: row.unit)
        firsts = [rows[0] for unit, rows in by_unit.items() if unit is not None]
        entrants = (row for row in firsts if START <= row.day < END)
        cohorts = grouped(entrants, lambda row: (row.day, *row.segment))
        return self.follow(cohorts, measure, measure["within"])

    def exposures(self, flag):
        rows = (row for row in self.rows("exposures") if row.cells["flag"] == self.named(flag))
        return [row for row in rows if None not in (row.unit, row.cells["variant"])]

    def experiment(self, measure, experiment):
        so_far = (row for row in self.exposures(experiment["flag"]) if row.day < END)
        cohorts = defaultdict(list)
        for rows in grouped(so_far, lambda row: row.unit).values():
            first, variants = rows[0], {row.cells["variant"] for row in rows}
            if first.day < START:
                cohorts[START, *first.segment, "(before launch)"].append(first)
            else:
                arm = "(several)" if len(variants) > 1 else variants.pop()
                cohorts[first.day, *first.segment, arm].append(first)
        return self.follow(cohorts, measure, measure.get("within", experiment.get("within", 7)))

    def follow(self, cohorts, measure, within):
        """What each cohort's units did in the window after their entry."""
        written = next(
            measure[it] for it in ("to", "of", "count", "active", "adoption") if it in measure
        )
        steps = [self.rows(each) for each in (written if isinstance(written, list) else [written])]
        everything = [row for rows in (*steps, *cohorts.values()) for row in rows]
        by_day = any(not isinstance(row.time, datetime) for row in everything)
        steps = [grouped(rows, lambda row: row.unit) for rows in steps]

        def time(row):
            return row.day if by_day else row.time

        def in_window(entrant, step):
            opens, closes = (time(entrant) + n * DAY for n in (measure.get("after", 0), within))
            return [row for row in step[entrant.unit] if opens <= time(row) < closes]

        def total(entrant):
            rows = in_window(entrant, steps[0])
            each = [cell(row.cells, measure["sum"]) if "sum" in measure else 1 for row in rows]
            return limited(sum(filter(None, each)), measure) * measure.get("times", 1)

        def steps_reached(entrant):
            if "adoption" in measure:
                days_of_use = {row.day for row in in_window(entrant, steps[0])}
                return int(len(days_of_use) >= measure.get("days", 1))
            last = time(entrant)
            for reached, step in enumerate(steps):
                later = [time(row) for row in in_window(entrant, step) if time(row) >= last]
                if not later:
                    return reached
                last = min(later)
            return len(steps)

        def shares(entrants):
            reached = list(map(steps_reached, entrants))
            names = [*(f"step_{n}" for n in range(1, len(steps))), "numerator"]
            counts = {name: sum(it >= n for it in reached) for n, name in enumerate(names, 1)}
            return counts | {"denominator": len(entrants)}

        if "sum" in measure or "count" in measure:
            return {key: mean_of(list(map(total, rows))) for key, rows in cohorts.items()}
        return {key: shares(rows) for key, rows in cohorts.items()}
