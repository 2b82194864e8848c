"""The Dask cluster of a run: the user's own, or a local one that starts when there is first work for it."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

import dask
from distributed import Client, LocalCluster
from distributed.system import MEMORY_LIMIT

from gdask.errors import GdaskError, InputError

CONNECT_SECONDS = 30
WORKER_BYTES = 2 << 30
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
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500 ms",
    "distributed.admin.system-monitor.interval": "2 s",
}


class Cluster:
    """A context manager, which closes what it has started."""

    def __init__(self, client: Client | str | None, workers: int | None, note: Callable[[str], None]) -> None:
        self._given, self._workers, self._note = client, workers, note
        self.is_local = client is None
        self._stack = ExitStack()
        self.client: Client | None = None
        # What workers on other machines must be able to see.
        self.local_paths: Sequence[Path] = ()

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def connect(self) -> Client:
        if self.client is None:
            client = self._start() if self._given is None else self._join(self._given)
            self._note(f"Dashboard: {client.dashboard_link}")
            self.client = client
        return self.client

    def _start(self) -> Client:
        workers = self._workers or max(min(dask.system.CPU_COUNT, MEMORY_LIMIT // WORKER_BYTES), 1)
        self._stack.enter_context(dask.config.set(LOCAL_SETTINGS))
        self._stack.enter_context(_without_main_script())
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=MEMORY_LIMIT // workers,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
            preload=[__name__],
        )
        self._stack.enter_context(cluster)
        return self._stack.enter_context(Client(cluster, set_as_default=False))

    def _join(self, client: Client | str) -> Client:
        if isinstance(client, str):
            try:
                connected = Client(client, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"{client}: no Dask scheduler answers there.") from error
            client = self._stack.enter_context(connected)
        if not client.nthreads():
            self._note("Waiting for the cluster's first worker.")
            client.wait_for_workers(1)
        _check_workers(client, [str(path) for path in self.local_paths])
        return client


def _check_workers(client: Client, paths: list[str]) -> None:
    def probe() -> tuple[str | None, list[str]]:
        # A nested function travels whole, so it also runs where gdask is missing.
        from importlib import metadata, util
        from pathlib import Path

        found = util.find_spec("gdask") and metadata.version("gdask")
        return found, [path for path in paths if not Path(path).exists()]

    for worker, (theirs, unseen) in client.run(probe, on_error="ignore").items():
        if theirs != version("gdask"):
            has = f"gdask {theirs}" if theirs else "no gdask"
            raise GdaskError(
                f"The worker at {worker} has {has}, and this is {version('gdask')}. Install the same."
            )
        if unseen:
            raise InputError(
                f"{unseen[0]}: the worker at {worker} cannot see this path. "
                "Mount it there under the same name, or use object storage."
            )


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Each new worker would import the user's script, and so start the run again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def dask_setup(worker: object) -> None:
    """Dask calls this in each local worker. Ctrl-C reaches them too, but stopping is the driver's job."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
