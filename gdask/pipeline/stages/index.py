"""The step before the search of a very large collection: builds an index, or keeps the earlier one."""

from functools import partial

import numpy as np

from gdask.arrays import take
from gdask.matching.gallery import Gallery
from gdask.matching.index import Index
from gdask.matching.index_building import FIRST_MATCHES, build_index, relative_cost, tuned
from gdask.matching.search import Queries, search
from gdask.matching.updated_search import with_spare
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.store.segments import Segment

TUNING_QUERIES = 512
# It is built again when the number of leaves has changed by this share.
KEPT_WITHIN = 0.1
# An index that saves less is not worth the matches that it loses.
MOST_COST = 0.5


def ensure_index(
    job: Job, gallery: Gallery, measure: Segment, leaves_key: str, earlier: str
) -> Segment | None:
    """The index, which may be the segment `earlier`; or None, where the settings ask for the exact search."""
    settings, count = job.config.compare, len(gallery.leaves)
    if count < settings.index_from or settings.keep_matrix or job.config.method.name != "default":
        return None
    basis, before = job.key("index", measure.about["trained"]), job.inventory.segments.get(earlier)
    if before and before.about["basis"] == basis:
        if abs(count - before.about["leaves"]) <= KEPT_WITHIN * before.about["leaves"]:
            return before
        job.note(
            "The collection has changed in size, so its index is built again and all leaves are searched."
        )
    key = job.key("index", basis, leaves_key)
    index = job.ensure("compare", "index", key, partial(_build, key, basis, gallery, settings.top))
    if not pays(index):
        job.note("No index would find these leaves' first matches much sooner, so all pairs are searched.")
    return index


def pays(index: Segment) -> bool:
    """Whether the index is to be used."""
    return index.about["cost"] <= MOST_COST


def tuned_index(gallery: Gallery, top: int) -> Index:
    """An index for lists of this length, tuned on a sample of the leaves."""
    queries = np.sort(np.random.default_rng(1).permutation(len(gallery.leaves))[:TUNING_QUERIES])
    exact = search(gallery, Queries(queries, take(gallery.rows(), queries)), FIRST_MATCHES)
    return tuned(build_index(gallery), gallery, queries, exact, top)


def _build(key: str, basis: str, gallery: Gallery, top: int) -> Output:
    index = tuned_index(gallery, with_spare(top))
    about = {"basis": basis, "leaves": len(gallery.leaves), "cost": round(relative_cost(index), 3)}
    return Output([key], index.arrays, about)
