"""Packs prepared images into a segment's arrays, and reads them back one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gdask.arrays import Arrays, offsets
from gdask.imaging.prepared import Prepared, Writing
from gdask.store.location import Location
from gdask.store.segments import Segment
from gdask.store.steps import IMAGE_FIELDS, OUTLINE_FIELDS, WRITING_FIELDS

NOTHING = Prepared((), ())


@dataclass(frozen=True)
class Preview:
    """A photograph's preview, and where it lies. Lengths are in the photograph's pixels as decoded."""

    preview: bytes = b""  # a JPEG
    box: tuple[int, ...] = (0, 0, 0, 0)  # the left, top, right and bottom of what the preview shows
    size: tuple[int, ...] = (0, 0)  # width and height
    reduction: float = 1  # how many of the original's pixels lie along one decoded pixel


@dataclass(frozen=True)
class PreparedImage:
    """What preparing made of one image, or why it failed."""

    status: str
    reason: str
    digest: str = ""
    prepared: Prepared = NOTHING
    picture: Preview = Preview()


def summary(outcomes: Sequence[PreparedImage]) -> dict[str, list[Any]]:
    """The images' fields of ImageRecord. They go into the marker, which the driver reads anyway."""
    rows = []
    for outcome in outcomes:
        writings = outcome.prepared.writings
        rows.append(
            {
                "status": outcome.status,
                "reason": outcome.reason,
                "digest": outcome.digest,
                "pieces": len(outcome.prepared.outlines),
                "angle": round(writings[0].angle, 2) if writings else None,
                "line_pitch": round(writings[0].line_pitch * outcome.picture.reduction, 2)
                if writings
                else None,
                "lines": round(sum(writing.lines for writing in writings), 1),
            }
        )
    return {name: [row[name] for row in rows] for name in rows[0]}


def pack(outcomes: Sequence[PreparedImage]) -> Arrays:
    """The arrays of a `prepare` segment."""
    pictures = [outcome.picture for outcome in outcomes]
    writings = [(row, each) for row, outcome in enumerate(outcomes) for each in outcome.prepared.writings]
    measurements = [
        (row, *each.ink.shape, each.angle, each.line_pitch, each.lines, *each.to_photograph.ravel())
        for row, each in writings
    ]
    points = [
        (row, piece, x, y)
        for row, outcome in enumerate(outcomes)
        for piece, outline in enumerate(outcome.prepared.outlines)
        for x, y in outline.tolist()
    ]
    return {
        "images": np.array([(*each.size, each.reduction, len(each.preview), *each.box) for each in pictures]),
        "outlines": np.reshape(points, (-1, len(OUTLINE_FIELDS))),
        "writings": np.reshape(measurements, (-1, len(WRITING_FIELDS))),
        "ink": np.frombuffer(b"".join(each.ink.tobytes() for _, each in writings), np.uint8),
        "previews": np.frombuffer(b"".join(each.preview for each in pictures), np.uint8),
    }


class PreparedSegment:
    """Reads a `prepare` segment one image at a time, by its row."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment

    def writings(self, row: int) -> list[Writing]:
        sizes = np.prod(self._measurements[:, 1:3], axis=1).astype(np.int64)
        starts = offsets(sizes)
        writings = []
        for index in np.flatnonzero(self._measurements[:, 0] == row):
            _, height, width, angle, line_pitch, lines, *affine = self._measurements[index].tolist()
            ink = self._segment.read("ink", starts[index], starts[index + 1]).reshape(int(height), int(width))
            writings.append(Writing(ink, np.reshape(affine, (2, 3)), angle, line_pitch, lines))
        return writings

    def outlines(self, row: int) -> list[np.ndarray]:
        points = self._segment.read("outlines")
        points = points[points[:, 0] == row]
        return [points[points[:, 1] == piece, 2:] for piece in np.unique(points[:, 1])]

    def picture(self, row: int) -> Preview:
        width, height, reduction, _, *box = self._images[row].tolist()
        starts = offsets(self._images[:, IMAGE_FIELDS.index("preview_bytes")].astype(np.int64))
        preview = self._segment.read("previews", starts[row], starts[row + 1]).tobytes()
        return Preview(preview, tuple(map(int, box)), (int(width), int(height)), reduction)

    @cached_property
    def _measurements(self) -> np.ndarray:
        return self._segment.read("writings")

    @cached_property
    def _images(self) -> np.ndarray:
        return self._segment.read("images")


@lru_cache(maxsize=32)
def open_prepared(location: Location, path: str) -> PreparedSegment:
    """The reader of one segment, kept for further use."""
    return PreparedSegment(Segment.open(location, path))
