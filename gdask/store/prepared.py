"""Packs prepared images into a segment's arrays, and reads them back one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np

from gdask.arrays import Arrays, offsets
from gdask.imaging.layout import Layout, measure_layout
from gdask.imaging.outlines import decode_outline, encode_outline
from gdask.imaging.prepared import Prepared, Writing
from gdask.imaging.scale.decision import extent_of
from gdask.imaging.scale.measurement import Scale
from gdask.store.location import Location
from gdask.store.migration import format_1_outlines
from gdask.store.packed_ink import PIXELS_A_BYTE, pack_ink, unpack_ink
from gdask.store.segments import Segment

NOTHING = Prepared((), ())
NO_INK = np.zeros((0, 0), np.uint8)
# The columns of the arrays. Format 1 has no `pieces`, and lacks a writing's last two.
IMAGE_FIELDS = ("width", "height", "reduction", "preview_bytes", "left", "top", "right", "bottom")
PIECE_FIELDS = (
    "image",
    "points",
    *(f"{of}_{channel}" for of in ("surface", "ink", "backdrop") for channel in "rgb"),
)
_AFFINE = ("xx", "xy", "x", "yx", "yy", "y")
WRITING_FIELDS = (
    "image",
    "height",
    "width",
    "angle",
    "line_pitch",
    "lines",
    *_AFFINE,
    "piece",
    "letter_height",
)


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
    colours: np.ndarray = field(default_factory=lambda: np.zeros((0, 3, 3)))  # as `piece_colours` gives them
    scale: Scale | None = None  # measured in the pixels as decoded
    dpi: float | None = None


def summary(images: Sequence[PreparedImage]) -> dict[str, list[Any]]:
    """The images' fields of ImageRecord. They go into the marker, which the driver reads anyway."""
    rows = list(map(_fields, images))
    return {name: [row[name] for row in rows] for name in rows[0]}


def _fields(image: PreparedImage) -> dict[str, Any]:
    prepared, reduction = image.prepared, image.picture.reduction
    main = prepared.writings[0] if prepared.writings else None
    angle = next((writing.angle for writing in prepared.writings if writing.piece == 0), None)
    extent = extent_of(prepared.outlines[0], angle) if prepared.outlines else None
    layout = measure_layout(main, prepared.outlines[main.piece].astype(np.float32)) if main else Layout()
    return {
        "status": image.status,
        "reason": image.reason,
        "digest": image.digest,
        "width": round(image.picture.size[0] * reduction),
        "height": round(image.picture.size[1] * reduction),
        "dpi": image.dpi,
        "pieces": len(prepared.outlines),
        "angle": main and round(main.angle, 2),
        "line_pitch": main and round(main.line_pitch * reduction, 2),
        "letter_height": main and round(main.letter_height * reduction, 2),
        **{name: None if np.isnan(value) else round(float(value), 2) for name, value in vars(layout).items()},
        "surface_colour": _as_number(image.colours[main.piece, 0]) if main else -1,
        "ink_colour": _as_number(image.colours[main.piece, 1]) if main else -1,
        "lines": round(sum(writing.lines for writing in prepared.writings), 1),
        "piece_width": extent and round(extent[0] * reduction, 1),
        "piece_height": extent and round(extent[1] * reduction, 1),
        "pixels_per_mm": image.scale and round(float(image.scale.pixels_per_mm) * reduction, 4),
        "scale_from": image.scale.source if image.scale else "",
        "caution": prepared.caution,
        "doubt": round(float(prepared.doubt), 3),
    }


def _as_number(rgb: np.ndarray) -> int:
    return -1 if np.isnan(rgb).any() else int.from_bytes(rgb.astype(np.uint8).tobytes())


