"""A Temporal client: for the server in Temporal's own configuration, else for the embedded one."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, Plugin
from temporalio.envconfig import ClientConfig, ClientConnectConfig
from temporalio.runtime import Runtime

from impact_review.errors import ImpactReviewError
from impact_review.settings import Settings
from impact_review.temporal.dev_server import DevServer

# Temporal lists a dead worker for five minutes, and a healthy one can look a minute old.
LIVE_WORKER_WINDOW = timedelta(seconds=70)

_CONNECT_TIMEOUT_SECONDS = 10
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 5


@asynccontextmanager
async def connect(
    settings: Settings,
    *,
    plugins: Sequence[Plugin] = (),
    runtime: Runtime | None = None,
    wait: bool = False,
    report: Callable[[str], None] = lambda message: None,
) -> AsyncIterator[Client]:
    """Connect for the length of the block.

    With an address in the `TEMPORAL_*` variables or profile, nothing is started, and `wait` keeps
    trying until that server answers. Otherwise the embedded server runs until the block ends.
    """
    config = _load_config()
    config["plugins"] = [*config.get("plugins", ()), *plugins]
    if config.get("target_host"):
        yield await (_keep_trying(config, runtime, report) if wait else _dial(config, runtime))
        return
    server = DevServer(settings.home / "temporal", settings.temporal_binary, report, runtime)
    async with _running(server) as address:
        # A namespace, key or certificate without an address was not meant for this server.
        yield await _dial({"target_host": address, "plugins": config["plugins"]}, runtime)


@asynccontextmanager
async def explaining_refusals() -> AsyncIterator[None]:
    """Around a worker: if Temporal turns its credentials down, it ends with a plain error."""

    def is_news(record: logging.LogRecord) -> bool:
        return not (record.exc_info and _refusal(record.exc_info[1]))

    # The SDK logs the same failure first, with a traceback.
    sdk_log = logging.getLogger("temporalio.worker._worker")
    sdk_log.addFilter(is_news)
    try:
        yield
    except RuntimeError as error:
        if not (cause := _refusal(error)):
            raise
        raise ImpactReviewError(
            f"Temporal turned the worker away: {cause}. Check TEMPORAL_API_KEY or the profile in "
            "use, then start the worker again. Reviews wait for it."
        ) from None
    finally:
        sdk_log.removeFilter(is_news)


async def has_live_worker(client: Client, task_queue: str) -> bool:
    """Whether a worker has asked this queue for workflow tasks in the last 70 seconds."""
    description = await client.workflow_service.describe_task_queue(
        DescribeTaskQueueRequest(
            namespace=client.namespace,
            task_queue=TaskQueue(name=task_queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        ),
        retry=True,
    )
    oldest = datetime.now(UTC) - LIVE_WORKER_WINDOW
    return any(poller.last_access_time.ToDatetime(UTC) >= oldest for poller in description.pollers)


@asynccontextmanager
async def _running(server: DevServer) -> AsyncIterator[str]:
    try:
        ports = await server.start_or_attach()
        # Short commands watch too: the server they attached to may belong to an even shorter one.
        watcher = asyncio.create_task(server.keep_running(ports.grpc))
        try:
            yield ports.address
        finally:
            watcher.cancel()
            await asyncio.wait([watcher])
    finally:
        await server.stop()


def _load_config() -> ClientConnectConfig:
    # A template's blank `TEMPORAL_API_KEY=` would turn TLS on, and hide a profile's key.
    variables = dict(os.environ)
    if not variables.get("TEMPORAL_API_KEY", "").strip():
        variables.pop("TEMPORAL_API_KEY", None)
    try:
        return ClientConfig.load_client_connect_config(override_env_vars=variables)
    except (RuntimeError, OSError, ValueError) as error:
        # Only the first line: the rest quotes the file, which may hold an API key.
        cause = str(error).partition("\n")[0]
        raise ImpactReviewError(
            f"Temporal's connection settings cannot be read: {cause}. "
            "Check the TEMPORAL_* variables and the profile they name."
        ) from None


async def _dial(config: ClientConnectConfig, runtime: Runtime | None) -> Client:
    try:
        async with asyncio.timeout(_CONNECT_TIMEOUT_SECONDS):
            return await Client.connect(**config, runtime=runtime)
    except (RuntimeError, ValueError, TimeoutError) as error:
        address = config["target_host"].rpartition("@")[2]
        raise ImpactReviewError(
            f"Cannot reach Temporal at {address}: {_plain_cause(error)}. Check that it is running, "
            "and check TEMPORAL_ADDRESS or the profile in use."
        ) from None


async def _keep_trying(
    config: ClientConnectConfig, runtime: Runtime | None, report: Callable[[str], None]
) -> Client:
    pause, last_problem = _FIRST_RETRY_SECONDS, None
    while True:
        try:
            client = await _dial(config, runtime)
        except ImpactReviewError as error:
            if str(error) != last_problem:
                report(f"{error} Waiting for it.")
            last_problem = str(error)
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
        else:
            if last_problem is not None:
                report("Temporal has answered")
            return client


_REFUSALS = (
    ("unauthenticated", "it did not accept the API key"),
    ("valid authentication credentials", "it did not accept the API key"),
    ("permissiondenied", "it denied these credentials access"),
    ("permission denied", "it denied these credentials access"),
    ("does not have permission", "it denied these credentials access"),
)
_CAUSES = (
    ("connection refused", "the connection was refused"),
    ("dns", "its name could not be resolved"),
    ("certificate", "a TLS certificate was not accepted"),
    *_REFUSALS,
    ("invalid target", "that is not a host:port address"),
)


def _refusal(error: BaseException | None) -> str | None:
    if not isinstance(error, RuntimeError):
        return None
    detail = f"{error} {error.__cause__}".lower()
    return next((cause for marker, cause in _REFUSALS if marker in detail), None)


def _plain_cause(error: Exception) -> str:
    """Say why in our own words: the SDK's are a Rust debug dump, and may quote a credential."""
    if isinstance(error, TimeoutError):
        return f"no answer within {_CONNECT_TIMEOUT_SECONDS} s"
    detail = str(error).lower()
    unknown = "the connection failed, as it does when the TLS settings do not match the server's"
    return next((cause for marker, cause in _CAUSES if marker in detail), unknown)
