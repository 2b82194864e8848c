"""The describe stage: turns each leaf's writing upright, and gives the leaf its row of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from gdask.arrays import stack
from gdask.catalogue.images_table import ImageRecord, images_table
from gdask.evidence.combined import Evidence, evidence_for
from gdask.fingerprints import fingerprint
from gdask.handwriting.description import describe_leaf
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.leaves import LeafItem, PreparedLeaf, process_leaves
from gdask.store.inventory import SegmentRow
from gdask.store.leaves import THUMBNAILS, Leaves
from gdask.store.location import Location
from gdask.store.manifest import Fitted
from gdask.store.segments import arrays_of


@dataclass(frozen=True)
class Described:
    """The numbered leaves of a run, with their rows stored."""

    leaves: Leaves
    key: str  # a digest of the leaves' names and rows
    turned: list[list[str]]  # for each leaf, as `Description.turned`


def describe_leaves(job: Job, leaves: Sequence[PreparedLeaf], fitted: Fitted) -> Described:
    """Describe the leaves that the store lacks, with the fitted models."""
    evidence = evidence_for(job.config.method)
    step = job.key("describe", fitted.method, evidence.versions)
    items = [LeafItem(fingerprint(step, leaf.content), leaf) for leaf in leaves]
    job.progress.begin("describe", len(items))
    way_up, model = (job.inventory[key].segment for key in (fitted.way_up, fitted.method))
    work = partial(_describe_batch, job.location, evidence, way_up, model)
    process_leaves(job, "describe", "describe", items, work)
    job.progress.finish("describe", job.inventory.cpu_seconds(item.key for item in items))

    places = [job.inventory[item.key] for item in items]
    key = fingerprint([(item.leaf.shelfmark, item.leaf.name, item.key) for item in items])
    turned = [job.inventory.segments[place.segment].about["turned"][place.row] for place in places]
    names = [(leaf.shelfmark, leaf.name) for leaf in leaves]
    return Described(list_leaves(job, key, names, places), key, turned)


def with_descriptions(
    images: pd.DataFrame, leaves: Sequence[PreparedLeaf], described: Described
) -> pd.DataFrame:
    """The images table with each image's leaf number, and the way up of its writing."""
    turned = np.full(len(images), "", object)
    turned[[image for leaf in leaves for image in leaf.images]] = list(chain.from_iterable(described.turned))
    inverted = pd.Series(turned, dtype="str").str.startswith("1")
    angle = images["angle"].mask(inverted, images["angle"] - 180 * np.sign(images["angle"] - 1e-9))
    names = pd.MultiIndex.from_tuples([(leaf.shelfmark, leaf.name) for leaf in leaves])
    numbers = names.get_indexer(pd.MultiIndex.from_frame(images[["shelfmark", "leaf"]]))
    return images_table(images.assign(angle=angle.round(2), turned=turned, leaf_number=numbers), ImageRecord)


def list_leaves(job: Job, key: str, names: Sequence[tuple[str, str]], places: Sequence[SegmentRow]) -> Leaves:
    """Store the leaves' names and where their rows lie, so that a task needs only one path."""
    paths, segments = np.unique([place.segment for place in places], return_inverse=True)
    key = job.key("leaves", key, paths.tolist())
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
    location: Location, evidence: Evidence, way_up: str, model: str, items: list[LeafItem]
) -> Output:
    models = arrays_of(location, way_up), evidence, arrays_of(location, model)
    descriptions = [describe_leaf(item.leaf.read(location), *models) for item in items]  # type: ignore[arg-type]
    rows = stack([each.row | {THUMBNAILS: each.thumbnails} for each in descriptions])
    about = {
        "turned": [each.turned for each in descriptions],
        "letters": [each.letters for each in descriptions],
    }
    return Output([item.key for item in items], rows, about)
