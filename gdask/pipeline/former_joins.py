"""Remembers the joins that a store's earlier runs had, so that their addresses still lead somewhere."""

from contextlib import suppress

import pandas as pd

from gdask.annotations.leaf_identity import ANCHORS_JSON
from gdask.annotations.relations import LeafName
from gdask.errors import DamagedStoreError
from gdask.results.partitions import labelled_parts
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.store.manifest import Manifest, Paths
from gdask.store.segments import Segment


def former_joins(location: Location, earlier: Manifest | None, paths: Paths) -> dict[str, str]:
    """Each join that an earlier run had and the run of `paths` lacks: its id, and its anchors as JSON."""
    if not earlier:
        return {}
    present, former = _joins(location, paths), {}
    # A damaged run is about to be replaced, and must not stop that.
    with suppress(DamagedStoreError):
        former = earlier.former_joins()
        if gone := {
            id: each for id, each in _joins(location, earlier.run.paths).items() if id not in present
        }:
            finder = earlier.leaf_finder()
            for id, names in gone.items():
                former[id] = ANCHORS_JSON.dump_json(list(filter(None, map(finder.anchor, names)))).decode()
    return {id: anchors for id, anchors in sorted(former.items()) if id not in present}


def _joins(location: Location, paths: Paths) -> dict[str, list[LeafName]]:
    if not paths.joins:
        return {}
    leaves = Leaves(Segment.open(location, paths.leaves))
    named = pd.DataFrame({"shelfmark": leaves.shelfmark, "leaf": leaves.leaf}).to_numpy()
    parts = labelled_parts(Segment.open(location, paths.joins).read("labels"), named, "J")
    return {id: list(map(tuple, named[members])) for id, members in zip(*parts, strict=True)}
