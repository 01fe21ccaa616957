"""Reviews a made-up company's launches over many seeds, and counts the briefs that mislead."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import get_args

from benchmarks.company.play import DIRECTIONS, Grade, Played, play
from benchmarks.company.reviews import REVIEWS
from impact_review.evidence.inference.methods import METHODS
from impact_review.review.methods import CURRENT_METHOD

_MOST_FALSE_CLAIMS = 0.05


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.company", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=int, default=20, help="how many, counting from 1 (20)")
    add("--method", nargs="+", choices=METHODS, default=[CURRENT_METHOD], help="one or more")
    add("--misleading", action="store_true", help="also print each misleading headline")
    options = parser.parse_args(arguments)
    if options.seeds < 1:
        parser.error("--seeds must be 1 or more")
    methods, seeds = list(dict.fromkeys(options.method)), range(1, options.seeds + 1)
    played = [each for seed in seeds for each in play(seed, REVIEWS, methods)]
    by_method = {name: [each for each in played if each.method == name] for name in methods}

    print(f"Seeds 1 to {options.seeds}. Briefs that are {' / '.join(get_args(Grade))}.")
    _show(["Review", "Planted", "True change", *methods], _by_review(by_method))
    _show(["Method", "Briefs", "False claims", "Real effects found"], _totals(by_method))
    for each in played:
        if options.misleading and each.grade == "misleading":
            print(f"\n{each.method}, seed {each.seed}, {each.review.name}, {each.effect}.")
            print(f"True change {_true_change([each])}. {each.headline}")
    if _false_claims(by_method[methods[0]]) > _MOST_FALSE_CLAIMS:
        sys.exit(f"{methods[0]} misses the target of {_MOST_FALSE_CLAIMS:.0%} false claims.")


def _by_review(by_method: dict[str, list[Played]]) -> Iterable[list[str]]:
    for review in REVIEWS:
        columns = [[it for it in played if it.review is review] for played in by_method.values()]
        yield [review.name, review.planted, _true_change(columns[0]), *map(_grades, columns)]


def _totals(by_method: dict[str, list[Played]]) -> Iterable[list[str]]:
    for method, played in by_method.items():
        found = mean(each.found for each in played if each.review.planted == "real")
        yield [method, _grades(played), f"{_false_claims(played):.1%}", f"{found:.1%}"]


def _false_claims(played: Sequence[Played]) -> float:
    return mean(it.effect in DIRECTIONS for it in played if it.review.planted in ("none", "mix"))


def _grades(played: Sequence[Played]) -> str:
    counts = Counter(each.grade for each in played)
    return " / ".join(str(counts[grade]) for grade in get_args(Grade))


def _true_change(played: Sequence[Played]) -> str:
    with_it = mean(each.truth.with_it for each in played)
    without = mean(each.truth.without for each in played)
    return f"{with_it / without - 1:+.1%}" if without else f"0 to {with_it:.1%}"


def _show(heading: list[str], rows: Iterable[list[str]]) -> None:
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
