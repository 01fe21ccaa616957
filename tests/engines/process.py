"""A process that stands for a worker. Engines read its zone once, so each needs a new one."""

import os
import resource
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def worker(zone="UTC", memory=None):
    return ProcessPoolExecutor(1, get_context("spawn"), _enter, (zone, memory))


def _enter(zone, memory):
    os.environ.update(TZ=zone, OPENBLAS_NUM_THREADS="1")
    time.tzset()
    if memory:
        # Not the address space, of which threads and allocators reserve far more than they use.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


def read(source, sql, bindings, timeout, checked=True):
    """The result, or the error's class and message."""
    from impact_review.queries.errors import QueryError
    from impact_review.queries.run import run_query, run_unchecked

    try:
        return (run_query if checked else run_unchecked)(source, sql, bindings, timeout=timeout)
    except QueryError as error:
        return f"{type(error).__name__}: {error}"


def cancelled(source, sql, bindings, timeout):
    """The error of a query that is cancelled after two seconds."""
    from impact_review.queries.errors import QueryCancelled
    from impact_review.queries.run import run_query

    cancel = threading.Event()
    threading.Timer(2, cancel.set).start()
    try:
        run_query(source, sql, bindings, timeout=timeout, cancel=cancel)
    except QueryCancelled as error:
        return str(error)
    return None


def refusal(source, sql, bindings, timeout):
    """Why the result cannot be used as a count's daily rows, if it cannot."""
    from impact_review.queries.daily_rows import daily_rows
    from impact_review.queries.errors import QueryError
    from impact_review.queries.run import run_query

    try:
        daily_rows(run_query(source, sql, bindings, timeout=timeout), "count", bindings)
    except QueryError as error:
        return str(error)
    return None
