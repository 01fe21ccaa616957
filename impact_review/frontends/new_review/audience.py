"""Who the answers say gets the launch: everyone, some segments, or some variants of a flag."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from impact_review.frontends.new_review.goals import Keys, Mistake
from impact_review.frontends.new_review.names import segments_in, variants_in
from impact_review.frontends.new_review.offer import Offer
from impact_review.frontends.new_review.questions import EVERYONE, SPLITS
from impact_review.queries.numbers import quoted
from impact_review.review.metric import name_meant_by, parameter_named_by
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Answers, MistakesError
from impact_review.text.english import listed

_MOST_NAMES = 30
# What follows a variant's name. Only the per cent sign ends an entry, as a name may hold a comma.
_A_SHARE = re.compile(r"[\s:=](\d{1,3}(?:[.,]\d{1,6})?) ?%[\s,;]*(?:and )?")


@dataclass(frozen=True)
class Segments:
    offer: Offer
    answers: Answers

    def mistakes(self) -> Iterator[Mistake]:
        answers = self.answers
        if "launched_in" not in answers:
            if answers.get("segment_by", EVERYONE) != EVERYONE:
                yield "launched_in", 'Name them, or choose "Everyone gets it".'
        elif "flag" in answers:
            yield "launched_in", "The flag already says who gets it. Clear this, or the flag."
        elif self._dimension == EVERYONE:
            yield (
                "segment_by",
                "Some segments are named below. Say how they are chosen, or clear them.",
            )

    def applied_to(self, metrics: list[Keys]) -> list[Keys]:
        """A metric that cannot be split in this way is read for everyone."""
        if "launched_in" not in self.answers:
            return metrics
        offer, dimension = self.offer, self._dimension
        measures = {at: it for at, keys in enumerate(metrics) if (it := offer.measure_of(keys))}
        held_in = {at: offer.dimensions_of(it).get(dimension) for at, it in measures.items()}
        if not (tables := {at: it for at, it in held_in.items() if it}):
            cause = f"None of the chosen metrics can be split by {dimension}."
            raise MistakesError({"segment_by": f"{cause} Choose another way, or another metric."})
        distinct = {it.model_dump_json(): it for it in tables.values()}
        known = {key: segments_in(offer.settings, it, dimension) for key, it in distinct.items()}
        names = self._among(known[next(iter(known))])
        fitting = [
            at
            for at, table in tables.items()
            if _has_all(known[table.model_dump_json()], names)
            and not (names[1:] and measures[at].form == "percentile")
        ]
        if not fitting:
            cause = "The percentiles of several segments cannot be added up."
            raise MistakesError({"launched_in": f"{cause} Name one."})
        own = {"segment_by": dimension, "launched_in": names}
        return [keys | own if at in fitting else keys for at, keys in enumerate(metrics)]

    @property
    def _dimension(self) -> str:
        only, *others = self.offer.dimensions or [EVERYONE]
        return self.answers.get("segment_by", EVERYONE if others else only)

    def _among(self, known: list[str]) -> list[str]:
        """As the data spells them. With none known, checking the plan says why."""
        spelt = {_pieces(each): each for each in known}
        pieces, names = _pieces(self.answers["launched_in"]), list[str]()
        if not known:
            return [each.strip() for each in self.answers["launched_in"].split(",")]
        while pieces or not names:
            # The longest name first, as in "Korea, South".
            count = next((n for n in range(len(pieces), 0, -1) if pieces[:n] in spelt), 0)
            if not count:
                wrong = quoted(pieces[0] if pieces else self.answers["launched_in"])
                said = f"There is no {self._dimension} {wrong}. {_there_are(known)}"
                raise MistakesError({"launched_in": said})
            names.append(spelt[pieces[:count]])
            pieces = pieces[count:]
        if {_pieces(each) for each in names} == spelt.keys():
            said = 'That leaves none to compare with. Clear this, and choose "Everyone gets it".'
            raise MistakesError({"launched_in": said})
        return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Flag:
    offer: Offer
    answers: Answers

    def mistakes(self) -> Iterator[Mistake]:
        answers, split = self.answers, self.answers.get("split")
        if "flag" not in answers:
            if answers.keys() & {"control", "shares"} or split not in (None, "equal"):
                fix = f'clear the variants below and choose "{SPLITS["equal"]}"'
                yield "flag", f"Name the flag. If there is none, {fix}."
            return
        if "control" not in answers:
            yield "control", "Name the variant that the others are compared with."
        if "shares" not in answers:
            if split == "stated":
                yield "shares", "Give each variant's share, or choose another split."
        elif split not in (None, "stated"):
            yield "shares", f'These go with "{SPLITS["stated"]}". Choose that, or clear them.'
        elif not self._shares:
            yield "shares", "Write each variant once, and then its share, as in A 80%, B 20%."

    def keys(self) -> Keys:
        """For the plan."""
        if "flag" not in self.answers:
            return {}
        control, seen = self.answers["control"].strip(), self.variants
        # While only one variant has been seen, the control may be yet to come.
        if seen[1:] and not _has_all(seen, [control]):
            said = f"The flag has no variant {quoted(control)}. {_there_are(seen)}"
            raise MistakesError({"control": said})
        if shares := self._shares:
            if lacking := [it for it in (control, *seen) if not _has_all(list(shares), [it])]:
                raise MistakesError({"shares": f"Give the share of {quoted(lacking[0])} too."})
            if not list(shares)[1:]:
                raise MistakesError({"shares": "Give the share of another variant too."})
        control = next((it for it in (*shares, *seen) if _has_all([it], [control])), control)
        split = shares or self.answers.get("split", "equal")
        experiment = {"flag": self._name, "control": control, "split": split}
        if parameter_named_by(self._name):
            return {"experiment": experiment | {"flag": ":flag"}, "params": {"flag": self._name}}
        return {"experiment": experiment}

    @cached_property
    def variants(self) -> list[str]:
        """Those seen so far."""
        tables = self.offer.exposures if "flag" in self.answers else []
        return sorted(
            {it for each in tables for it in variants_in(self.offer.settings, each, self._name)}
        )

    @property
    def _name(self) -> str:
        return self.answers["flag"].strip()

    @property
    def _shares(self) -> dict[str, str]:
        """Empty if they cannot be read."""
        *parts, rest = _A_SHARE.split(self.answers.get("shares", ""))
        names = [each.strip().rstrip(":=").rstrip() for each in parts[::2]]
        if rest.strip(". ") or not all(names) or len(set(map(str.casefold, names))) < len(names):
            return {}
        return {name: f"{share}%" for name, share in zip(names, parts[1::2], strict=True)}


def answers_about_its_flag(plan: Plan) -> Answers:
    """Those that would give its experiment, with the blank ones."""
    if (experiment := plan.experiment) is None:
        return {}
    answers = {"flag": name_meant_by(experiment.flag, plan.params), "control": experiment.control}
    if not isinstance(split := experiment.split, dict):
        return answers | {"split": split, "shares": ""}
    shares = ", ".join(f"{name} {share * 100:.6g}%" for name, share in split.items())
    return answers | {"split": "stated", "shares": shares}


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(each.split()) for each in text.casefold().split(","))))


def _has_all(known: list[str], names: list[str]) -> bool:
    """Where none is known, nothing is ruled out."""
    return not known or set(map(_pieces, names)) <= set(map(_pieces, known))


def _there_are(known: list[str]) -> str:
    return f"The data has {listed(map(quoted, known), most=_MOST_NAMES)}."
