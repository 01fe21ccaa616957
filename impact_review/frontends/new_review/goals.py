"""What the answers say should happen: a metric moves, people use it, or it does no harm."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from impact_review.frontends.new_review.names import events_in
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.questions import DIRECTIONS, HARM, NO_METRIC, USE
from impact_review.review.metric import parameter_named_by
from impact_review.review.requests.forms import Answers, MistakesError, chosen_in
from impact_review.text.english import listed, shortened

Keys = dict[str, Any]
# A question, and what to say there.
Mistake = tuple[str, str]


def use_of(event: str) -> str:
    return f"Use of {shortened(event, 100)}"


@dataclass(frozen=True)
class Goal:
    offer: Offer
    answers: Answers

    @property
    def asks_about_use(self) -> bool:
        return bool(self.offer.event_tables) and self._chosen.lower() == USE

    @property
    def asks_about_harm(self) -> bool:
        return bool(self.offer.guardrails) and self._chosen.lower() == HARM

    def mistakes(self) -> Iterator[Mistake]:
        answers = self.answers
        if "event" in answers and not self.asks_about_use:
            yield "event", f'It is used only with "{NO_METRIC[USE]}". Choose that, or clear this.'
        if self.asks_about_harm:
            # A direction is passed over, as a radio button cannot be cleared.
            if "amount" in answers:
                yield (
                    "amount",
                    "A review of harm has no goal, and uses the team's limits. Clear this.",
                )
            if not set(self._followed) & set(self.offer.guardrails):
                titles = listed(map(self.offer.title_of, self.offer.guardrails), "or")
                yield "others", f"To look for harm, choose a metric that has a limit: {titles}."
            return
        if "amount" not in answers:
            yield "amount", "Write something here."
        if not self.asks_about_use:
            if "direction" not in answers:
                yield "direction", "Choose one."
            return
        if "event" not in answers:
            yield "event", "Name the event that shows that someone used it."
        if answers.get("direction", "to") != "to":
            yield (
                "direction",
                f'Use is judged by the share it reaches. Choose "{DIRECTIONS["to"]}".',
            )

    def metrics(self) -> list[Keys]:
        """The goal comes first."""
        library, metrics = self.offer.loader.library, []
        if self.asks_about_use:
            metrics.append(self._adoption() | {"expect": {"to": self.answers["amount"]}})
        elif not self.asks_about_harm:
            expect = {self.answers["direction"]: self.answers["amount"]}
            metrics.append({"use": self._chosen, "expect": expect})
        for name in self._followed:
            # It is followed, and not made a second goal that nobody asked for.
            has_a_goal = "expect" in library.keys_of(name)
            metrics.append({"use": name, "expect": None} if has_a_goal else {"use": name})
        return metrics

    @property
    def _chosen(self) -> str:
        """With an empty library, use is all that there is to ask about."""
        return self.answers.get("goal", USE).strip()

    @property
    def _followed(self) -> list[str]:
        names = chosen_in(self.answers.get("others", ""), self.offer.metrics)
        if self.asks_about_harm:
            # To ask about harm is to choose the team's own guardrails.
            names += self.offer.settings.default_guardrails
        return [each for each in dict.fromkeys(names) if each not in ("", self._chosen)]

    def _adoption(self) -> Keys:
        event, table = self.answers["event"], self._table
        if event != event.strip() and event not in self._events_by_table[table]:
            event = event.strip()
        words = re.findall(r"\w+", event.lower())
        keys: Keys = {"name": "_".join(["use_of", *words])[:80]}
        keys["title"] = use_of(event)
        if parameter_named_by(event):
            keys["params"], event = {"event": event}, ":event"
        used = {"table": table, "event": event}
        return keys | {"measure": {"adoption": used, "among": {"table": table}}}

    @property
    def _table(self) -> str:
        tables, event = list(self.offer.event_tables), self.answers["event"]
        if (chosen := self.answers.get("event_table")) in tables:
            return str(chosen)
        if tables[1:]:
            known = self._events_by_table
            tables = [it for it in tables if event in known[it] or event.strip() in known[it]]
        if len(tables) != 1:
            cause = "is in several of these" if tables else "is in none of these yet"
            raise MistakesError({"event_table": f"The event {cause}. Choose one."})
        return tables[0]

    @cached_property
    def _events_by_table(self) -> dict[str, list[str]]:
        offer = self.offer
        return {name: events_in(offer.settings, it) for name, it in offer.event_tables.items()}
