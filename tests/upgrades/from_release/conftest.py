"""A team that upgrades from each release: `make test-upgrade`.

These tests reach today's code only as a team can, so that any module may be renamed. They compare
figures, keys and verdicts, since a later release may reword any sentence.
"""

from pathlib import Path

import pytest

from tests.upgrades.from_release.own_templates import copy_templates
from tests.upgrades.from_release.programs import RELEASES, ROOT, Program, is_since, unpack_release


def pytest_configure(config):
    config.addinivalue_line("markers", "since(commit): for what earlier releases did not have")
    # xdist would start with the files that have most tests, and leave the slowest until last.
    config.option.loadscopereorder = False


def pytest_collection_modifyitems(items):
    """Left out, since a skip fails CI."""

    def applies(item):
        since = item.get_closest_marker("since")
        return not since or is_since(item.callspec.params["release"], *since.args)

    items[:] = filter(applies, items)


def program(code, folder, commit=None):
    """The environment has today's code installed, which must not stand in for the release."""
    found = Program(code, folder, commit)
    imported = found.python("-c", "import impact_review; print(*impact_review.__path__)")
    assert Path(imported.strip()).resolve() == (code / "impact_review").resolve()
    return found


@pytest.fixture(scope="module", params=RELEASES, ids=lambda commit: commit[:7])
def release(request, tmp_path_factory):
    code = unpack_release(request.param, tmp_path_factory.mktemp("release"))
    return program(code, tmp_path_factory.mktemp("empty"), request.param)


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    return program(ROOT, tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="module")
def own_templates(release, tmp_path_factory):
    return copy_templates(release.code / "impact_review/templates", tmp_path_factory.mktemp("own"))
