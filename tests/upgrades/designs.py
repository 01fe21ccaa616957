"""A warehouse with some noise in it, and a metric of each design and kind to read from it."""

from datetime import timedelta
from random import Random

from tests.support.plans import write_table

_RATIO = "numerator, denominator"
_COLUMNS = {
    "activation": _RATIO,
    "checkout": f"variant, {_RATIO}",
    "spend": f"variant, {_RATIO}, sum_squares",
    "orders": "variant, value",
    "contacts": "segment, value",
    "seats": "segment, value",
    "crashes": "value",
    "signups": "segment, value",
    "upgrades": f"variant, {_RATIO}",
}
_HELD_OUT = {"variant": "control", "randomized": True, "share": "20%"}
# The table stops loading two days short of a checkpoint on day 14.
_DAYS_OF_CRASHES = 12


def _metric(name, kind, **more):
    sql = f"SELECT day, {_COLUMNS[name]} FROM {name} WHERE day >= :start AND day < :end"
    return {"name": name, "kind": kind, "sql": sql} | more


BEFORE_AFTER = _metric(
    "activation",
    "share",
    expect={"rise": "3pp"},
    freshness="SELECT max(day) FROM activation WHERE day < :end",
)
HOLDOUT_SHARE = _metric("checkout", "share", control=_HELD_OUT, expect={"rise": "2pp"})
HOLDOUT_MEAN = _metric("spend", "mean", control=_HELD_OUT, guardrail={"falls_at_most": "5%"})
COMPARISON = _metric("orders", "count", control={"variant": "south"}, expect={"rise": "10%"})
COUNT_BY_SEGMENT = _metric("contacts", "count", guardrail={"rises_at_most": "10%"})
LEVEL_BY_SEGMENT = _metric("seats", "level", expect={"rise": "2%"})
EVERY_DESIGN = [
    BEFORE_AFTER,
    HOLDOUT_SHARE,
    HOLDOUT_MEAN,
    COMPARISON,
    COUNT_BY_SEGMENT,
    LEVEL_BY_SEGMENT,
]

# Rows that look whole and are not. The release gave each of these a sure verdict.
ZEROS_FROM_A_CALENDAR = _metric("crashes", "count", expect={"fall": "2%"}) | {
    "sql": "SELECT day, coalesce(value, 0) AS value FROM (SELECT day FROM activation) "
    "LEFT JOIN crashes USING (day) WHERE day >= :start AND day < :end"
}
TOTAL_AMONG_SEGMENTS = _metric("signups", "count", expect={"rise": "10%"})
THIRD_VARIANT = _metric("upgrades", "share", control=_HELD_OUT, expect={"rise": "2pp"})


def write_designs(path, launch):
    """The same figures on every call, from 120 days before `launch` to 60 days after."""
    random, tables = Random(1), {name: [] for name in _COLUMNS}
    for offset in range(-120, 60):
        for name, rows in _one_day(random, live=offset >= 0).items():
            if name != "crashes" or offset < _DAYS_OF_CRASHES:
                tables[name] += [(launch + timedelta(days=offset), *row) for row in rows]
    for name, rows in tables.items():
        write_table(path, name, ["day", *_COLUMNS[name].split(", ")], rows)
    return f"sqlite:///{path}"


def _one_day(random, live):
    def about(before, after=None):
        return round((after if live and after else before) * random.uniform(0.97, 1.03))

    def spend(variant, people, each):
        return variant, people * each, people, people * (each**2 + 100)

    web, app = about(100, 130), about(50, 65)
    return {
        "activation": [(about(200, 260), about(1000))],
        "checkout": [("control", about(100), about(1000)), ("new", about(400, 600), about(4000))],
        "spend": [spend("control", about(200), about(50)), spend("new", about(800), about(50, 54))],
        "orders": [("north", about(300, 380)), ("south", about(200, 210))],
        "contacts": [("free", about(60, 90)), ("paid", about(40))],
        "seats": [("free", about(5000)), ("paid", about(2000, 2700))],
        "crashes": [(about(100),)],
        "signups": [("web", web), ("app", app), (None, web + app)],
        "upgrades": [
            ("control", about(100), about(1000)),
            ("new", about(300, 480), about(3000)),
            ("excluded", about(100), about(1000)),
        ],
    }


def _in_germany(name):
    sql = f"SELECT day, segment, value FROM {name} WHERE day >= :start AND day < :end"
    launched = {"launched_in": ["DE"], "expect": {"rise": "10%"}}
    return {"name": name, "kind": "count", "sql": sql} | launched


WITH_DONORS = _in_germany("bookings")
# The other countries do not share its swings, so it falls back to before and after.
WITH_USELESS_DONORS = _in_germany("reviews")
# Unlike COMPARISON's, this control shares its swings, so donors-1 keeps it.
HELPFUL_COMPARISON = {
    "name": "against_austria",
    "kind": "count",
    "sql": "SELECT day, segment AS variant, value FROM bookings "
    "WHERE segment <> 'FR' AND day >= :start AND day < :end",
    "control": {"variant": "AT"},
    "expect": {"rise": "10%"},
}
GRADUAL_ROLLOUT = {
    "name": "paid",
    "kind": "share",
    "sql": f"SELECT day, variant, {_RATIO} FROM paid WHERE day >= :start AND day < :end",
    "control": _HELD_OUT | {"share": "varies"},
    "expect": {"rise": "2pp"},
}
# Donors are weighted only with 91 days.
DAYS_FOR_DONORS = 98


def write_rollouts(path, launch):
    """A launch in one country, and one to more people each day."""
    random, season, bookings, reviews, paid = Random(2), 1, [], [], []
    for offset in range(-120, 60):
        day, season = launch + timedelta(days=offset), season * random.uniform(0.95, 1.05)
        for country, usual in (("DE", 4000), ("AT", 2000), ("FR", 3000)):
            level = usual * (1.2 if country == "DE" and offset >= 0 else 1)
            bookings.append((day, country, round(level * season * random.uniform(0.99, 1.01))))
            swing = season if country == "DE" else random.uniform(0.8, 1.2)
            reviews.append((day, country, round(level * swing)))
        if offset >= 0:
            reached = min(500 + 250 * offset, 4500)
            for variant, people, rate in (("control", 5000 - reached, 0.1), ("new", reached, 0.14)):
                paid.append((day, variant, round(people * rate * random.uniform(0.9, 1.1)), people))
    write_table(path, "bookings", ["day", "segment", "value"], bookings)
    write_table(path, "reviews", ["day", "segment", "value"], reviews)
    write_table(path, "paid", ["day", "variant", "numerator", "denominator"], paid)


def write_tickets(path, launch, bad_from=None):
    """100 a day for the first month, or 400 from day `bad_from`."""
    rows = [
        (launch + timedelta(days=number - 1), 400 if bad_from and number >= bad_from else 100)
        for number in range(-120, 31)
    ]
    write_table(path, "tickets", ["day", "value"], rows)


NPS = {"name": "nps", "kind": "level", "manual": True, "expect": {"from": 31, "to": 40}}
