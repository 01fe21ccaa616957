"""An address that a person types into a form."""

from collections.abc import Iterable

from impact_review.review.requests.forms import MistakesError


def require_whole_addresses(question: str, people: Iterable[str], known: Iterable[str]) -> None:
    """A domain with no dot is a slip, unless the team's own addresses are like that."""
    usual = {each.partition("@")[2] for each in known}
    for person in people:
        domain = person.partition("@")[2]
        if domain and domain not in usual and not all(domain.partition(".")[::2]):
            fix = "Write all of it, as in name@example.com."
            raise MistakesError({question: f'"{person}" is not a whole address. {fix}'})
