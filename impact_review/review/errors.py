"""The one error that users are meant to read."""


class ImpactReviewError(Exception):
    """Its message names the thing, the cause and the next step, and holds no secret."""
