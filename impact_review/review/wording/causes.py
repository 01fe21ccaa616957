"""What a brief knows of causes other than the launch."""

from collections.abc import Iterator

from impact_review.review.brief import Brief, CaveatCode, LikeForLike, MetricResult, Standout
from impact_review.review.wording.figures import percent
from impact_review.review.wording.sizes import is_clear, part_of, rose_or_fell
from impact_review.review.wording.verdicts import is_early_sign
from impact_review.text.english import shortened

_LONGEST_NAME = 40
_LONGEST_OVERLAP = 200
_LARGE = 0.1
_RIVALS: dict[CaveatCode, str] = {
    "not_randomized": "It is not split by variant, so the test does not show its cause.",
    "shared_move": "Those who did not get the launch moved the same way.",
    "mix_shift": "The mix of segments changed, which alone would move it.",
    "trend": "It already had a trend, which is not taken out.",
    "year_end": "The year's end, which falls in the days compared, may have moved it.",
}


def other_causes(result: MetricResult, brief: Brief, *, briefly: bool = False) -> Iterator[str]:
    if result.change is None:
        return
    yield volume_moved(result)
    yield doubt_about_a_donor(result)
    if result.design == "holdout":
        return  # Whatever else happened, it happened to the holdout too.
    for caveat in (each for each in brief.caveats if each.metric in (result.name, None)):
        if caveat.code == "overlap":
            fits = len(caveat.text) <= _LONGEST_OVERLAP and not briefly
            yield caveat.text if fits else "Other changes on these days may have moved it."
        elif not (caveat.code == "mix_shift" and result.like_for_like):
            yield _RIVALS.get(caveat.code, "")


def adds_up_to_a_month(result: MetricResult, brief: Brief) -> bool:
    """That takes more than a few days, and a volume that is not the launch's own doing."""
    return not (volume_moved(result) or is_early_sign(result, brief))


def doubt_about_a_donor(result: MetricResult) -> str:
    if not result.doubtful_donor:
        return ""
    name = shortened(result.doubtful_donor, _LONGEST_NAME)
    return f"The answer depends on whether {name} is a fair comparison."


def mix_in_words(alike: LikeForLike) -> str:
    shares = f"{percent(alike.share_before)} to {percent(alike.share_after)}"
    return f"{segment_name(alike)} went from {shares} of the total"


def segment_name(found: LikeForLike | Standout) -> str:
    """With its dimension, unless that is just the `segment` column of written SQL."""
    name = shortened(found.segment, _LONGEST_NAME)
    return name if found.dimension == "segment" else f"{found.dimension.replace('_', ' ')} {name}"


def volume_moved(result: MetricResult) -> str:
    """A rate can rise because fewer are counted, with nobody better off."""
    if result.volume is None:
        return ""
    base, total = result.volume.denominator, result.volume.numerator
    if not (base.change and base.reference):
        return ""
    # A mix changes because some segment grew or shrank, so then the total's move is no accident.
    with_the_mix = result.like_for_like and abs(base.change.estimate) >= _LARGE * base.reference
    if not (is_clear(base.change) or with_the_mix):
        return ""
    fewer = "more" if base.change.estimate > 0 else "fewer"
    about = "" if is_clear(base.change) else "about "
    # A share's unit is what it counts. A mean's is what it measures, such as dollars.
    noun = result.unit if result.kind == "share" and result.unit not in (None, "%") else "cases"
    cases = f"{about}{part_of(base.change, base.reference)} {fewer} {noun} than usual"
    said = f"It covers {cases}, because of the launch or something else."
    if not (total.change and total.reference and total.reference > 0):
        return said
    size = part_of(total.change, total.reference)
    if is_clear(total.change):
        return f"{said} As a total, it {rose_or_fell(total.change)} {size}."
    side = "higher" if total.change.estimate > 0 else "lower"
    return f"{said} As a total it is {size} {side}, which could be chance."
