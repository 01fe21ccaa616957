"""A team that upgrades from the last release: `make test-upgrade`.

These tests reach today's code only as a team can, so that any module may be renamed. They compare
figures, keys and verdicts, since a later release may reword any sentence.
"""

from pathlib import Path

import pytest

from tests.upgrades.from_release.own_templates import copy_templates
from tests.upgrades.from_release.programs import ROOT, Program, unpack_release


def program(code, folder):
    """The environment has today's code installed, which must not stand in for the release."""
    found = Program(code, folder)
    imported = found.python("-c", "import impact_review; print(*impact_review.__path__)")
    assert Path(imported.strip()).resolve() == (code / "impact_review").resolve()
    return found


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    code = unpack_release(tmp_path_factory.mktemp("release"))
    return program(code, tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    return program(ROOT, tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="session")
def own_templates(release, tmp_path_factory):
    return copy_templates(release.code / "impact_review/templates", tmp_path_factory.mktemp("own"))
