"""Parameters as `$1`, `$2` and so on, which is how PostgreSQL and DuckDB take them."""

from collections.abc import Callable
from datetime import datetime

from impact_review.queries.session import QueryRequest
from impact_review.queries.tokens import Parameter


def number_parameters(
    request: QueryRequest, marker: str = "${}", quote: Callable[[str], str] | None = None
) -> tuple[str, list[object]]:
    """One number a name, so that GROUP BY can repeat an expression. `quote` writes text inline."""
    numbers: dict[str, int] = {}

    def render(parameter: Parameter) -> str:
        value = request.values[parameter.name]
        if isinstance(value, datetime):
            return _instant_literal(value, parameter)
        if quote and isinstance(value, str):
            return quote(value)
        return marker.format(numbers.setdefault(parameter.name, len(numbers) + 1))

    text = request.sql.substitute(render)
    return text, [request.values[name] for name in numbers]


def _instant_literal(instant: datetime, parameter: Parameter) -> str:
    """An untyped literal, which is right against both timestamptz and a timestamp kept in UTC.

    A bound timestamptz would make the server read the second as the review's local time.
    """
    literal = f"'{instant.isoformat(sep=' ')}'"
    # Left untyped before `- interval '1 day'`, it would be taken for an interval.
    return f"{literal}::timestamptz" if parameter.starts_arithmetic else literal
