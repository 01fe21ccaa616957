"""Plants fake launches and true +25% lifts in daily series, and prints what each test finds."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.calibration import many_looks, shapes, tables
from benchmarks.calibration.doubts import doubted
from benchmarks.calibration.folder import UnreadableSeries, read_frames
from benchmarks.calibration.product import File
from benchmarks.calibration.rates import Trials
from benchmarks.calibration.reviews import (
    Bench,
    donors_timing,
    the_watch,
    with_donors,
    with_holidays,
)
from benchmarks.calibration.rollouts import rollouts
from benchmarks.calibration.watching import messages
from impact_review.review.methods import CURRENT_METHOD


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        frames = read_frames(options.folder)
    except UnreadableSeries as error:
        sys.exit(str(error))
    files = {name: File(frame) for name, frame in frames.items()}
    folder = {name: file.series for name, file in files.items()}
    trials = Trials(folder, options.launches, options.seed)
    measured = tables.measure(trials, options.history)
    print(f"{len(folder)} series, {options.history} days of history, seed {options.seed}.")
    if unused := sorted(set(folder) - set(measured[CURRENT_METHOD].false_alarms[-1])):
        print(f"Too short or too sparse for a range on day 30: {', '.join(unused)}.")
    _show(tables.checkpoints(measured))
    _show(tables.by_source(measured[CURRENT_METHOD]))
    _show(tables.other_windows(trials, options.history))
    _show(tables.timings(files, options.history))
    _show(doubted(files, options.launches, options.seed))
    _show(rollouts(folder, options.launches, options.seed))
    countries = dict(each.rpartition("=")[::2] for each in options.holidays)
    for table, segmented in (
        (with_holidays, False),
        (the_watch, False),
        (messages, False),
        (with_donors, True),
        (many_looks.standouts_in_real_panels, True),
    ):
        if chosen := {
            name: it for name, it in files.items() if ("segment" in it.frame) == segmented
        }:
            _show(table(Bench(chosen, options.launches, options.seed, countries)))
    _show(donors_timing())
    if options.synthetic:
        _show(tables.synthetic(options.launches, options.seed))
        _show(shapes.planted_rises(5 * options.launches, options.seed))
        _show(shapes.errors_under_growth(5 * options.launches, options.seed))
        _show(many_looks.standouts_in_made_up_panels(options.launches, options.seed))
        _show(many_looks.winners(10 * options.launches, options.seed))
        _show(many_looks.segments_timing())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="CSV files; a name's first word is its source")
    add("--launches", type=_positive, default=200, help="dates per series and window (200)")
    add("--history", type=_positive, default=182, help="days of history (182)")
    add("--seed", type=_positive, default=7, help="chooses the dates (7)")
    add("--holidays", nargs="+", default=["US"], metavar="[FILE=]CODE", help="whose (US)")
    add("--synthetic", action="store_true", help="also measure on made-up series")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above zero")
    return int(text)


def _show(rows: tables.Rows) -> None:
    heading = next(rows)
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
