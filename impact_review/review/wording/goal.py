"""The first goal in a headline: whether it worked, by how much, and whether that was expected."""

from dataclasses import dataclass
from functools import cached_property

from impact_review.review.brief import Arm, Brief, Change, LikeForLike, MetricResult
from impact_review.review.effects import deciding_arm, deciding_change, is_new
from impact_review.review.targets import Expectation
from impact_review.review.wording.causes import adds_up_to_a_month, mix_in_words
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.sizes import Sizes, a_month, is_clear, rose_or_fell
from impact_review.review.wording.verdicts import (
    figure,
    how_often,
    is_early_sign,
    is_within,
    out_of,
    title,
)
from impact_review.text.english import capitalised, listed, shortened

_LONGEST_NAME = 40
_MOST_ARMS = 3
_MOSTLY = 0.75
_BEYOND_DOUBT = 0.001


@dataclass(frozen=True)
class Goal:
    result: MetricResult
    expect: Expectation
    brief: Brief

    @property
    def lines(self) -> tuple[str, str]:
        """What happened, and how that compares with what was expected."""
        result, change = self.result, deciding_change(self.result)
        if result.observed.value is None:
            return self._labelled(f"no figure ({result.no_data_reason})"), ""
        if result.no_data_reason or result.doubts:
            return self._in_doubt(), self._target
        if result.manual:
            return self._typed()
        if is_new(result) and (not result.reference or result.verdict in ("met", "missed")):
            return self._new()
        if change is None or change.low is None:
            return self._without_a_range(), self._target
        expected = self._against_expectation(change)
        if arm := deciding_arm(result):
            return self._by_arm(arm, change), expected
        if alike := result.like_for_like:
            return self._with_the_mix(alike), f"{self._like_for_like(change)} {expected}"
        return self._clear(change) if is_clear(change) else self._unclear(change), expected

    def _in_doubt(self) -> str:
        result = self.result
        if result.no_data_reason:
            return f"{self._cannot_tell(result.no_data_reason)} It reads {figure(result)}."
        zeros = any(each.code == "zero_tail" for each in result.doubts)
        why = "some of its days may be missing" if zeros else "its data may be wrong"
        return f"{self._cannot_tell()} It reads {figure(result)}, but {why}."

    def _typed(self) -> tuple[str, str]:
        result = self.result
        by = next((f" by {it.by}" for it in reversed(result.entries) if not it.before), "")
        side = "reaches" if is_within(result) else "is short of"
        before = self._scale.level(result.reference)
        was = "" if result.reference is None else f"It was {before} before the launch. "
        return (
            f"{title(result)}: {figure(result)}, as typed{by}. That {side} {self._level_aim}.",
            f"{was}A typed figure has no range, so chance cannot be ruled out.",
        )

    def _new(self) -> tuple[str, str]:
        """Anything is a rise from nothing, so only its target says whether it is a success."""
        result, aim = self.result, self._level_aim
        least, most = result.observed_range or (0, 0)
        side = f"which reaches {aim}" if is_within(result) else f"short of {aim}"
        if least < (result.expected or 0) < most:
            side = f"too close to {aim} to tell"
        low, high = self._scale.level(least), self._scale.level(most)
        before = f"about {self._scale.level(result.reference)}" if result.reference else "nothing"
        climbing = " It is still climbing." if result.still_climbing else ""
        return (
            self._labelled(f"{figure(result)}{out_of(result)}", f", {side}.{climbing}"),
            f"There was {before} before the launch, so only its level is judged: {low} to {high}.",
        )

    def _without_a_range(self) -> str:
        result = self.result
        now = f"{self._cannot_tell()} It is at {figure(result)}{out_of(result)}"
        if result.reference is None:
            return f"{now}, with no earlier figure to compare it with."
        without = self._scale.level(result.reference)
        if result.running:
            return f"{now}, but was already {without} over as many days before the launch."
        return f"{now}, against {without}, with too little data to rule out chance."

    def _clear(self, change: Change) -> str:
        result, month = self.result, self._a_month
        size = self._sizes.size_of(change) if month else self._sizes.size_and_range(change)
        if result.design == "holdout":
            moved = f"the launch {_raised_or_lowered(change)} {title(result)} by {size}"
            moved = moved if self._when else capitalised(moved)
        else:
            moved = f"{title(result)} {rose_or_fell(change)} {size} against {self._yardstick}"
        return self._dated(f"{moved}, to {figure(result)}{month}.{self._wrong_way}")

    def _unclear(self, change: Change) -> str:
        result, sizes = self.result, self._sizes
        if result.effect == "flat":
            unchanged = self._labelled(f"no clear change against {self._yardstick}")
            if change.low == change.high:
                return unchanged
            return f"{unchanged} The true change could be anything from {sizes.range(change)}."
        if sizes.is_negligible(change.estimate):
            return f"{self._cannot_tell()} It is about level with {self._yardstick}."
        stands = f"{self._cannot_tell()} It is {self._gap(change)} {self._yardstick}"
        often = how_often(result, self.brief.day)
        if not often or result.doubtful_donor:
            return f"{stands}."
        if result.design == "holdout":
            return f"{stands}, and chance alone gives a gap that large {often}."
        return f"{stands}, and moves that much by itself {often}."

    def _gap(self, change: Change) -> str:
        return f"{self._sizes.size_of(change)} {'above' if change.estimate > 0 else 'below'}"

    def _by_arm(self, best: Arm, change: Change) -> str:
        result, sizes = self.result, self._sizes
        others = [each for each in result.arms if each is not best]
        clear = [(it, it.change) for it in others if it.change and is_clear(it.change)]
        said = [
            f"{_name(arm)} {_hedge(its)}{_raised_or_lowered(its)} it "
            f"by {sizes.size_and_range(its)}."
            for arm, its in clear[:_MOST_ARMS]
        ]
        if not is_clear(change):
            none = "no variant clearly improved it" if clear else "no variant made a clear change"
            range_ = f"The best, {_name(best)}, could be anything from {sizes.range(change)}."
            opening = self._labelled(none) if result.effect == "flat" else self._cannot_tell(none)
            return " ".join((opening, range_, *said))
        if rest := [_name(each) for each in others if not is_clear(each.change)]:
            said.append(f"{listed(rest, most=_MOST_ARMS)} made no clear change.")
        moved = (
            f"{'variant' if self._when else 'Variant'} {_name(best)} {_raised_or_lowered(change)} "
            f"{title(result)} by {sizes.size_and_range(change)}.{self._wrong_way}"
        )
        return " ".join((self._dated(moved), *said))

    def _with_the_mix(self, alike: LikeForLike) -> str:
        result, plain = self.result, self.result.change
        assert plain
        size, mix = self._sizes.size_of(plain), mix_in_words(alike)
        explained = alike.mix / plain.estimate if plain.estimate else 0
        if not is_clear(plain) and explained > _MOSTLY:
            stands = f"{title(result)} is {self._gap(plain)} {self._yardstick}"
            return self._dated(f"{stands}, but because of a change of mix: {mix}.")
        if not is_clear(plain):
            overall = "cannot tell" if result.effect == "cannot_tell" else "no clear change overall"
            return self._labelled(overall, f". The mix changed: {mix}.")
        if explained <= 0:
            link = "in spite of"
        elif is_clear(alike.change) and explained < 1:
            link = "partly because of"
        else:
            link = "but because of" if explained > _MOSTLY else "but perhaps only because of"
        moved = f"{title(result)} {rose_or_fell(plain)} {size} against {self._yardstick}"
        return self._dated(f"{moved}, {link} a change of mix: {mix}.")

    def _like_for_like(self, change: Change) -> str:
        if not is_clear(change):
            return f"Like for like there is no clear change ({self._sizes.range(change)})."
        moved = f"{rose_or_fell(change)} {self._sizes.size_and_range(change)}"
        return f"Like for like it {moved}{self._a_month}.{self._wrong_way}"

    def _against_expectation(self, change: Change) -> str:
        result, aim, wanted = self.result, self._aim, self.result.expected_change or 0
        sign = 1 if result.good_direction == "up" else -1
        if sign * wanted <= 0 and is_within(result) and result.effect == "worsened":
            return f"It still reaches {aim}."
        if sign * wanted <= 0:
            return f"It would have reached {aim} without the launch."
        short = "less than" if self.expect.to is None else "short of"
        that = f"{_name(arm)}'s result" if (arm := deciding_arm(result)) else "That"
        match result.effect:
            case "improved" if result.verdict == "met":
                return f"{that} reaches {aim}, even at worst."
            case "improved" if is_early_sign(result, self.brief):
                return f"It is too early to say whether it reaches {aim}."
            case "improved" if sign * change.estimate >= sign * wanted:
                return f"{that} would reach {aim}, but the true change may be smaller."
            case "improved":
                return f"{that} is {short} {aim}, though the true change may reach it."
            case "improved_less":
                return f"{that} is {short} {aim}."
            case "flat" if sign * change.estimate <= 0:
                return f"That rules out {aim}."
            case "flat":
                return f"That rules out {aim}, but not a smaller improvement."
            case "worsened":
                return self._target
        shown = "" if result.arms or result.like_for_like else f" ({self._sizes.range(change)})"
        return f"The truth could be {aim}, or no effect at all{shown}."

    @property
    def _aim(self) -> str:
        """The expectation as its owner stated it: a level, or a change."""
        wanted = self.result.expected_change
        if self.expect.to is not None or wanted is None:
            return self._level_aim
        return f"the {self._sizes.stated(wanted)} expected"

    @property
    def _level_aim(self) -> str:
        return f"the target of {self._scale.target(self.result.expected)}"

    @property
    def _target(self) -> str:
        expected, wanted = self.result.expected, self.result.expected_change
        if self.expect.to is None and wanted:
            way = "rise" if wanted > 0 else "fall"
            return f"A {way} of {self._sizes.stated(wanted)} was expected."
        return "" if expected is None else f"The target is {self._scale.target(expected)}."

    @property
    def _a_month(self) -> str:
        if not adds_up_to_a_month(self.result, self.brief):
            return ""
        return f": {month}" if (month := a_month(self.result)) else ""

    @property
    def _wrong_way(self) -> str:
        return " That is the wrong way." if self.result.effect == "worsened" else ""

    @property
    def _yardstick(self) -> str:
        result = self.result
        if result.design == "before_after":
            return "its forecast" if result.forecast else "the weeks before launch"
        if result.design == "holdout":
            return "the holdout"
        return "what other segments predict" if result.launched_in else "what its control predicts"

    @property
    def _when(self) -> str:
        occasions = {"pilot": "in the pilot", "rollback": "before the rollback"}
        if is_early_sign(self.result, self.brief):
            count = self.result.observed.days
            return "on only its first day" if count == 1 else f"on only its first {count} days"
        return occasions.get(self.brief.occasion, "so far" if self.brief.early else "")

    def _dated(self, sentence: str) -> str:
        return f"{capitalised(self._when)}, {sentence}" if self._when else sentence

    def _labelled(self, finding: str, ending: str = ".") -> str:
        when = f" {self._when}" if self._when else ""
        return f"{title(self.result)}{when}: {finding}{ending}"

    def _cannot_tell(self, why: str = "") -> str:
        return self._labelled(f"cannot tell ({why})" if why else "cannot tell")

    @cached_property
    def _sizes(self) -> Sizes:
        move = self.expect.rise or self.expect.fall
        return Sizes.of(self.result, in_units=move is not None and not move.relative)

    @property
    def _scale(self) -> Scale:
        return self._sizes.scale


def _raised_or_lowered(change: Change) -> str:
    """Only a holdout shows that the launch caused a change."""
    return "raised" if change.estimate > 0 else "lowered"


def _hedge(change: Change) -> str:
    """Each further variant that a headline names is one more chance of a fluke."""
    return "seems to have " if (change.by_chance or 0) > _BEYOND_DOUBT else ""


def _name(arm: Arm) -> str:
    return shortened(arm.variant, _LONGEST_NAME)
