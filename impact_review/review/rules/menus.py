"""Which forms a person is offered. Nothing is offered that the rules would refuse."""

from collections.abc import Collection

from impact_review.review import events
from impact_review.review.requests.forms import Form
from impact_review.review.rules.commands import FORMS, MENUS, RULES
from impact_review.review.state import Review


def on_its_page(review: Review, person: str, admins: Collection[str]) -> dict[str, Form]:
    if review.decision_asked:
        return _menu("page, asking", review, person, admins)
    return _menu("page, measuring" if review.launch else "page, unlaunched", review, person, admins)


def under_a_message(review: Review, shown: events.Briefed | events.Pinned) -> dict[str, Form]:
    """Anyone may be reading, so these are the owner's. Each click is checked when it comes."""
    if isinstance(shown, events.Pinned):
        return _menu("pin", review, review.owner) if review.awaits_its_launch else {}
    name = "last brief" if shown.brief.decision_needed else "earlier brief"
    forms = _menu(name, review, review.owner)
    if review.is_replaced(shown.sequence):
        return {action: form for action, form in forms.items() if not form.about_a_brief}
    return forms


def _menu(name: str, review: Review, person: str, admins: Collection[str] = ()) -> dict[str, Form]:
    return {
        action: form
        for action in MENUS[name]
        if (form := FORMS[action]).useful(review)
        and RULES[form.signal].available(review, person, admins)
    }
