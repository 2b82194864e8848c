"""Shows a run's progress on standard error."""

import time

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from gdask.cli.printing import say, without_controls

LOG_SECONDS = 30


class ProgressDisplay:
    """A run's listener: a bar for each stage in a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
        self._bars = Progress("{task.description:<9}", *columns, console=console, refresh_per_second=4)
        self._is_live = console.is_terminal
        self._tasks: dict[str, TaskID] = {}
        self._last_line, self._logged = "", time.monotonic()

    def __enter__(self) -> "ProgressDisplay":
        if self._is_live:
            self._bars.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_live:
            self._bars.stop()

    def note(self, text: str) -> None:
        """Print a message above the bars."""
        self._bars.console.out(without_controls(text), highlight=False)

    def stage(self, name: str, done: int, total: int) -> None:
        """Update a stage's progress."""
        if name not in self._tasks:
            self._tasks[name] = self._bars.add_task(name)
        self._bars.update(self._tasks[name], completed=done, total=total)
        line = f"{name}: {done:,} of {total:,}"
        is_due = done == total or time.monotonic() - self._logged > LOG_SECONDS
        if not self._is_live and is_due and line != self._last_line:
            say(line)
            self._last_line, self._logged = line, time.monotonic()
