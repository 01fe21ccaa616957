"""Which forms a person is offered. Nothing is offered that the rules would refuse."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from impact_review.review import events
from impact_review.review.requests.forms import Form
from impact_review.review.rules.commands import (
    RULES,
    has_a_launch_to_undo,
    launch_is_final,
    too_early_to,
)
from impact_review.review.rules.forms import FORMS, form_on
from impact_review.review.state import Review
from impact_review.review.summary import Summary

# "Decide" stands for the three choices, once all of them are open.
_WHOLE_MENU = (
    *("decide", "next", "take_back", "launch", "enter", "early_read", "note", "extend", "snooze"),
    *("amend", "reread", "reassign", "handover", "reconsider", "rollback", "undo_launch"),
    *("cancel", "supersede"),
)
_UNDER_THE_PIN = ("launch", "enter")
_UNDER_AN_EARLIER_BRIEF = ("early_read", "note", "reconsider", "enter")
_UNDER_THE_LAST_BRIEF = ("keep", "iterate", "reconsider", "snooze", "extend", "reassign", "enter")
# The forms that a notice's advice speaks of.
_UNDER_A_NOTICE: dict[type[events.Event], tuple[str, ...]] = {
    events.Nudged: ("launch", "cancel"),
    events.Amended: ("reread",),
    events.Decided: ("next",),
    events.Deactivated: ("handover",),
    events.Undelivered: ("handover",),
    events.Broke: ("amend",),
}


@dataclass(frozen=True)
class Menu:
    review: Review
    now: datetime
    # The person's address, and their member id in Slack.
    names: Sequence[str]
    admins: Collection[str] = ()
    follow_ups: Sequence[Summary] = ()

    def why_not(self, action: str) -> str | None:
        review = self.review
        if (rule := RULES.get(FORMS[action].signal)) is None:
            return self._nothing_to_do(action)
        if not self.is_open_to_them(action):
            return rule.not_for(self.names[0], review)
        return rule.objection(review) or self._nothing_to_do(action)

    def is_open_to_them(self, action: str) -> bool:
        rule = RULES.get(FORMS[action].signal)
        return not rule or any(rule.is_open_to(it, self.review, self.admins) for it in self.names)

    def among(self, actions: Iterable[str]) -> dict[str, Form]:
        return {it: form_on(self.review, it) for it in actions if not self.why_not(it)}

    @cached_property
    def forms(self) -> dict[str, Form]:
        forms = self.among(_WHOLE_MENU)
        if "decide" in forms:
            del forms["reconsider"]
        if any(not each["cancelled"] for each in self.follow_ups):
            forms.pop("next", None)
        return forms

    @property
    def wanted(self) -> str | None:
        """The one that the review is waiting for, if this person can do it."""
        review, decision = self.review, self.review.decision
        results = review.current_brief.brief.metrics if review.current_brief else ()
        reads = review.all(events.EarlyRead)
        is_wanted = {
            "decide": not review.unread,
            "next": decision and decision.decision == "iterate" and not review.superseded,
            "take_back": not set(self.names) & set(review.deciders),
            "launch": review.launch is None and not review.looks_for_its_launch,
            "enter": any(each.manual and each.observed.value is None for each in results),
            "early_read": not (reads or review.decision_asked),
        }
        return next((action for action in self.forms if is_wanted.get(action)), None)

    @property
    def withheld(self) -> list[str]:
        """Why a person who may decide lacks one of the usual ways to put the decision off."""
        if "decide" not in self.forms:
            return []
        reasons = {action: self.why_not(action) for action in ("extend", "snooze")}
        return [f"{FORMS[action].label}: {why}" for action, why in reasons.items() if why]

    def _nothing_to_do(self, action: str) -> str | None:
        """Although its rule has no objection, no answer to this form would be accepted."""
        review = self.review
        match action:
            case "launch":
                return launch_is_final(review)
            case "rollback" if not review.has_launched(self.now):
                return f"{review.id} has not launched. Cancel it instead."
            case "undo_launch" if not has_a_launch_to_undo(review, self.now):
                return f"{review.id} has not launched, so there is nothing to undo."
            case "enter" if not review.plan.manual:
                return f"{review.id} has no figure that a person enters."
            case "early_read" if not review.current_brief:
                return f"{review.id} has no brief yet. Add a note instead."
            case "decide" | "keep" | "iterate":
                return too_early_to(action, review)
            case "take_back" if review.former_owner not in self.names:
                return "Only the last owner can take a review back, until the new one has acted."
            case "next" if review.debrief or not review.ending:
                return "Only a launch whose review is closed has a next attempt."
        return None


def under_a_message(review: Review, shown: events.Event) -> dict[str, Form]:
    """Anyone may be reading, so these are the owner's. Each click is checked when it comes."""
    menu = Menu(review, review.events[-1].at, [review.owner])
    if isinstance(shown, events.Pinned):
        return menu.among(_UNDER_THE_PIN) if review.awaits_its_launch else {}
    if isinstance(shown, events.Decided) and menu.wanted != "next":
        return {}
    if not isinstance(shown, events.Briefed):
        return menu.among(_UNDER_A_NOTICE.get(type(shown), ()))
    asks = shown.brief.decision_needed
    forms = menu.among(_UNDER_THE_LAST_BRIEF if asks else _UNDER_AN_EARLIER_BRIEF)
    if review.is_replaced(shown.sequence):
        return {action: form for action, form in forms.items() if not form.about_a_brief}
    return forms
