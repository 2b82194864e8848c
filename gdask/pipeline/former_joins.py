"""Remembers the joins that a store's earlier runs had, so that their addresses still lead somewhere."""

from contextlib import suppress

from gdask.annotations.leaf_identity import ANCHORS_JSON
from gdask.errors import DamagedStoreError
from gdask.pipeline.changes import named_joins
from gdask.store.location import Location
from gdask.store.manifest import Manifest, Paths


def former_joins(location: Location, earlier: Manifest | None, paths: Paths) -> dict[str, str]:
    """Each join that an earlier run had and the run of `paths` lacks: its id, and its anchors as JSON."""
    if not earlier:
        return {}
    present, former = named_joins(location, paths), {}
    # A damaged run is about to be replaced, and must not stop that.
    with suppress(DamagedStoreError):
        former = earlier.former_joins()
        if gone := {
            id: each for id, each in named_joins(location, earlier.run.paths).items() if id not in present
        }:
            finder = earlier.leaf_finder()
            for id, names in gone.items():
                former[id] = ANCHORS_JSON.dump_json(list(filter(None, map(finder.anchor, names)))).decode()
    return {id: anchors for id, anchors in sorted(former.items()) if id not in present}
