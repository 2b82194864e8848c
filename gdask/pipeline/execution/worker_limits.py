"""Tunes a worker's process for gdask's tasks while any is running, and then puts it back as it was.

The worker may be the user's own, or a thread of the user's program.
"""

import ctypes
import os
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import cv2
from threadpoolctl import ThreadpoolController

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD = -1, -2, -3  # the parameters of glibc's mallopt
GLIBC_DEFAULT = 128 << 10  # of each
KEPT_BYTES = {TRIM_THRESHOLD: 256 << 20, TOP_PAD: 64 << 20, MMAP_THRESHOLD: 32 << 20}
VARIABLES = {
    TRIM_THRESHOLD: "MALLOC_TRIM_THRESHOLD_",
    TOP_PAD: "MALLOC_TOP_PAD_",
    MMAP_THRESHOLD: "MALLOC_MMAP_THRESHOLD_",
}

_lock, _undo = threading.Lock(), ExitStack()
_tasks = 0


@contextmanager
def limited_for_task() -> Iterator[None]:
    """Limit OpenCV, BLAS and OpenMP to one thread.

    Dask fills the cores, and sums would differ in their last bits with the number of threads.
    """
    global _tasks
    libraries = _loaded_libraries(len(sys.modules))
    with _lock:
        if not _tasks:
            _undo.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
            _undo.enter_context(_keeping_freed_memory())
        _tasks += 1
        # By every task, since an earlier one may have loaded another library.
        if any(each["num_threads"] > 1 for each in libraries.select(user_api="blas").info()):
            _undo.enter_context(libraries.select(user_api="blas").limit(limits=1))
    try:
        # OpenMP's limit belongs to the calling thread, and the others to the process.
        with libraries.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _tasks -= 1
            if not _tasks:
                _undo.close()


@lru_cache(maxsize=1)
def _loaded_libraries(modules: int) -> ThreadpoolController:
    """Looking them up takes milliseconds, so it is done again only when a module has been imported."""
    return ThreadpoolController()


@contextmanager
def _keeping_freed_memory() -> Iterator[None]:
    """Dask has glibc hand back every large array at once. Faulting them in again took a third of a run."""
    if platform.libc_ver()[0] != "glibc" or VARIABLES[TRIM_THRESHOLD] not in os.environ:
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    for parameter, size in KEPT_BYTES.items():
        mallopt(parameter, size)
    try:
        yield
    finally:
        for parameter, variable in VARIABLES.items():
            mallopt(parameter, int(os.environ.get(variable) or GLIBC_DEFAULT))
