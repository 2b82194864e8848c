"""Compute what a store lacks. Resuming, adding images and changing a setting all come down to that."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import ceil
from typing import Any, NamedTuple, Protocol, TypeVar

import dask
import dask.bag
from dask.delayed import Delayed
from distributed import KilledWorker, as_completed
from distributed.scheduler import NoWorkerError

from gdask.config import Config
from gdask.errors import GdaskError
from gdask.pipeline.cluster import Cluster
from gdask.pipeline.progress import Progress
from gdask.pipeline.tasks import Output, perform
from gdask.store.inventory import Inventory
from gdask.store.location import Location
from gdask.store.segments import Segment, write_segment

# Batches are small enough to share a small collection out, and few enough for the scheduler in a large one.
LEAST_BATCHES, USUAL_BATCH, MOST_BATCHES = 16, 128, 4000
BATCHES_A_BAG = 32
# The scheduler is given this many tasks, or four for each thread, and more as they finish.
IN_FLIGHT = 256


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


Item = TypeVar("Item", bound=Keyed)


class Task(NamedTuple):
    path: Delayed  # of the segment that it writes
    size: int  # in the units of its stage's progress
    items: Any = None


@dataclass(frozen=True)
class Job:
    location: Location
    config: Config
    inventory: Inventory
    cluster: Cluster
    progress: Progress

    def note(self, text: str) -> None:
        self.progress.listener.note(text)

    def ensure(self, stage: str, step: str, key: str, work: Callable[[], Output]) -> Segment:
        """A segment that one task makes."""
        if key not in self.inventory:
            function = dask.delayed(partial(perform, self.location, step, work), name=step, pure=False)
            self.require(stage, lambda: [Task(function(), 0)])
        return self.inventory.segment_of(key)

    def keep(self, step: str, output: Output) -> Segment:
        """Store what the driver itself has made."""
        path = write_segment(self.location, step, output.keys, output.arrays, 0, output.about)
        self.inventory.add(segment := Segment.open(self.location, path))
        return segment

    def ensure_items(
        self, stage: str, step: str, items: Sequence[Item], work: Callable[[list[Item]], Output]
    ) -> list[Item]:
        """Have `work` done for every item that the store lacks. Returns those that kill a worker even alone."""
        missing = list({item.key: item for item in items if item.key not in self.inventory}.values())
        self.progress.advance(stage, len(items) - len(missing), 0)
        batch = max(
            min(ceil(len(missing) / LEAST_BATCHES), USUAL_BATCH), ceil(len(missing) / MOST_BATCHES), 1
        )
        # A crash also takes down the innocent tasks that wait on that worker.
        for size, in_flight in ((batch, IN_FLIGHT), (1, IN_FLIGHT), (1, 1)):
            killed = self.compute(stage, self._bag_tasks(step, missing, work, size), in_flight)
            missing = [item for task in killed for item in task.items]
        return missing

    def _bag_tasks(
        self, step: str, items: list[Item], work: Callable[[list[Item]], Output], size: int
    ) -> Iterator[Task]:
        for start in range(0, len(items), size * BATCHES_A_BAG):
            some = items[start : start + size * BATCHES_A_BAG]
            # A fresh name, or the scheduler would take a second attempt for the first.
            function = partial(_perform_batch, secrets.token_hex(8), self.location, step, work)
            bag = dask.bag.from_sequence(some, partition_size=size).map_partitions(function)
            for index, partition in enumerate(bag.to_delayed()):
                batch = some[index * size : (index + 1) * size]
                yield Task(partition, len(batch), batch)

    def require(self, stage: str, tasks: Callable[[], Iterable[Task]]) -> None:
        """`tasks` gives what is still to be done. None of it depends on one image, so none may be set aside."""
        if self.compute(stage, tasks()) and self.compute(stage, tasks(), in_flight=1):
            raise GdaskError(
                f"Workers keep dying in the stage {stage}, most likely for want of memory. "
                "Repeat the command with fewer or larger workers; finished work is kept."
            )

    def compute(self, stage: str, tasks: Iterable[Task], in_flight: int = IN_FLIGHT) -> list[Task]:
        """Add each task's segment to the inventory, and return the tasks that died with their workers."""
        waiting, killed = iter(tasks), []
        first = next(waiting, None)
        if first is None:
            return []
        client = self.cluster.connect()
        if in_flight > 1:
            in_flight = max(in_flight, 4 * sum(client.nthreads().values()))
        running = {client.compute(task.path): task for task in (first, *islice(waiting, in_flight - 1))}
        finished = as_completed(running, loop=client.loop)
        try:
            for future in finished:
                task = running.pop(future)
                try:
                    result = future.result()
                    segment = Segment.open(self.location, result if isinstance(result, str) else result[0])
                    self.inventory.add(segment)
                    self.progress.advance(stage, task.size, segment.cpu_seconds)
                except KilledWorker:
                    killed.append(task)
                except (NoWorkerError, CancelledError) as error:
                    raise GdaskError(
                        "The cluster has gone. Repeat the command; finished work is kept."
                    ) from error
                future.release()
                for following in islice(waiting, 1):
                    running[future := client.compute(following.path)] = following
                    finished.add(future)
        finally:
            client.cancel(list(running))
        return killed


def _perform_batch(
    attempt: str, location: Location, step: str, work: Callable[[list[Item]], Output], items: Iterable[Item]
) -> list[str]:
    return [perform(location, step, work, list(items))]
