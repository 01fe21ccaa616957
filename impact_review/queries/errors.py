"""The ways a query can go wrong, told apart by what the caller should do next."""

from impact_review.errors import ImpactReviewError


class QueryError(ImpactReviewError):
    """A query gave no usable result."""


class QueryRefused(QueryError):
    """The SQL or its columns break the query contract, and will until someone edits it."""


class QueryFailed(QueryError):
    """The database reported an error, or a limit was reached. The message is one short line."""


class SourceUnreachable(QueryError):
    """The source could not be reached or went away, so trying again later may work."""


class QueryCancelled(QueryError):
    """The caller asked for the query to stop."""
