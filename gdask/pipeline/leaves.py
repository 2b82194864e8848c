"""Gathers a collection's prepared images into leaves, the units that are described and compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from gdask.annotations.corrections import ImageCorrection
from gdask.errors import GdaskError
from gdask.fingerprints import fingerprint
from gdask.imaging.prepared import Writing
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.prepare import PreparedCollection
from gdask.store.inventory import SegmentRow
from gdask.store.location import Location
from gdask.store.prepared import open_prepared

NO_CORRECTION = ImageCorrection("")


@dataclass(frozen=True, slots=True)
class PreparedLeaf:
    """A leaf that has writing, and where its prepared images lie."""

    shelfmark: str
    name: str
    content: str  # a digest of its pixels, and of how they were prepared and corrected
    images: tuple[int, ...]  # rows of the images table
    places: tuple[SegmentRow, ...]
    angles: tuple[float | None, ...]  # of each image's main writing, where a correction gives it
    is_fixed: bool  # it is never split, as when a correction says which leaf an image belongs to

    def read(self, location: Location) -> list[list[Writing]]:
        """The writings of each of its images."""
        return [open_prepared(location, place.segment).writings(place.row) for place in self.places]


@dataclass(frozen=True, slots=True)
class LeafItem:
    """A leaf, and the key of some work on it."""

    key: str
    leaf: PreparedLeaf
    position: int = 0  # in the sample that a model is fitted on


def written_leaves(prepared: PreparedCollection) -> list[PreparedLeaf]:
    """The leaves that have writing, in the catalogue's order."""
    images = prepared.images
    columns = ["shelfmark", "leaf", "image", "digest", "segment", "row"]
    written = images.loc[images["status"] == "ok", columns].itertuples(name=None)
    leaves = []
    for (shelfmark, name), sides in groupby(written, key=lambda side: side[1:3]):
        numbers, _, _, names, digests, segments, rows = zip(*sides, strict=True)
        places = tuple(map(SegmentRow, (prepared.segments[each] for each in segments), rows))
        corrections = [prepared.corrections.get(each, NO_CORRECTION) for each in names]
        said = [(each.angle, each.line_pitch, each.region, each.status == "ok") for each in corrections]
        content = fingerprint(prepared.fingerprint, digests, said)
        angles, is_fixed = tuple(each.angle for each in corrections), any(each.leaf for each in corrections)
        leaves.append(PreparedLeaf(shelfmark, name, content, numbers, places, angles, is_fixed))
    return leaves


def process_leaves(
    job: Job, stage: str, step: str, items: Sequence[LeafItem], work: Callable[[list[LeafItem]], Output]
) -> None:
    """Have `work` done for the items that the store lacks. Unlike an image, no leaf can be set aside."""
    if crashers := job.ensure_items(stage, step, items, work):
        raise GdaskError(
            f"{crashers[0].leaf.shelfmark}: this leaf crashes its worker. Give workers more memory."
        )
