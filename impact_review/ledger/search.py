"""Ranked search with stemming, by the ledger database's own full-text engine."""

import re

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.ledger.listing import by_ids
from impact_review.review.summary import Summary
from impact_review.text.english import shortened
from impact_review.text.parsing import tidy

# Ranking costs time for every match, so a word that is everywhere is ranked among the newest.
MOST_RANKED = 500
_MOST_WORDS = 20
_LONGEST_EXCERPT = 300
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
    """Reviews tagged `text`, then those with every word, then those with any word's beginning.

    An address finds only the reviews that its person may decide, if there are any.
    Only if there are none is every review read for parts of words. No text is read as an operator.
    """
    if not (words := _words(text)) or not database.exists():
        return []
    if database.is_sqlite:
        query, whole, start, both, either = _SQLITE, '"{}"', '"{}"*', " AND ", " OR "
    else:
        query, whole, start, both, either = _POSTGRESQL, "'{}'", "'{}':*", " & ", " | "
    telling = [word for word in words if not _COMMON_WORDS.fullmatch(word)]
    starts = ((start if len(word) > 2 else whole).format(word) for word in telling)
    searches = filter(None, (both.join(map(whole.format, telling)), either.join(starts)))
    most, documents, links = min(most, MOST_RANKED), tables.documents.c, tables.links.c
    limits = {"rehearsals": rehearsals, "ranked": MOST_RANKED, "most": most}
    newest = sa.select(documents.review).order_by(documents.number.desc()).limit(most)
    newest = newest if rehearsals else newest.where(~documents.rehearsal)
    tagged = sa.select(links.review).where(links.shares == f"tag:{_as_a_tag(text)}")
    theirs = sa.select(tables.deciders.c.review).filter_by(person=_as_a_tag(text))
    of_the_person = newest.where(documents.review.in_(theirs))
    with database.reading() as connection:
        if "@" in text and (ids := list(connection.scalars(of_the_person))):
            return ids
        found = dict.fromkeys(connection.scalars(newest.where(documents.review.in_(tagged))))
        for search in searches:
            if len(found) < most:
                found |= dict.fromkeys(connection.scalars(query, {"words": search, **limits}))
        if not found:
            parts = ((documents.title + " " + documents.body).icontains(word) for word in words)
            return list(connection.scalars(newest.where(*parts)))
    return list(found)[:most]


def with_excerpts(database: Database, ids: list[str], text: str) -> list[Summary]:
    if not ids:
        return []
    pattern, tag, documents = matching(text), _as_a_tag(text), tables.documents.c
    query = sa.select(documents.review, documents.body).where(documents.review.in_(ids))
    excerpts = {row.review: _excerpt(row.body, pattern) for row in database.rows(query)}
    return [
        each | {"excerpt": f"Tagged {tag}" if tag in each["tags"] else excerpts[each["id"]]}
        for each in by_ids(database, ids)
    ]


def matching(text: str) -> re.Pattern[str]:
    """The words to highlight. They match by their beginnings, because the search stems them."""
    words = _words(text)
    stems = (rf"{word[:5]}\w*" if len(word) > 2 else rf"\b{word}\b" for word in words)
    return re.compile(f"({'|'.join(stems) or '(?!)'})", re.IGNORECASE)


def _words(text: str) -> list[str]:
    """Without the common ones, unless there are no others."""
    typed = list(dict.fromkeys(re.findall(r"[^\W_]{1,100}", text.lower())))
    return ([word for word in typed if not _COMMON_WORDS.fullmatch(word)] or typed)[:_MOST_WORDS]


def _as_a_tag(text: str) -> str:
    return tidy(text[:400]).lower()


def _excerpt(body: str, pattern: re.Pattern[str]) -> str:
    """From the line with most of the words in it."""
    best = max(body.splitlines(), key=lambda line: len({*pattern.findall(line.lower())}))
    match = pattern.search(best)
    if match and match.end() >= _LONGEST_EXCERPT:
        best = "…" + best[max(match.start() - _LONGEST_EXCERPT // 3, 0) :]
    return shortened(best, _LONGEST_EXCERPT)
