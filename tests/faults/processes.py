"""Drivers, schedulers and workers as processes of their own."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.faults import traps

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
PATIENCE_SECONDS = 240
# Forked from a process that has imported these, a driver or a new worker starts ten times sooner.
IMPORTED = ["gdask.pipeline.run", "gdask.cli.main", "gdask.cli.progress", "gdask.cli.run_summary", "s3fs"]
FORKING = {"DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD": "forkserver"}
PRELOAD_NANNY = f"import distributed.utils as u; u.get_mp_context().set_forkserver_preload({IMPORTED})"


def wait_until(condition):
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.05)


def plain_environment():
    """Without any credential or endpoint of the person who runs the tests."""
    kept = {
        key: value for key, value in os.environ.items() if not key.startswith(("AWS_", "FSSPEC_", "DASK_"))
    }
    return kept | {"AWS_EC2_METADATA_DISABLED": "true", "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}


class Program:
    """One of the environment's programs, with all that it starts. A context manager."""

    def __init__(self, command, folder, environment=None):
        (folder / "tmp").mkdir(parents=True, exist_ok=True)
        self.tmp, self._log = folder / "tmp", folder / "log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [BIN / command[0], *map(str, command[1:])],
                cwd=folder,
                env=plain_environment() | {"TMPDIR": str(self.tmp)} | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A job in the background inherits SIG_IGN.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def log(self):
        return self._log.read_text()

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def family(self):
        """Its living processes, orphans included."""
        members = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
        return members

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Driver:
    """The `gdask` command in a forked process."""

    def __init__(self, arguments, folder, environment=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(IMPORTED)
        self._log = folder / f"driver-{time.monotonic_ns()}.log"
        environment = plain_environment() | (environment or {})
        self.process = context.Process(
            target=_main, args=([*map(str, arguments)], folder, self._log, environment)
        )
        self.process.start()

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def wait(self):
        self.process.join(PATIENCE_SECONDS)
        assert self.process.exitcode is not None, self.log
        return self.process.exitcode

    def succeeds(self):
        assert self.wait() == 0, self.log
        return self.log

    def fails(self, status):
        assert self.wait() == status, self.log
        assert "Traceback" not in self.log, self.log
        return self.log


def _main(arguments, folder, log, environment):
    import fsspec.config

    from gdask.cli.main import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    fsspec.config.conf.clear()
    fsspec.config.set_conf_env(fsspec.config.conf)
    output = os.open(log, os.O_WRONLY | os.O_CREAT)
    os.dup2(output, 1)
    os.dup2(output, 2)
    (folder / "driver").write_text(str(os.getpid()))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background inherits SIG_IGN.
    traps.dask_setup(None)
    sys.argv = ["gdask", *arguments]
    try:
        main()
    finally:
        gc.collect()  # A forked process skips the finalizers that a real one runs at its exit.
