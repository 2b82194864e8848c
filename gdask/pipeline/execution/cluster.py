"""The Dask cluster of a run: the user's own, or a local one that starts when there is first work for it."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from types import ModuleType
from typing import Any

import dask
from distributed import Client, LocalCluster
from distributed.system import MEMORY_LIMIT

from gdask.errors import GdaskError, InputError
from gdask.pipeline.execution.python_versions import require_same_python
from gdask.pipeline.execution.serialization import serialize_task
from gdask.pipeline.execution.worker_limits import KEPT_BYTES, VARIABLES

CONNECT_SECONDS, QUICK_CLOSE_SECONDS = 30, 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
WORKER_BYTES = 2 << 30
WORKER_PRELOAD = "from gdask.images.messages import silence_decoders; silence_decoders()"
# What is imported is never garbage, yet a worker would search it again and again, and once more as it exits.
WORKER_IMPORTS = "import gc; gc.disable(); import gdask.pipeline.run; gc.freeze(); gc.enable()"
LOCAL_SETTINGS = {
    # Otherwise a cluster whose workers all crash in turn forgets them, and hangs.
    "distributed.deploy.lost-worker-timeout": "30 days",
    "distributed.scheduler.no-workers-timeout": "2 minutes",
    # Work that dies twice is taken apart anyway.
    "distributed.scheduler.allowed-failures": 1,
    # Tasks keep nothing that could be spilled, so a paused worker would never go on.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    # The profiler costs time, and under Python 3.11 can deadlock a worker.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500 ms",
    "distributed.admin.system-monitor.interval": "2 s",
    # These workers are gdask's alone, so they keep freed memory between tasks too.
    **{f"distributed.nanny.pre-spawn-environ.{VARIABLES[name]}": size for name, size in KEPT_BYTES.items()},
}


class Cluster:
    """The cluster of one run. As a context manager, it closes whatever it has started."""

    def __init__(self, client: Client | str | None, workers: int | None, note: Callable[[str], None]) -> None:
        self._given, self._workers, self._note = client, workers, note
        self.is_local = client is None
        self._stack = ExitStack()
        self.client: Client | None = None
        # Run on each worker before its work; it raises if the worker is unfit.
        self.check: Callable[[], None] = _nothing
        self._was_empty = False
        self._checked: set[str] = set()  # the workers whose Python is known
        self._cleanups: list[Callable[[], None]] = []

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *exception: Any) -> None:
        try:
            if self.client and not self.is_local and self.client.status == "running":
                for cleanup in self._cleanups:
                    with suppress(OSError):
                        self.client.run(serialize_task("tidy", _nothing, cleanup), on_error="ignore")
        finally:
            self._stack.__exit__(*exception)

    def connect(self) -> Client:
        """The client. The first call starts the local cluster, or connects to the user's."""
        if self.client is None:
            try:
                client = self._start() if self._given is None else self._attach(self._given)
            except (OSError, RuntimeError) as error:
                raise GdaskError(f"The cluster cannot be used: {error}") from error
            if _has_dashboard(client):
                self._note(f"Dashboard: {client.dashboard_link}")
            self.client = client
        return self.client

    def at_the_end(self, cleanup: Callable[[], None]) -> None:
        """Registers a function for the workers of the user's cluster to run when the run ends."""
        self._cleanups.append(cleanup)

    def threads(self) -> int:
        """The number of worker threads that the cluster has now. A new worker with another Python raises."""
        workers = self.connect().nthreads()
        if not self.is_local and not self._checked.issuperset(workers):
            self._checked.update(workers)
            require_same_python(self.connect())
        threads = sum(workers.values())
        if not threads and not self._was_empty and not self.is_local:
            self._note("The cluster has no worker. Waiting for one.")
        self._was_empty = not threads
        return threads

    def _start(self) -> Client:
        workers = self._workers or max(min(dask.system.CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES), 1)
        self._stack.enter_context(dask.config.set(LOCAL_SETTINGS))
        self._stack.enter_context(_without_main_script())
        self._stack.enter_context(_environment_restored())
        with _interrupts_deferred():
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=MEMORY_LIMIT // workers,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.CRITICAL,
                preload=[WORKER_PRELOAD, *dask.config.get("distributed.worker.preload"), WORKER_IMPORTS],
            )
            self._stack.enter_context(cluster)
            self._stack.push(partial(_close_quickly, cluster))
            return self._stack.enter_context(Client(cluster, set_as_default=False))

    def _attach(self, given: Client | str) -> Client:
        if isinstance(given, str):
            # A client that loses its scheduler logs pages of tracebacks, where gdask has one line to say.
            logger = logging.getLogger("distributed.client")
            self._stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            try:
                connected = Client(given, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"{given}: no Dask scheduler answers there.") from error
            client = self._stack.enter_context(connected)
        else:
            client = given
        self._checked = set(client.nthreads())
        require_same_python(client)
        # Workers that come later are checked by their first task.
        for answer in client.run(serialize_task("check", self.check, _nothing), on_error="return").values():
            if isinstance(answer, GdaskError | ImportError):
                raise answer if isinstance(answer, GdaskError) else GdaskError(str(answer))
        return client


def _nothing() -> None:
    pass


def _has_dashboard(client: Client) -> bool:
    """Whether the scheduler serves a dashboard. Dask gives a link even without bokeh."""
    # A lambda is sent whole, so the scheduler need not have gdask.
    return bool(
        client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.http_application.applications))
    )


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Restores variables such as OMP_NUM_THREADS, which Dask sets in this process for new workers."""
    names = [
        *dask.config.get("distributed.nanny.pre-spawn-environ"),
        "PYTHONHASHSEED",
        "__DASK_PARENT_PID",
        "DASK_PARENT",
    ]
    before = {name: os.environ[name] for name in names if name in os.environ}
    try:
        yield
    finally:
        for name in set(names) - set(before):
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Hides the user's script, which each new worker would import, and so start the run again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Holds back Ctrl-C and SIGTERM, since Dask cannot close a cluster that has half started.

    Ctrl-C reaches the workers too, but stopping is the driver's job: they inherit the mask, and keep it.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would clear the mask.
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number)) for number in STOP_SIGNALS
    }
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _close_quickly(cluster: LocalCluster, failure: type[BaseException] | None, *_: object) -> None:
    """After a failure, closes the workers without waiting for their tasks, which are safe to kill."""

    async def close() -> None:
        nannies = cluster.workers.values()
        await asyncio.gather(
            *(nanny.close(timeout=QUICK_CLOSE_SECONDS) for nanny in nannies), return_exceptions=True
        )

    if failure:
        cluster.sync(close)
