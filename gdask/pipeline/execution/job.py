"""Runs on the cluster whatever work a store lacks, and isolates the items that crash their workers."""

import pickle
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import ceil, isqrt
from typing import Any, Protocol, TypeVar

import dask
import dask.bag

from gdask.config import Config, changed_settings
from gdask.errors import GdaskError
from gdask.pipeline.execution.cluster import Cluster
from gdask.pipeline.execution.serialization import serialize_task
from gdask.pipeline.execution.submission import Task, outcomes
from gdask.pipeline.execution.tasks import Output, run_task
from gdask.pipeline.progress import Progress
from gdask.store.inventory import Inventory
from gdask.store.location import Location
from gdask.store.segments import Segment, write_segment
from gdask.store.steps import step_key

# Batches are small enough to share a small collection out, and few enough for the scheduler in a large one.
LEAST_BATCHES, USUAL_BATCH, MOST_BATCHES = 16, 128, 4000
BATCHES_A_BAG = 32
# When this many items have died with their workers and none has succeeded, the items are not at fault.
MOST_SUSPECTS = 16


class Keyed(Protocol):
    """An item of work."""

    @property
    def key(self) -> str: ...


Item = TypeVar("Item", bound=Keyed)


@dataclass(frozen=True)
class Job:
    """What every stage works with: the store, the settings, the cluster and the progress."""

    location: Location
    config: Config
    inventory: Inventory
    cluster: Cluster
    progress: Progress

    def key(self, step: str, *inputs: object) -> str:
        """The key of a step's work on these inputs, under this job's settings."""
        return step_key(step, changed_settings(self.config), *inputs)

    def note(self, text: str) -> None:
        """Tell the user something."""
        self.progress.listener.note(text)

    def serialize_task(self, step: str, work: Callable[..., Any]) -> Callable[..., Any]:
        """A task's function as it is sent to a worker, which first checks that it can do the work."""
        return serialize_task(step, self.cluster.check, work)

    def ensure(self, stage: str, step: str, key: str, work: Callable[[], Output]) -> Segment:
        """The segment with this key, made by one task if the store lacks it."""
        if key not in self.inventory:
            function = self.serialize_task(step, partial(run_task, self.location, step, work))
            self.require(stage, lambda: [Task(dask.delayed(function, name=step, pure=False)(), 0)])
        return self.inventory.segment_of(key)

    def keep(self, step: str, output: Output) -> Segment:
        """Store what the driver itself has made."""
        path = write_segment(self.location, step, output.keys, output.arrays, 0, output.about)
        self.inventory.add(segment := Segment.open(self.location, path))
        return segment

    def ensure_items(
        self,
        stage: str,
        step: str,
        items: Sequence[Item],
        work: Callable[[list[Item]], Output],
        peers: Sequence[str] = (),
    ) -> list[Item]:
        """Have `work` done for each item that the store lacks. Returns those that kill a worker alone.

        `peers` are the keys of more such items. If the store has any of them, the work itself is sound.
        """
        missing = list({item.key: item for item in items if item.key not in self.inventory}.values())
        self.progress.advance(stage, len(items) - len(missing), 0)
        size = max(min(ceil(len(missing) / LEAST_BATCHES), USUAL_BATCH), ceil(len(missing) / MOST_BATCHES), 1)
        waiting, suspects = [self._bag_tasks(step, missing, work, size)], list[Item]()

        def require_a_success() -> None:
            if not any(key in self.inventory for key in (*peers, *(item.key for item in items))):
                raise _dying(stage)

        with closing(self._killed(stage, waiting)) as killed:
            for task in killed:
                if task.size > 1:
                    # By the root, which takes few rounds of crashes and leaves few small segments.
                    part = isqrt(task.size) if task.size > 8 else 1
                    waiting.append(self._bag_tasks(step, task.items, work, part))
                    continue
                suspects += task.items
                if len(suspects) == MOST_SUSPECTS:
                    require_a_success()
        # A crash also takes down the innocent tasks that wait on that worker.
        alone = self._killed(stage, [self._bag_tasks(step, suspects, work, 1)], alone=True)
        crashers = [task.items[0] for task in alone]
        if len(crashers) > 1:
            require_a_success()
        return crashers

    def _bag_tasks(
        self, step: str, items: list[Item], work: Callable[[list[Item]], Output], size: int
    ) -> Iterator[Task]:
        batches = [items[start : start + size] for start in range(0, len(items), size)]
        for start in range(0, len(batches), BATCHES_A_BAG):
            some = batches[start : start + BATCHES_A_BAG]
            # A fresh name, or the scheduler would take a second attempt for the first.
            function = self.serialize_task(
                step, partial(_run_batch, secrets.token_hex(8), self.location, step, work)
            )
            bag = dask.bag.from_sequence(map(pickle.dumps, some), partition_size=1).map(function)
            for batch, partition in zip(some, bag.to_delayed(), strict=True):
                yield Task(partition, len(batch), batch)

    def require(self, stage: str, tasks: Callable[[], Iterable[Task]]) -> None:
        """Run the tasks that `tasks` gives as still to be done. None may be set aside, as an image may."""
        # A task that died is tried again alone, where nothing else competes for the memory. The rest go on
        # as before, since on a cluster of borrowed machines some workers die for no fault of their tasks.
        while True:
            with closing(self._killed(stage, [iter(tasks())])) as killed:
                suspects = list(islice(killed, MOST_SUSPECTS))
            with closing(self._killed(stage, [map(Task.again, suspects)], alone=True)) as killed:
                if next(killed, None):
                    raise _dying(stage)
            if len(suspects) < MOST_SUSPECTS:
                return

    def _killed(
        self, stage: str, waiting: list[Iterator[Task]], alone: bool = False
    ) -> Generator[Task, None, None]:
        """Add each task's segment to the inventory, and give the tasks that died with their workers."""
        with closing(outcomes(self.cluster, waiting, alone)) as finished:
            for task, path in finished:
                if path is None:
                    yield task
                    continue
                self.inventory.add(segment := Segment.open(self.location, path))
                self.progress.advance(stage, task.size, segment.cpu_seconds)


def _dying(stage: str) -> GdaskError:
    return GdaskError(
        f"Workers keep dying in the stage {stage}, most likely for want of memory. "
        "Repeat the command with fewer or larger workers; finished work is kept."
    )


def _run_batch(
    attempt: str, location: Location, step: str, work: Callable[[list[Item]], Output], batch: bytes
) -> str:
    return run_task(location, step, work, pickle.loads(batch))
