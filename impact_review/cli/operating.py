"""Commands for whoever runs the worker."""

import typer

commands = typer.Typer()


@commands.command()
def worker() -> None:
    """Run the worker.

    With no Temporal address configured, it also runs a local Temporal server.

    Example: impact-review worker
    """
    import asyncio
    import logging

    from impact_review.settings import Settings
    from impact_review.worker import run_worker

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("impact_review").setLevel(logging.INFO)
    asyncio.run(run_worker(Settings()))
