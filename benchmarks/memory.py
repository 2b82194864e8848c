"""Watch the memory of a benchmark's processes."""

import threading
import time
from collections import defaultdict
from contextlib import suppress

import psutil


class MemoryWatch(threading.Thread):
    """The most private memory that a driver, by default this process, and any of its workers have held."""

    def __init__(self, pid: int | None = None) -> None:
        super().__init__(daemon=True)
        self._driver, self._peaks = psutil.Process(pid), defaultdict[str, int](int)
        self.start()

    def run(self) -> None:
        while self._driver.is_running():
            with suppress(psutil.Error):
                for process in (self._driver, *self._driver.children(recursive=True)):
                    memory, role = process.memory_info(), "driver" if process is self._driver else "worker"
                    self._peaks[role] = max(self._peaks[role], memory.rss - memory.shared)
            time.sleep(0.25)

    def __str__(self) -> str:
        return ", ".join(f"{role} {peak >> 20:,} MB" for role, peak in self._peaks.items())
