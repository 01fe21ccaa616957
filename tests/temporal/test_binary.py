"""Choosing the program. Both downloads are replaced here, so nothing reaches the network."""

import asyncio

import pytest

from impact_review.errors import ImpactReviewError
from impact_review.temporal import binary
from impact_review.temporal.binary import cached_binary, find_binary


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n")
    path.chmod(0o755)
    return path


async def working_download(folder, report):
    report("downloading")
    await asyncio.sleep(0.1)
    return program(folder / "download")


async def broken_download(folder, report):
    program(folder / "half")
    raise RuntimeError("connection reset")


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(binary, "_from_conda_forge", broken_download)
    monkeypatch.setattr(binary, "_from_sdk", broken_download)


async def test_the_order_is_named_then_cached_then_path(tmp_path):
    on_path = program(tmp_path / "bin" / "temporal")
    assert await find_binary(None, print) == on_path

    cached = program(cached_binary())
    assert await find_binary(None, print) == cached

    named = program(tmp_path / "mine")
    assert await find_binary(named, print) == named


async def test_a_wrong_name_is_refused_even_with_a_cached_program(tmp_path):
    program(cached_binary())

    with pytest.raises(ImpactReviewError, match=r"temporal_binary names .*absent, which does not"):
        await find_binary(tmp_path / "absent", print)
    with pytest.raises(ImpactReviewError, match="is not an executable file"):
        await find_binary(tmp_path, print)


async def test_callers_at_the_same_time_share_one_download(monkeypatch):
    monkeypatch.setattr(binary, "_from_conda_forge", working_download)
    reports = []

    found = await asyncio.gather(*(find_binary(None, reports.append) for _ in range(3)))

    assert found == [cached_binary()] * 3
    assert cached_binary().is_file()
    assert reports.count("downloading") == 1


async def test_the_sdk_is_the_last_resort(monkeypatch):
    monkeypatch.setattr(binary, "_from_sdk", working_download)
    reports = []

    assert (await find_binary(None, reports.append)).is_file()
    assert reports[-2:] == ["Could not fetch it through conda-forge", "downloading"]


async def test_failed_downloads_leave_no_program_and_say_what_to_do():
    with pytest.raises(ImpactReviewError, match=r"conda-forge: connection reset.*TEMPORAL_ADDRESS"):
        await find_binary(None, print)

    assert {path.name for path in cached_binary().parent.iterdir()} <= {"temporal.lock"}


async def test_an_unusable_cache_folder_is_named(tmp_path):
    (tmp_path / "cache").write_text("a file")

    with pytest.raises(ImpactReviewError, match="Set XDG_CACHE_HOME"):
        await find_binary(None, print)
