"""Runs one task on its worker, and writes its output as a segment."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gdask.arrays import Arrays
from gdask.pipeline.execution.worker_limits import limited_for_task
from gdask.store.location import Location
from gdask.store.segments import write_segment


@dataclass(frozen=True)
class Output:
    """What a task makes: the keys of its items, their arrays, and small facts for the marker."""

    keys: Sequence[str]
    arrays: Arrays
    about: Mapping[str, Any] = field(default_factory=dict)
    cpu_seconds: float = 0  # that earlier tasks spent on it


def run_task(location: Location, step: str, work: Callable[..., Output], *arguments: object) -> str:
    """Call `work`, store its output, and return the new segment's path, which is all that the driver gets."""
    with limited_for_task():
        started = time.thread_time()
        output = work(*arguments)
        spent = output.cpu_seconds + time.thread_time() - started
    return write_segment(location, step, output.keys, output.arrays, spent, output.about)
