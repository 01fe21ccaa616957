"""Ranked search with stemming, by the ledger database's own full-text engine."""

import re

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.ledger.listing import by_ids
from impact_review.review.reports.status_text import Summary
from impact_review.review.text.wording import shortened

# Ranking costs time for every match, so a word that is everywhere is ranked among the newest.
MOST_RANKED = 500
_MOST_WORDS = 20
# PostgreSQL leaves such words out by itself, and SQLite does not.
_COMMON_WORDS = re.compile(
    "a|about|an|and|are|as|at|be|by|did|do|for|from|how|in|is|it|not|of|on|or|that|the|to|was|we|"
    "what|why|with"
)

_SQLITE = sa.text("""
    SELECT review FROM (
        SELECT review, number, bm25(impact_review_search, 3.0, 1.0) AS score
        FROM impact_review_search CROSS JOIN impact_review_documents
            ON number = impact_review_search.rowid
        WHERE impact_review_search MATCH :words AND (:rehearsals OR NOT rehearsal)
        ORDER BY impact_review_search.rowid DESC LIMIT :ranked
    ) ORDER BY score, number DESC LIMIT :most
""")
_POSTGRESQL = sa.text("""
    SELECT review FROM (
        SELECT review, number, words FROM impact_review_documents
        WHERE words @@ to_tsquery('english', :words) AND (:rehearsals OR NOT rehearsal)
        ORDER BY number DESC LIMIT :ranked
    ) AS newest
    ORDER BY ts_rank(words, to_tsquery('english', :words), 1) DESC, number DESC LIMIT :most
""")


def recall(
    database: Database, text: str, *, most: int = 10, rehearsals: bool = False
) -> list[Summary]:
    return with_excerpts(database, ranked_ids(database, text, most, rehearsals), text)


def ranked_ids(database: Database, text: str, most: int, rehearsals: bool) -> list[str]:
    """Those with every word come first, then those with some. No text is read as an operator."""
    words = _words(text)
    if not words or not database.exists():
        return []
    query, quote, joiners = (
        (_SQLITE, '"', (" AND ", " OR "))
        if database.is_sqlite
        else (_POSTGRESQL, "'", (" & ", " | "))
    )
    # For a single word the two are the same search.
    searches = dict.fromkeys(
        joiner.join(f"{quote}{word}{quote}" for word in words) for joiner in joiners
    )
    limits = {"rehearsals": rehearsals, "ranked": MOST_RANKED, "most": min(most, MOST_RANKED)}
    found: dict[str, None] = {}
    with database.reading() as connection:
        for search in searches:
            if len(found) < most:
                found |= dict.fromkeys(connection.scalars(query, {"words": search, **limits}))
    return list(found)[:most]


def with_excerpts(database: Database, ids: list[str], text: str) -> list[Summary]:
    if not ids:
        return []
    words, documents = _words(text), tables.documents.c
    with database.reading() as connection:
        rows = connection.execute(
            sa.select(documents.review, documents.body).where(documents.review.in_(ids))
        )
        excerpts = {row.review: _excerpt(row.body, words) for row in rows}
    return [each | {"excerpt": excerpts[each["id"]]} for each in by_ids(database, ids)]


def _words(text: str) -> list[str]:
    typed = dict.fromkeys(re.findall(r"[^\W_]{1,100}", text.lower()))
    return [word for word in typed if not _COMMON_WORDS.fullmatch(word)][:_MOST_WORDS]


def _excerpt(body: str, words: list[str]) -> str:
    """The line with most of the words in it, going by how they begin."""
    best = max(body.splitlines(), key=lambda line: sum(word[:5] in line.lower() for word in words))
    return shortened(best, 300)
