"""The errors that users are meant to read."""


class ImpactReviewError(Exception):
    """Its message names the thing, the cause and the next step, and holds no secret."""


class LedgerError(ImpactReviewError):
    """The ledger cannot be used at the moment."""
