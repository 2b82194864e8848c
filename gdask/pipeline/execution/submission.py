"""Submits a stage's tasks to the scheduler, a few more at a time than the workers can run."""

import secrets
import time
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from dask.delayed import Delayed
from dask.graph_manipulation import clone
from distributed import Future, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError
from distributed.scheduler import NoWorkerError

from gdask.errors import GdaskError
from gdask.pipeline.execution.cluster import Cluster

# Dask blames a crash on every task that waits on that worker, so few should. An adaptive cluster still grows.
TASKS_A_THREAD = 3
COUNT_SECONDS = 2
GONE = "The cluster has gone. Repeat the command; finished work is kept."


class Task(NamedTuple):
    """A Dask task that writes one segment."""

    path: Delayed  # of the segment that it writes
    size: int  # in the units of its stage's progress
    items: Any = None

    def again(self) -> "Task":
        """The same task under a new name, or the scheduler might answer with the first attempt's failure."""
        return self._replace(path=clone(self.path, seed=secrets.token_hex(8)))


def outcomes(
    cluster: Cluster, waiting: list[Iterator[Task]], alone: bool
) -> Generator[tuple[Task, str | None], None, None]:
    """Each task with its segment's path, or with None if it died for want of a worker or of memory.

    Tasks are taken from the end of `waiting`, to which the caller may add. No task starts no cluster.
    """
    running: dict[Future, Task] = {}
    finished: SimpleQueue[Future] = SimpleQueue()
    room, counted = 1, -float("inf")
    try:
        while True:
            while len(running) < room and (task := _next(waiting)):
                client = cluster.connect()
                with _explained(OSError):
                    running[future := client.compute(task.path)] = task
                future.add_done_callback(finished.put)
            if not running:
                return
            if time.monotonic() - counted > COUNT_SECONDS:
                with _explained(OSError):
                    threads, counted = cluster.threads(), time.monotonic()
                room = 1 if alone else TASKS_A_THREAD * max(threads, 1)
                continue
            with suppress(Empty):
                future = finished.get(timeout=COUNT_SECONDS)
                if future.status == "error":  # Perhaps on a worker that has only just come.
                    with _explained(OSError):
                        cluster.threads()
                yield running.pop(future), _path(future)
    finally:
        for future in running:
            future.release()  # The scheduler then drops the task.


def _next(waiting: list[Iterator[Task]]) -> Task | None:
    while waiting:
        if task := next(waiting[-1], None):
            return task
        waiting.pop()
    return None


def _path(future: Future) -> str | None:
    try:
        with _explained(CommClosedError):
            result = future.result()
    except (KilledWorker, MemoryError):
        return None
    finally:
        future.release()
    return result if isinstance(result, str) else result[0]


@contextmanager
def _explained(disconnection: type[Exception]) -> Iterator[None]:
    try:
        yield
    except ImportError as error:  # from a serialized function
        raise GdaskError(str(error)) from error
    except (NoWorkerError, CancelledError, ClosedClientError, disconnection) as error:
        raise GdaskError(GONE) from error
