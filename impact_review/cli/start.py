"""Starts one review file, or all of those in a folder."""

from pathlib import Path

from temporalio.client import Client

from impact_review.cli.check import problems_in
from impact_review.cli.output import complain, finish, finish_all, say
from impact_review.cli.sending import with_temporal
from impact_review.client.records import Records
from impact_review.client.reviews import Reviews
from impact_review.errors import ImpactReviewError
from impact_review.review.plan import Plan
from impact_review.review.requests.outcome import Outcome, Started, outcome_of
from impact_review.review_files.load import ReviewLoader, review_files_in
from impact_review.settings import Settings


def start_files(
    paths: list[Path], launch: str | None, pace: float | None, by: str | None, as_json: bool
) -> None:
    records = Records()
    loader = ReviewLoader(records.settings)

    async def start(client: Client, plan: Plan, warning: str = "Warning") -> Started:
        started = await Reviews(client, via="cli").start(plan, launch=launch, rehearse=pace, by=by)
        for each in started.warnings:
            complain(f"{warning}: {each}")
        if not as_json:
            for related in started.related:
                say(f"Earlier: {related.text}")
        return started

    async def one_of_many(client: Client, file: Path) -> Outcome:
        try:
            plan = loader.load(file).plan
            # A closed review cannot be amended to follow the library, and its file may stay.
            pinned = None if pace else records.find(plan.id)
            if pinned and pinned.ending and pinned.plan.hypothesis == plan.hypothesis:
                return outcome_of(None, pinned)
            return await start(client, plan, f"Warning for {plan.id}")
        except ImpactReviewError as error:
            return Outcome(
                id=file.stem, status="refused", message="\n".join(problems_in(file, error))
            )

    if len(paths) == 1 and not paths[0].is_dir():
        plan = loader.load(paths[0]).plan
        doing = f"Checking and pinning {plan.id}"
        return finish(with_temporal(doing, lambda client, _: start(client, plan)), as_json)
    files = review_files_in(paths, loader.library.folder)

    async def start_each(client: Client, _: Settings) -> list[Outcome]:
        return [await one_of_many(client, file) for file in files]

    return finish_all(with_temporal("Checking and pinning each review", start_each), as_json)
