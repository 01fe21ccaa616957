"""A product's raw tables in SQLite, with planted effects, and a library of measures on them.

Days count from the launch, which is day 0. The shares are exact, so no test depends on luck.
"""

from datetime import UTC, datetime, timedelta
from itertools import product

from tests.support.plans import run_sql, write_table

# Users' text: a comma, a dot, quotes and markup.
ODD_EVENT = """Export, v2.1 "it's" <b>&amp;</b>"""
TABLES = """\
users: {unit: id, time: at, dimensions: [platform, country], describes_units: true}
events: {unit: user_id, time: at, event: name}
exposures: {unit: user_id, time: at, flag: flag, variant: variant}
requests: {time: at}
"""
LIBRARY = {
    "activation": "title: Activation\nmeasure: {from: users, to: events.created, within: 7}",
    "active": "title: Active users\nmeasure: {active: events}",
    "funnel": "title: Funnel\n"
    "measure: {from: users, to: [events.opened, events.created], within: 7}",
    "invites": "title: Invites\nmeasure: {count: events.invited}",
    "latency": "title: Latency\nmeasure: {average: ms, of: requests}\n"
    "guardrail: {rises_at_most: 10%}",
}
PLATFORMS, COUNTRIES = ("android", "ios", "web"), ("Korea, South", "Peru")
# Of every ten users, after the launch. Before it, four activate and two invite.
ACTIVATE = {"android": 7, "ios": 4, "web": 4}
INVITE = {"A": 2, "B": 2, "C": 6}


def from_today(days):
    return datetime.now(UTC).date() + timedelta(days)


def write_product(folder, launch, library=LIBRARY):
    """From the launch, three users in ten export, and requests take 150 ms in place of 100."""
    users, events, exposures, requests = [], [], [], []
    for day in range(-70, 32):
        at, live = f"{launch + timedelta(day)} 12:00:00", day >= 0
        requests += [(at, (150 if live else 100) + day % 3)] * 5
        for (place, platform), tenth in product(enumerate(PLATFORMS), range(10)):
            user, variant = len(users), "ABC"[(place + day) % 3]
            users.append((user, at, platform, COUNTRIES[(tenth + day) % 2]))
            done = {
                "opened": True,
                "created": tenth < (ACTIVATE[platform] if live else 4),
                "invited": tenth < (INVITE[variant] if live else 2),
                ODD_EVENT: tenth == 0,
                "exported": live and tenth < 3,
            }
            events += [(user, at, name) for name, did in done.items() if did]
            if live:
                exposures.append((user, at, "prompt", variant))
    path = folder / "product.db"
    write_table(path, "users", ["id", "at", "platform", "country"], users)
    write_table(path, "events", ["user_id", "at", "name"], events)
    run_sql(path, "CREATE INDEX by_user ON events (user_id)")
    write_table(path, "exposures", ["user_id", "at", "flag", "variant"], exposures)
    write_table(path, "requests", ["at", "ms"], requests)
    (folder / "tables.yaml").write_text(TABLES)
    (folder / "measures").mkdir()
    for name, text in library.items():
        (folder / f"measures/{name}.yaml").write_text(f"{text}\n")
    files = {"library": folder / "measures", "tables": folder / "tables.yaml"}
    return files | {"sources": {"warehouse": f"sqlite:///{path}"}}
