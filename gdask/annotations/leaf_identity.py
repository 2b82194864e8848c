"""Recognises a renamed leaf by its photographs, so that verdicts and known joins follow it.

Names change: a canvas is inserted, a shelfmark is corrected, a second library brings the same one. So
whatever is said of a leaf is kept with an anchor, which needs nothing from the store in which it was made.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter

from gdask.annotations.relations import Anchor, LeafName, PhotographId
from gdask.arrays import offsets
from gdask.deferred import pd

# What a LeafFinder reads of the images table.
COLUMNS = ("shelfmark", "leaf", "status", *PhotographId._fields)
ANCHOR_JSON, ANCHORS_JSON = TypeAdapter(Anchor), TypeAdapter(list[Anchor])


class LeafFinder:
    """Converts between one run's names and anchors.

    `former` holds, for each name that has stopped standing for a leaf in the store's runs so far, the first
    leaf that it stood for. It serves verdicts that have no anchor of their own.
    """

    def __init__(self, images: pd.DataFrame, former: Iterable[Anchor] = ()) -> None:
        self.images = images[list(COLUMNS)].reset_index(drop=True)
        self.former = {anchor.name: anchor for anchor in former}
        self._columns = {name: self.images[name].array for name in COLUMNS}
        self._indexes: dict[str, tuple[pd.Index, np.ndarray, np.ndarray]] = {}
        self._leaves: dict[LeafName, list[LeafName]] = {}

    def anchor(self, name: LeafName) -> Anchor | None:
        """The photographs with writing of a leaf, or of a whole shelfmark. None if there is none."""
        image, url, digest, status, leaf = (
            self._columns[column] for column in (*PhotographId._fields, "status", "leaf")
        )
        photographs = tuple(
            PhotographId(image[row], url[row], "" if digest[row] in self._shared_digests else digest[row])
            for row in self._rows("shelfmark", name[0])
            if name[1] in ("", leaf[row]) and status[row] == "ok"
        )
        return Anchor(name, photographs) if photographs else None

    def leaves(self, name: LeafName) -> list[LeafName]:
        """The written leaves that a name stands for: itself, or those of a whole shelfmark."""
        if name not in self._leaves:
            status, leaf = self._columns["status"], self._columns["leaf"]
            written = dict.fromkeys(
                leaf[row] for row in self._rows("shelfmark", name[0]) if status[row] == "ok"
            )
            self._leaves[name] = [(name[0], each) for each in written if name[1] in ("", each)]
        return self._leaves[name]

    def find(self, anchor: Anchor) -> LeafName | None:
        """The present name of the anchor's leaf or shelfmark, or None if no writing of it is left."""
        if self.anchor(anchor.name) == anchor:
            return anchor.name
        best = max(self._candidates(anchor), key=lambda candidate: candidate[0], default=None)
        return best[1] if best else next(self._through_copies(anchor), None)

    def following(self, earlier: LeafFinder) -> LeafFinder:
        """This run's finder, with the former names of the run before and those that have changed since."""
        same = ["shelfmark", "leaf", "image", "digest", "status"]
        written = earlier.images[earlier.images["status"] == "ok"]
        merged = written.merge(self.images[same].drop_duplicates(), "left", on=same, indicator=True)
        names = merged.loc[merged["_merge"] == "left_only", ["shelfmark", "leaf"]].drop_duplicates()
        changed = list(filter(None, map(earlier.anchor, names.itertuples(index=False, name=None))))
        finder = LeafFinder(self.images, changed)
        former = {anchor.name: anchor for anchor in changed if finder.find(anchor) != anchor.name}
        return LeafFinder(self.images, (former | earlier.former).values())

    def _candidates(self, anchor: Anchor) -> Iterator[tuple[tuple[int, ...], LeafName]]:
        """Each leaf that may be the anchor's, and how well it agrees.

        Pixels count most. Without them, as when a photograph is replaced, two of the image's name, its
        address and the leaf's name must agree. Of a leaf that was split, the part that keeps the name wins,
        or else the first.
        """
        # If one side is still in its file, the files were not renumbered, and their names count as pixels do.
        is_in_place = any(
            self._columns["digest"][row] == photograph.digest
            for photograph in anchor.photographs
            for row in self._rows("image", photograph.image)
        )
        for position, photograph in enumerate(anchor.photographs):
            stated = [(column, value) for column, value in photograph._asdict().items() if value]
            for row in sorted({row for column, value in stated for row in self._rows(column, value)}):
                shelfmark, leaf, status, image, url, digest = (each[row] for each in self._columns.values())
                name = shelfmark, leaf if anchor.name[1] else ""
                pixels = digest == photograph.digest
                place = (image == photograph.image) + (url == photograph.url)
                # Where files are numbered by position, a file takes over the pixels of its neighbour.
                is_new = self._former_images.get(digest, image) == image
                if status == "ok" and (pixels or (is_new and place + (name == anchor.name) >= 2)):
                    same_name = name == anchor.name, leaf == anchor.name[1]
                    yield (pixels or is_in_place, place, *same_name, pixels, -position), name

    def _through_copies(self, anchor: Anchor) -> Iterator[LeafName]:
        """The leaf of a photograph that is now skipped for a better copy, whose names it bears."""
        for photograph in anchor.photographs:
            for row in self._rows("image", photograph.image):
                shelfmark, leaf, status, *_ = (each[row] for each in self._columns.values())
                # A leaf that was named after its only image is now named after the better one.
                name = shelfmark, leaf if anchor.name[1] == photograph.image else anchor.name[1]
                if status == "skipped" and self.anchor(name):
                    yield name

    def _rows(self, column: str, value: str) -> list[int]:
        if column not in self._indexes:
            codes, values = pd.factorize(self.images[column])
            self._indexes[column] = values, np.argsort(codes, kind="stable"), offsets(np.bincount(codes))
        values, order, starts = self._indexes[column]
        if value not in values:
            return []
        code = values.get_loc(value)
        return order[starts[code] : starts[code + 1]].tolist()

    @cached_property
    def _shared_digests(self) -> set[str]:
        digests = self.images.drop_duplicates("image")["digest"]
        return set(digests[digests.duplicated()])

    @cached_property
    def _former_images(self) -> dict[str, str]:
        return {each.digest: each.image for anchor in self.former.values() for each in anchor.photographs}
