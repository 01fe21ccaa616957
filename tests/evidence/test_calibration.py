import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration.__main__ import main
from benchmarks.calibration.folder import read_folder
from benchmarks.calibration.launches import lifted
from benchmarks.calibration.synthetic import series_of
from impact_review.review.methods import CURRENT_METHOD


@pytest.fixture
def folder(tmp_path):
    random, length = np.random.default_rng(1), 120
    events = random.poisson(2000, length)
    files = {
        "shop_orders": {"value": events},
        "shop_share": {"numerator": events, "denominator": 10_000},
        "api_spend": {"numerator": events * 2.5, "denominator": 5000, "sum_squares": events * 7},
        "api_latency": {"value": random.normal(300, 3, length)},
    }
    for name, columns in files.items():
        frame = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=length), **columns})
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "api_new.csv").write_text("day,value\n2025-01-01,3\n")
    return tmp_path


@pytest.mark.slow
def test_the_benchmark_measures_a_folder(folder, capsys):
    main([str(folder), "--launches", "2", "--history", "56", "--synthetic"])
    lines = capsys.readouterr().out.splitlines()
    current = next(line for line in lines if line.startswith(f"| {CURRENT_METHOD} |"))
    assert current.endswith("| 100.0% | 100.0% |")
    assert "Too short or too sparse for a range on day 30: api_new." in lines
    rows = {line.split(" | ")[0].removeprefix("| ") for line in lines}
    assert rows >= {"textbook", "shop", "api", "random walk"}


def test_a_files_columns_give_its_kind(folder):
    kinds = [series.kind for series in read_folder(folder).values()]
    assert kinds == ["level", "count", "mean", "count", "share"]


def test_a_folder_that_cannot_be_used_is_explained(tmp_path):
    with pytest.raises(SystemExit, match="holds no CSV files"):
        main([str(tmp_path)])
    (tmp_path / "rates.csv").write_text("day,rate\n2025-01-01,0.2\n")
    with pytest.raises(SystemExit, match=r"rates\.csv cannot be read"):
        main([str(tmp_path)])


def test_small_counts_get_their_whole_lift():
    series = series_of("count", np.ones(8))
    assert lifted(series, series.span).numerator.sum() == 10