def pack(images: Sequence[PreparedImage]) -> Arrays:
    """The arrays of a `prepare` segment."""
    pictures = [image.picture for image in images]
    writings = [(row, each) for row, image in enumerate(images) for each in image.prepared.writings]
    measurements = [
        (
            row,
            *each.ink.shape,
            each.angle,
            each.line_pitch,
            each.lines,
            *each.to_photograph.ravel(),
            each.piece,
            each.letter_height,
        )
        for row, each in writings
    ]
    pieces = [
        (row, encode_outline(outline), colours.ravel())
        for row, image in enumerate(images)
        for outline, colours in zip(image.prepared.outlines, image.colours, strict=True)
    ]
    return {
        "images": np.array([(*each.size, each.reduction, len(each.preview), *each.box) for each in pictures]),
        "pieces": np.reshape(
            [(row, len(steps), *colours) for row, steps, colours in pieces], (-1, len(PIECE_FIELDS))
        ),
        "outline_steps": np.concatenate([np.zeros((0, 2)), *(steps for _, steps, _ in pieces)]),
        "writings": np.reshape(measurements, (-1, len(WRITING_FIELDS))),
        "packed_ink": np.concatenate([NO_INK.ravel(), *(pack_ink(each.ink) for _, each in writings)]),
        "previews": np.frombuffer(b"".join(each.preview for each in pictures), np.uint8),
    }


class PreparedSegment:
    """Reads a `prepare` segment one image at a time, by its row."""

    def __init__(self, segment: Segment) -> None:
        self._segment = segment

    def writings(self, row: int, ink: bool = True) -> list[Writing]:
        """An image's writings, the main one first. Without `ink`, only their measurements are read."""
        writings = []
        for index in np.flatnonzero(self._measurements[:, 0] == row).tolist():
            _, height, width, angle, line_pitch, lines, *rest = self._measurements[index].tolist()
            to_photograph = np.reshape(rest[:6], (2, 3))
            piece, letter_height = rest[6:] or (
                self._piece_at(row, to_photograph @ (width / 2, height / 2, 1)),
                0,
            )
            pixels = self._ink(index, int(height), int(width)) if ink else NO_INK
            writings.append(
                Writing(pixels, to_photograph, angle, line_pitch, lines, int(piece), letter_height)
            )
        return writings

    def outlines(self, row: int) -> list[np.ndarray]:
        """The polygon of each of an image's pieces, in its pixels as decoded."""
        if "pieces" not in self._segment.names:
            return format_1_outlines(self._segment.read("outlines"), row)
        starts = offsets(self._pieces[:, 1].astype(np.int64))
        return [
            decode_outline(self._segment.read("outline_steps", starts[index], starts[index + 1]))
            for index in np.flatnonzero(self._pieces[:, 0] == row)
        ]

    def reduction(self, row: int) -> float:
        """How many of the original photograph's pixels lie along one as decoded."""
        return float(self._images[row, IMAGE_FIELDS.index("reduction")])

    def picture(self, row: int) -> Preview:
        """An image's preview."""
        width, height, reduction, _, *box = self._images[row].tolist()
        starts = offsets(self._images[:, IMAGE_FIELDS.index("preview_bytes")].astype(np.int64))
        preview = self._segment.read("previews", starts[row], starts[row + 1]).tobytes()
        return Preview(preview, tuple(map(int, box)), (int(width), int(height)), reduction)

    def _ink(self, writing: int, height: int, width: int) -> np.ndarray:
        sizes = np.prod(self._measurements[:, 1:3], axis=1).astype(np.int64)
        if "ink" in self._segment.names:  # Format 1 has a byte for each pixel.
            return self._segment.read("ink", *offsets(sizes)[writing : writing + 2]).reshape(height, width)
        start, stop = offsets(-(-sizes // PIXELS_A_BYTE))[writing : writing + 2]
        return unpack_ink(self._segment.read("packed_ink", start, stop), height, width)

    def _piece_at(self, row: int, point: np.ndarray) -> int:
        """The piece nearest a point, for format 1, which does not say on which a writing lies."""
        return int(np.argmax([cv2.pointPolygonTest(each, tuple(point), True) for each in self.outlines(row)]))

    @cached_property
    def _pieces(self) -> np.ndarray:
        return self._segment.read("pieces")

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
