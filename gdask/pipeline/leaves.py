"""Gather prepared images into leaves."""

from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from gdask.fingerprints import fingerprint
from gdask.imaging.prepared import Writing
from gdask.store.inventory import SegmentRow
from gdask.store.location import Location
from gdask.store.prepared import open_prepared


@dataclass(frozen=True, slots=True)
class PreparedLeaf:
    shelfmark: str
    name: str
    content: str  # a digest of its pictures and the way that they were prepared
    images: tuple[int, ...]  # rows of the catalogue
    places: tuple[SegmentRow, ...]

    def read(self, location: Location) -> list[list[Writing]]:
        return [open_prepared(location, place.segment).writings(place.row) for place in self.places]


@dataclass(frozen=True, slots=True)
class LeafItem:
    """A leaf, and the key of some work on it."""

    key: str
    leaf: PreparedLeaf
    position: int = 0


def written_leaves(images: pd.DataFrame, way: str) -> list[PreparedLeaf]:
    """The leaves that have writing, in the catalogue's order."""
    written = images.loc[images["status"] == "ok", ["shelfmark", "leaf", "_digest", "_path", "_row"]]
    leaves = []
    for (shelfmark, name), rows in groupby(written.itertuples(name=None), key=lambda row: row[1:3]):
        numbers, _, _, digests, paths, places = zip(*rows, strict=True)
        leaves.append(
            PreparedLeaf(
                shelfmark, name, fingerprint(way, digests), numbers, tuple(map(SegmentRow, paths, places))
            )
        )
    return leaves
