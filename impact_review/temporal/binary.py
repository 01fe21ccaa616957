"""Find Temporal's command-line program, which holds the dev server, fetching it once if needed."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import AsyncFileLock

from impact_review.errors import ImpactReviewError

# The dev server never migrates its SQLite file, so a new version may not open an old home folder.
PINNED_VERSION = "1.7.0"
FETCH_TIMEOUT_SECONDS = 600

_INSTALL_BY_HAND = (
    "Install Temporal's CLI so that `temporal` is on PATH, name it in "
    "IMPACT_REVIEW_TEMPORAL_BINARY, or set TEMPORAL_ADDRESS to a server that is already running."
)


async def find_binary(named: Path | None, report: Callable[[str], None]) -> Path:
    """Return the named program, else the cached one, else the one on PATH, else fetch it."""
    if named is not None:
        return _checked(named)
    cached = cached_binary()
    if cached.is_file():
        return cached
    if on_path := shutil.which("temporal"):
        return Path(on_path).absolute()
    try:
        await _fetch_once(cached, report)
    except OSError as error:
        raise ImpactReviewError(
            f"Cannot keep Temporal's server in {cached.parent}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder you can write to."
        ) from error
    return cached


def cached_binary() -> Path:
    """Where the fetched program is kept, shared by all of this user's projects."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    return caches / "impact-review" / f"temporal-{PINNED_VERSION}" / "temporal"


def _checked(named: Path) -> Path:
    binary = named.expanduser().absolute()
    if binary.is_file() and os.access(binary, os.X_OK):
        return binary
    problem = "is not an executable file" if binary.exists() else "does not exist"
    raise ImpactReviewError(
        f"The setting temporal_binary names {binary}, which {problem}. "
        "Correct it, or remove it to have Temporal fetched for you."
    )


async def _fetch_once(cached: Path, report: Callable[[str], None]) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    report(f"Fetching Temporal's server (CLI {PINNED_VERSION}) into {cached.parent}, once only")
    async with AsyncFileLock(cached.with_suffix(".lock")):
        if cached.is_file():  # Another process fetched it while this one waited.
            return
        # Staged on the same file system, so the rename shows a whole program or none.
        with tempfile.TemporaryDirectory(dir=cached.parent, ignore_cleanup_errors=True) as staging:
            downloaded = await _download(Path(staging), report)
            downloaded.replace(cached)


async def _download(staging: Path, report: Callable[[str], None]) -> Path:
    failures = []
    for origin, download in (("conda-forge", _from_conda_forge), ("Temporal's SDK", _from_sdk)):
        try:
            async with asyncio.timeout(FETCH_TIMEOUT_SECONDS):
                return await download(Path(tempfile.mkdtemp(dir=staging)), report)
        except Exception as error:  # Neither library's errors share a narrower base class.
            cause = str(error).partition("\n")[0] or type(error).__name__
            failures.append(f"{origin}: {cause}")
            report(f"Could not fetch it through {origin}")
    raise ImpactReviewError(
        f"Temporal's server could not be fetched ({'; '.join(failures)}). {_INSTALL_BY_HAND}"
    )


async def _from_conda_forge(folder: Path, report: Callable[[str], None]) -> Path:
    import rattler  # Slow to import, and needed only once per machine.

    report("Looking up temporalio-cli on conda-forge")
    records = await rattler.solve(
        ["conda-forge"],
        [f"temporalio-cli =={PINNED_VERSION}"],
        gateway=rattler.Gateway(cache_dir=folder / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # It is one self-contained Go program, so the packages it lists as dependencies are not needed.
    package = next(record for record in records if record.name.normalized == "temporalio-cli")
    size = f" ({package.size / 1e6:.0f} MB)" if package.size else ""
    report(f"Downloading {package.file_name}{size}")
    prefix = folder / "prefix"
    await rattler.install([package], prefix, cache_dir=folder / "packages", show_progress=False)
    return prefix / "bin" / "temporal"


async def _from_sdk(folder: Path, report: Callable[[str], None]) -> Path:
    from temporalio.testing import WorkflowEnvironment

    report("Downloading it through Temporal's SDK")
    # The SDK downloads only on the way to starting a server: start one in memory, keep the program.
    environment = await WorkflowEnvironment.start_local(
        download_dest_dir=str(folder), dev_server_download_version=f"v{PINNED_VERSION}"
    )
    await environment.shutdown()
    (downloaded,) = folder.iterdir()
    return downloaded
