"""The stage that turns each leaf's writing upright and gives it its row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gdask.arrays import stack
from gdask.errors import GdaskError
from gdask.fingerprints import fingerprint
from gdask.handwriting.description import describe_leaf
from gdask.handwriting.methods import method_for
from gdask.handwriting.protocol import Method
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.leaves import LeafItem, PreparedLeaf
from gdask.store.inventory import SegmentRow
from gdask.store.leaves import THUMBNAILS, Leaves
from gdask.store.location import Location
from gdask.store.manifest import Fitted
from gdask.store.segments import arrays_of


@dataclass(frozen=True)
class Described:
    leaves: Leaves
    key: str  # a digest of the leaves' names and rows
    turned: list[list[str]]  # for each leaf, as `Description.turned`


def describe_leaves(job: Job, leaves: Sequence[PreparedLeaf], fitted: Fitted) -> Described:
    items = [LeafItem(fingerprint("describe", fitted.method, leaf.content), leaf) for leaf in leaves]
    job.progress.begin("describe", len(items))
    way_up, model = (job.inventory[key].segment for key in (fitted.way_up, fitted.method))
    work = partial(_describe_batch, job.location, method_for(job.config.method), way_up, model)
    if crashers := job.ensure_items("describe", "describe", items, work):
        raise GdaskError(
            f"{crashers[0].leaf.shelfmark}: this leaf crashes its worker. Give workers more memory."
        )
    job.progress.finish("describe", job.inventory.cpu_seconds(item.key for item in items))

    places = [job.inventory[item.key] for item in items]
    key = fingerprint([(item.leaf.shelfmark, item.leaf.name, item.key) for item in items])
    turned = [job.inventory.segments[place.segment].about["turned"][place.row] for place in places]
    names = [(leaf.shelfmark, leaf.name) for leaf in leaves]
    return Described(list_leaves(job, key, names, places), key, turned)


def list_leaves(job: Job, key: str, names: Sequence[tuple[str, str]], places: Sequence[SegmentRow]) -> Leaves:
    """Store the leaves' order, so that a task needs only its path."""
    paths, segments = np.unique([place.segment for place in places], return_inverse=True)
    key = fingerprint("leaves", key, paths.tolist())
    if key not in job.inventory:
        shelfmarks, leaves = np.array(names, object).T
        arrays = {
            "shelfmark": shelfmarks,
            "leaf": leaves,
            "shelf": np.cumsum([0, *(shelfmarks[1:] != shelfmarks[:-1])], dtype=np.int32),
            "letters": np.array([job.inventory.segments[path].about["letters"][row] for path, row in places]),
            "place": np.stack([segments, [place.row for place in places]], axis=1).astype(np.int32),
        }
        job.keep("leaves", Output([key], arrays, {"count": len(names), "describe": paths.tolist()}))
    return Leaves(job.inventory.segment_of(key))


def _describe_batch(
    location: Location, method: Method, way_up: str, model: str, items: list[LeafItem]
) -> Output:
    descriptions = [
        describe_leaf(
            item.leaf.read(location), arrays_of(location, way_up), method, arrays_of(location, model)
        )
        for item in items
    ]
    rows = stack([each.row | {THUMBNAILS: each.thumbnails} for each in descriptions])
    about = {
        "turned": [each.turned for each in descriptions],
        "letters": [each.letters for each in descriptions],
    }
    return Output([item.key for item in items], rows, about)
