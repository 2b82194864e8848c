"""Faults that spring when a process opens a file, through Python's audit hook. gdask knows nothing of them.

Dask preloads this module into the test cluster's workers, and a forked driver sets it up too.
"""

import json
import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

# A test's files lie in a folder of this name, beside the trap and the log of photographs read.
ARENA = "arena"
HOLD_SECONDS = 120
WORKER_BYTES = 900_000_000  # the memory limit of the test cluster's workers


def dask_setup(worker):
    sys.addaudithook(_on_event)


def _on_event(event, arguments):
    if event not in ("open", "os.remove") or not isinstance(arguments[0], str | Path):
        return
    outside, inside, name = str(arguments[0]).partition(f"/{ARENA}/")
    if not inside:
        return
    folder = Path(outside)
    if event == "open" and name.endswith(".jpg"):
        with (folder / "read").open("a") as log:
            log.write(Path(name).name + "\n")
        if "crasher" in name:
            os.kill(os.getpid(), signal.SIGKILL)
        if "glutton" in name:
            _hoard = [b"x" * (WORKER_BYTES // 20) for _ in range(20)]
            time.sleep(HOLD_SECONDS)  # Until the nanny notices, and kills this process.
    elif event == "os.remove" or "w" in str(arguments[1]):
        with suppress(FileNotFoundError):
            _spring(folder, name, **json.loads((folder / "trap").read_text()))


def _spring(folder, name, step, after, action):
    """At the worst moment: when all of a segment but its marker is written, or a marker is to be removed."""
    pattern = r"\w+/\w+/zarr\.json" if step == "removal" else rf"{step}(/\w+/zarr\.json)?\.\w+\.partial"
    if not re.fullmatch(f"store/{pattern}", name):
        return
    if len(list((folder / ARENA / "store").glob(f"{step}/*/zarr.json"))) < after:
        return
    (folder / "trap").unlink()  # Only one process or thread succeeds.
    if action == "kill the driver":
        os.kill(int((folder / "driver").read_text()), signal.SIGKILL)
    else:
        (folder / "sprung").write_text(str(os.getpid()))
        give_up = time.monotonic() + HOLD_SECONDS
        while (folder / "sprung").exists() and time.monotonic() < give_up:
            time.sleep(0.02)
