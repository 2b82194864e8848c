"""What every task does on its worker: one thread, a clock, and one segment at the end."""

import ctypes
import platform
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from gdask.arrays import Arrays
from gdask.store.location import Location
from gdask.store.segments import write_segment


@dataclass(frozen=True)
class Output:
    keys: Sequence[str]
    arrays: Arrays
    about: Mapping[str, Any] = field(default_factory=dict)
    cpu_seconds: float = 0  # that earlier tasks spent on it


def run_task(location: Location, step: str, work: Callable[..., Output], *arguments: object) -> str:
    """Only the new segment's path goes back to the driver."""
    _use_one_thread(threading.get_ident(), len(sys.modules))
    keep_freed_memory()
    started = time.thread_time()
    output = work(*arguments)
    spent = output.cpu_seconds + time.thread_time() - started
    return write_segment(location, step, output.keys, output.arrays, spent, output.about)


@cache
def _use_one_thread(thread: int, modules: int) -> None:
    """Dask spreads the work over the cores, and sums would differ in their last bits with the threads.

    OpenMP's limit holds for one thread, and every limit only for the libraries that are already loaded.
    """
    cv2.setNumThreads(1)
    threadpool_limits(1)


@cache
def keep_freed_memory() -> None:
    """Dask has glibc hand back every large array at once. Faulting them in again took a third of a run."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # mallopt's parameters
        for parameter, size in ((trim_threshold, 256 << 20), (top_pad, 64 << 20), (mmap_threshold, 32 << 20)):
            ctypes.CDLL(None).mallopt(parameter, size)
