"""The last release. Run as a script on the release's code, this starts reviews with its client.

Today's client cannot, as it would migrate the ledger and lock the release's workers out.
"""

import asyncio
import io
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from temporalio.client import Client

from impact_review import Plan, Reviews

RELEASE = "a0f204c"
RELEASE_FORMAT = "0003"
ROOT = Path(__file__).parents[2]


def unpack_release(folder: Path) -> Path:
    """With its own worker.py, which patches the modules by the names that they had then."""
    command = ["git", "archive", RELEASE, "impact_review", "benchmarks"]
    archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        raise RuntimeError(f"Commit {RELEASE} is needed. Try `git fetch --unshallow`.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(files.extractfile(member).read())
    return folder


class ReleaseClient:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def start(self, plan: Plan, seconds_per_day: float) -> str:
        fields = plan.model_dump(mode="json", by_alias=True, exclude_unset=True)
        print(json.dumps([fields, seconds_per_day]), file=self._process.stdin, flush=True)
        if not (review_id := self._process.stdout.readline().strip()):
            raise RuntimeError(f"The release could not start {plan.id}. Its error is above.")
        return review_id


@contextmanager
def release_client(env: dict[str, str], folder: Path) -> Iterator[ReleaseClient]:
    # With -P, the modules beside this one cannot hide any of the same name.
    command, pipe = [sys.executable, "-P", __file__], subprocess.PIPE
    with subprocess.Popen(command, env=env, cwd=folder, stdin=pipe, stdout=pipe, text=True) as it:
        try:
            yield ReleaseClient(it)
        finally:
            it.kill()


async def _start_each_line() -> None:
    reviews = Reviews(await Client.connect(os.environ["TEMPORAL_ADDRESS"]), patience=timedelta())
    while line := await asyncio.to_thread(sys.stdin.readline):
        fields, seconds_per_day = json.loads(line)
        plan = Plan.model_validate(fields)
        print((await reviews.start(plan, rehearse=seconds_per_day, by=plan.owner)).id, flush=True)


if __name__ == "__main__":
    asyncio.run(_start_each_line())
