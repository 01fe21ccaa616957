"""The forms that act on a review."""

from dataclasses import replace

from impact_review.review.brief import occasion_label
from impact_review.review.calendar import Occasion, days
from impact_review.review.requests.forms import Form, FormField
from impact_review.review.state import Review
from impact_review.text.english import at_time, long_date

_WHY = FormField("reason", "Why?")
_DECISION = (
    _WHY,
    FormField("consulted", "Who was consulted?", "line", optional=True),
    FormField("surprise", "What surprised you?", optional=True),
    FormField("next", "What comes next?", optional=True),
)
_CHOICES = {
    "keep": "Keep: it stays as it is",
    "iterate": "Iterate: it stays, and gets more work",
    "reconsider": "Reconsider: it is pulled back or thought through again",
}
_CLOSES = "A decision closes the review. It can be superseded later, but not changed."
_WHEN = FormField(
    "at", "When?", "line", True, "Leave it empty for now, or give a date such as 2027-03-05."
)
_FIGURE = (
    FormField("metric", "Which metric?", "choice"),
    FormField("value", "What is the figure?", "line"),
    FormField("before", "Which checkpoint is it for?", "choice"),
)
_SUPERSEDED_AS = {
    "false": "It was right then, and a later choice has replaced it",
    "true": "It was a mistake",
}


def _deciding(choice: str) -> Form:
    fixed = {"decision": choice}
    return Form(choice.capitalize(), "decide", _DECISION, fixed, about_a_brief=True, intro=_CLOSES)


# By action id. Messages already in Slack carry these ids, so none may be renamed.
FORMS = {
    "launch": Form("Mark the launch", "launch", (_WHEN,)),
    "undo_launch": Form("Undo the launch", "undo-launch", (_WHY,), submit="Continue"),
    "enter": Form("Enter a figure", "enter", _FIGURE),
    "early_read": Form(
        "Record early read",
        "early-read",
        (FormField("text", "What do you make of it?"),),
        about_a_brief=True,
    ),
    "note": Form(
        "Add note",
        "note",
        (FormField("text", "What should a later reader know?"),),
        about_a_brief=True,
    ),
    "decide": Form(
        "Decide",
        "decide",
        (FormField("decision", "What do you decide?", "choice", options=_CHOICES), *_DECISION),
        about_a_brief=True,
        intro=_CLOSES,
    ),
    **{choice: _deciding(choice) for choice in _CHOICES},
    "snooze": Form(
        "Snooze",
        "snooze",
        (FormField("days", "For how many days? (1 to 7)", "line"), _WHY),
        about_a_brief=True,
    ),
    "extend": Form(
        "Read again later",
        "extend",
        (FormField("day", "On which day since launch? (such as 60)", "line"), _WHY),
        about_a_brief=True,
    ),
    "reread": Form(
        "Read again now",
        "reread",
        (FormField("day", "Which brief?", "choice"), _WHY),
        intro="The same days are read again, under the plan as it stands. The old brief is kept.",
    ),
    "reassign": Form(
        "Hand over", "reassign", (FormField("to", "To whom?", "person"), _WHY), about_a_brief=True
    ),
    "take_back": Form("Take it back", "reassign", (_WHY,)),
    "handover": Form(
        "Replace a person",
        "handover",
        (
            FormField("old", "Who is replaced?", "choice"),
            FormField("to", "By whom?", "person"),
            _WHY,
        ),
    ),
    "rollback": Form("Record a rollback", "rollback", (_WHEN, _WHY), submit="Continue"),
    "cancel": Form("Cancel the review", "cancel", (_WHY,), submit="Continue"),
    "supersede": Form(
        "Supersede the decision",
        "supersede",
        (FormField("mistaken", "What happened?", "choice", options=_SUPERSEDED_AS), _WHY),
        submit="Continue",
    ),
    # The questions of these two come from the plan and the team's library.
    "amend": Form("Amend the plan", "amend", ()),
    "next": Form("Start the next attempt", "start", ()),
}


def form_on(review: Review, action: str) -> Form:
    """With the choices that this review has."""
    form = FORMS[action]
    match action:
        case "launch" if review.launch and not review.awaits_its_launch:
            stands = f"The launch stands at {at_time(review.launch, review.plan.zone)}."
            when = FormField(
                "at", "When did it launch?", "line", hint="Such as 2027-03-05, or now."
            )
            return Form("Correct the launch", "launch", (when, _WHY), intro=stands)
        case "enter":
            form = form.offering("metric", {it.name: it.label for it in review.plan.manual})
            return form.offering("before", {"true": "Before the launch"} | _days(review.occasions))
        case "reread":
            read = _days([each for each in review.occasions if review.briefs_on(each)])
            latest = {"day": list(read)[-1]} if read else {}
            return replace(form.offering("day", read), initial=latest)
        case "take_back":
            idle = f"{review.owner} has done nothing since it was handed to them."
            return replace(form, fixed={"to": review.former_owner or ""}, intro=idle)
        case "handover":
            return form.offering("old", {each: each for each in review.deciders})
    return form


def _days(occasions: list[Occasion]) -> dict[str, str]:
    return {
        str(it.day): f"{occasion_label(it.kind, it.day)} (to {long_date(it.live.end - days(1))})"
        for it in occasions
    }
