"""Maps a function over all queries in blocks, as a Dask array."""

import secrets
from collections.abc import Callable, Iterator
from functools import partial

import dask.array
import numpy as np

from gdask.fingerprints import fingerprint
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.submission import Task
from gdask.pipeline.execution.tasks import Output, run_task
from gdask.store.location import Location
from gdask.store.segments import Segment


def for_each_block(
    job: Job,
    stage: str,
    step: str,
    key: str,
    blocks: list[range],
    work: Callable[[str, range], Output],
    counts: bool = True,
) -> list[Segment]:
    """A segment for each block of queries. `work(key, block)` makes those that the store lacks.

    If the work `counts`, each query is a unit of the stage's progress.
    """
    keys = [fingerprint(key, block.start, block.stop) for block in blocks]
    job.progress.advance(
        stage, counts * sum(len(b) for b, k in zip(blocks, keys, strict=True) if k in job.inventory), 0
    )

    def tasks() -> Iterator[Task]:
        queries = dask.array.arange(blocks[-1].stop, chunks=len(blocks[0]))
        function = job.serialize_task(step, partial(_run_block, job.location, step, key, work))
        name = f"{step}-{secrets.token_hex(8)}"
        paths = queries.map_blocks(function, name=name, chunks=(1,), meta=np.empty(0, object))
        for block, block_key, path in zip(blocks, keys, paths.to_delayed(), strict=True):
            if block_key not in job.inventory:
                yield Task(path, counts * len(block))

    job.require(stage, tasks)
    return [job.inventory.segment_of(block_key) for block_key in keys]


def _run_block(
    location: Location, step: str, key: str, work: Callable[[str, range], Output], queries: np.ndarray
) -> np.ndarray:
    block = range(int(queries[0]), int(queries[-1]) + 1)
    return np.array(
        [run_task(location, step, work, fingerprint(key, block.start, block.stop), block)], object
    )
