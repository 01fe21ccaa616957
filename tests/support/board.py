"""Reviews with real briefs in a ledger, and the board served on a free loopback port."""

import re
import threading
from contextlib import contextmanager
from datetime import timedelta
from html import unescape

import httpx
import sqlalchemy as sa

from impact_review.frontends.board.app import build_app, listen, server_for
from impact_review.ledger import caches, tables
from impact_review.review import events
from impact_review.review.receipts import Receipt
from tests.support.history import briefed, briefing, pinned, played
from tests.support.plans import OWNER, a_plan, day


def rows(invited=220):
    """Invites go from 200 in 1,000 to `invited`, against an expected 250."""
    days = range(-181, 31)
    invites = [(str(day(n)), 200 if n < 1 else invited, 1000) for n in days]
    tickets = [(str(day(n)), 20 + n % 3) for n in days]
    return {
        "invites": (("day", "numerator", "denominator"), invites),
        "tickets": (("day", "value"), tickets),
    }


def asked(invited=220, **changes):
    return briefed(pinned(a_plan(**changes)), rows(invited))


def decided(review, decision="keep", after_days=1, reason="It worked.", **more):
    event = events.Decided(by=OWNER, decision=decision, reason=reason, **more)
    return played(review, event, at=review.briefs[-1].at + timedelta(days=after_days))


def pulled(**changes):
    """Reconsidered the day after its day 7 brief."""
    review = pinned(a_plan(**changes))
    week = review.unread[0]
    return decided(played(review, briefing(review, week, rows(150)), at=week.due), "reconsider")


def words(response):
    """A page as it is read."""
    return " ".join(unescape(re.sub("<[^>]*>", " ", response.text)).split())


def write(connection, review, data=None):
    """Past `Ledger.apply`, which would date every event today. The digests are left blank."""
    stored = [
        {
            "review": review.id,
            "sequence": event.sequence,
            "request_id": event.request_id,
            "type": event.type,
            "body": event.model_dump_json(),
            "digest": "",
            "receipts": _receipts(review, event, data) if data else None,
        }
        for event in review.events
    ]
    connection.execute(sa.insert(tables.events), stored)
    caches.refresh(connection, review, "", wholly=True)


def _receipts(review, event, data):
    if not isinstance(event, events.Briefed):
        return None
    end, found = str(event.occasion.live.end), []
    for metric in review.plan.metrics:
        columns, cells = data[metric.name]
        read = {"columns": columns, "rows": [row for row in cells if row[0] < end], "bound": {}}
        found.append(
            Receipt(metric=metric.name, source="warehouse", sql=metric.sql, ran_at=event.at, **read)
        )
    return f"[{','.join(each.model_dump_json() for each in found)}]"


def store(ledger, *reviews):
    """Every chart is of the default rows, whatever its brief says."""
    with ledger.database.writing("reviews") as connection:
        for review in reviews:
            write(connection, review, rows())


@contextmanager
def served(settings, **options):
    server = server_for(build_app(settings, **options))
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=30, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
