"""No number in the released code can change without a frozen figure changing too."""

import ast
import sys
import warnings
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from unittest.mock import patch

import pytest

from impact_review import evidence
from tests.frozen.cases import CASES
from tests.frozen.figures import figures, released

pytestmark = pytest.mark.slow

# Under impact_review/evidence. Add a module here when released code moves into it.
FROZEN = "donors_1 replay_1 replay_2 replays methods/__init__ contrast holdout alerts_1"
# Of this module, only this constant.
SHARED = {"series": "MIN_EVENTS"}

# Doubts are stored with a brief, and not recomputed.
ONLY_RAISE_DOUBTS = {"_SPLIT_ALARM", "_ENOUGH_TO_TEST", "split_is_off", "split_differs"}
# These only tell nothing from something, or keep a divisor from being zero.
GUARDS = {1e-12, 1e-300}
# Changes that cannot alter a figure, each as its function and the expression once changed.
HARMLESS = {
    "the array has one entry": [
        "estimate: net.shift[-1]",
        "estimate: net.reference[-1]",
        "estimate: moved[-1]",
        "estimate: net.sampling_variance[-1]",
        "widths_after: self._observed(windows)[0].sampling_variance[-1]",
    ],
    "every arm is of one kind": ["link_of: arms[-1]"] * 2,
    "the extra row or column is empty": [
        "_by_weekday: (8, len(daily) + 1)",
        "_by_weekday: len(daily) + 2",
    ],
    "only the weights' proportions count": [
        "_weighted: 2 / (starts[replays].max() - starts[replays] + _HALF_WEIGHT_AGE)",
        "_drift: 2 / (starts[valid].max() - starts[valid] + _HALF_WEIGHT_AGE)",
    ],
    "what a fit donor lacks is NaN, never infinite": [
        f"_weighted: {side}={value}" for side in ("posinf", "neginf") for value in (-1, 1)
    ],
    "donors cannot help a flat history anyway": ["_weighted: initial=-1", "_weighted: initial=1"],
    "any shift shows whether a reference can move": ["estimate: shifted(reference, 2, self.link)"],
    "the extra replay has no baseline, and is dropped": ["weekly_replays: history.start + 6"],
    "a valid share passes these bounds only by rounding": [
        "wilson: max(successes * (1 - successes / trials), -1)",
        "wilson: max(centre - reach, -0.03)",
        "wilson: min(centre + reach, 1.03)",
    ],
    "it is still below every bar": ["_look: z or -1", "_look: z or 1"] * 2,
}

EXCUSED = [change for changes in HARMLESS.values() for change in changes]
ROOT = Path(evidence.__file__).parent


@dataclass(frozen=True)
class Mutant:
    change: str
    path: Path
    tree: ast.Module


def literals(node, owner=None, around=None):
    """Each number, the function or constant that it belongs to, and the expression around it."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield node, owner, around
    if isinstance(node, ast.FunctionDef):
        owner = owner or node.name
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        owner = owner or ast.unparse(node.targets[0] if hasattr(node, "targets") else node.target)
    for child in ast.iter_child_nodes(node):
        yield from literals(child, owner, node)


def nudged(value):
    if isinstance(value, int):
        return value - 1, value + 1
    return (value * 0.97, value * 1.03) if value else (-0.03, 0.03)


def mutants(module):
    """They share one tree, so each holds only until the next is asked for."""
    (path,) = ROOT.rglob(f"{module}.py")
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node, owner, around in literals(tree):
        value = node.value
        if owner in ONLY_RAISE_DOUBTS or SHARED.get(module, owner) != owner:
            continue
        if value in GUARDS and isinstance(around, ast.expr):
            continue
        for node.value in nudged(value):
            yield Mutant(f"{owner}: {ast.unparse(around)}", path, tree)
        node.value = value


@cache
def unchanged_code(path):
    return compile(path.read_bytes(), path, "exec")


@contextmanager
def loaded(mutant):
    """The whole package is imported afresh, since its modules copy names from each other."""

    def get_mutated_code(loader, name):
        if Path(loader.path) == mutant.path:
            return compile(mutant.tree, mutant.path, "exec")
        return unchanged_code(Path(loader.path))

    with pytest.MonkeyPatch.context() as undone, patch.dict(sys.modules):
        undone.setattr(SourceFileLoader, "get_code", get_mutated_code)
        undone.setattr("impact_review.evidence", evidence)
        for name in [it for it in sys.modules if it.startswith(evidence.__name__)]:
            del sys.modules[name]
        with warnings.catch_warnings(action="ignore"):
            yield


def differs(name):
    try:
        return figures(CASES[name]) != released(name)
    except Exception:
        return True


def is_caught(mutant, order):
    with loaded(mutant):
        name = next(filter(differs, order), None)
    if name:
        # The case that caught one number is the likeliest to catch its neighbour.
        order.insert(0, order.pop(order.index(name)))
    return name is not None


@pytest.fixture(scope="module")
def order():
    """Were the figures to differ with nothing changed, every change would seem to be caught."""
    # This also reads each case's rows, which are kept, before any code is changed.
    assert not any(map(differs, CASES))
    with loaded(Mutant("nothing", ROOT / "__init__.py", ast.parse(""))):
        assert not any(map(differs, CASES))
    return list(CASES)


@pytest.mark.parametrize("module", [*FROZEN.split(), *SHARED])
def test_changing_any_number_changes_a_frozen_figure(module, order):
    tried = [
        (it.change, is_caught(it, order)) for it in mutants(module) if it.change not in EXCUSED
    ]
    missed = [change for change, caught in tried if not caught]
    assert tried
    assert not missed, "Add a case that tells these apart:\n" + "\n".join(missed)


def test_each_excuse_is_for_one_change_that_can_still_be_made():
    changes = [each.change for module in FROZEN.split() for each in mutants(module)]
    assert sorted(each for each in changes if each in EXCUSED) == sorted(EXCUSED)


def test_no_named_constant_is_excused():
    assert [each for each in EXCUSED if " = " in each or each.split(":")[0].isupper()] == []
