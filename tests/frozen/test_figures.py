"""A released method, interval or alert rule gives the figures that it gave when released."""

import pytest

from tests.frozen.cases import CASES
from tests.frozen.figures import RELEASED, figures, released


@pytest.mark.parametrize("name", RELEASED | CASES)
def test_the_figures_are_the_releases(name):
    assert figures(CASES[name]) == released(name)
