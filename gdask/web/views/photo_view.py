"""Shows a stored or uploaded photograph: its preview, its original, and the writing found in it."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import cv2
import numpy as np
from PIL import Image

from gdask.catalogue.images_table import ImageRecord
from gdask.errors import UnreadableImageError
from gdask.handwriting.way_up import upright
from gdask.imaging.prepared import Writing
from gdask.imaging.rasters import on_white
from gdask.io.access import Access
from gdask.light_table.originals import read_original, shown_zoom
from gdask.matching.ranking import NONE
from gdask.store.prepared import PreparedSegment, Preview, open_prepared
from gdask.web.models import Layout, Spot
from gdask.web.run_index import RunIndex
from gdask.web.views.explanation import Mark, extent

QUALITY = 90
KEPT_ORIGINALS = 16


@dataclass(frozen=True, eq=False)
class PhotoView:
    """One photograph, with its outlines and writings."""

    picture: Preview
    outlines: list[np.ndarray]
    writings: list[Writing]  # upright
    # Gives a JPEG of the whole photograph, or raises UnreadableImageError. None where it may not be shown.
    original: Callable[[], bytes] | None
    zoom: float = 1  # how many of its pixels lie along one of the picture's

    def layout(self, pixels_per_mm: float | None = None) -> Layout:
        """Where the main writing lies, and its size. The scale is in the library's own pixels."""
        main, reduction = self.writings[0] if self.writings else None, self.picture.reduction / self.zoom
        return Layout(
            size=_zoomed(self.picture.size, self.zoom),
            box=_zoomed(self.picture.box, self.zoom),
            angle=round(main.angle, 2) if main else None,
            line_pitch=round(main.line_pitch * self.zoom, 2) if main else None,
            lines=round(sum(writing.lines for writing in self.writings), 1),
            extent=extent(self.outlines, main) if main else None,
            pixels_per_mm=pixels_per_mm and pixels_per_mm / reduction,
            reduction=reduction,
        )

    def spots(self, marks: list[Mark]) -> list[Spot]:
        """The marks' positions and crops. Crops come from the original, or failing that the preview."""
        crops: list[str | None] = [None] * len(marks)
        if self.original and marks:
            try:
                jpeg, box = self.original(), (0, 0, *self.picture.size)
            except UnreadableImageError:
                jpeg, box = self.picture.preview, self.picture.box
            pixels = np.asarray(Image.open(io.BytesIO(jpeg)))
            encoded = (base64.b64encode(as_jpeg(mark.crop(pixels, box))).decode() for mark in marks)
            crops = [f"data:image/jpeg;base64,{each}" for each in encoded]
        return [
            Spot(
                side=mark.side,
                x=round(mark.centre[0] * self.zoom, 1),
                y=round(mark.centre[1] * self.zoom, 1),
                crop=crop,
            )
            for mark, crop in zip(marks, crops, strict=True)
        ]


def as_jpeg(pixels: np.ndarray) -> bytes:
    """Encode pixels as a JPEG, with transparency on white."""
    file = io.BytesIO()
    Image.fromarray(on_white(pixels)).save(file, "JPEG", quality=QUALITY)
    return file.getvalue()


def preview_of(run_index: RunIndex, record: ImageRecord) -> Preview:
    """An image's stored preview."""
    return _prepared(run_index, record).picture(record.row)


def original_of(run_index: RunIndex, record: ImageRecord) -> bytes:
    """A JPEG of the whole photograph, read from its source."""
    return _original(record.url, run_index.access[record.access], preview_of(run_index, record))


def shown_size(picture: Preview) -> tuple[int, int]:
    """The width and height at which a stored photograph's original is served."""
    width, height = _zoomed(picture.size, shown_zoom(picture))
    return width, height


def enlarged_preview(run_index: RunIndex, record: ImageRecord) -> bytes:
    """A JPEG of the original's size, grey but for the preview in its place."""
    picture = preview_of(run_index, record)
    whole = Image.new("RGB", shown_size(picture), "grey")
    left, top, right, bottom = _zoomed(picture.box, shown_zoom(picture))
    whole.paste(Image.open(io.BytesIO(picture.preview)).resize((right - left, bottom - top)), (left, top))
    return as_jpeg(np.asarray(whole))


def stored_photo_view(run_index: RunIndex, record: ImageRecord, leaf: int = NONE) -> PhotoView | None:
    """The view of one of the run's images, or of one leaf's pieces on it. None if it was not read."""
    if not record.digest:
        return None
    prepared, row = _prepared(run_index, record), record.row
    outlines, writings = prepared.outlines(row), upright_writings(run_index, record)
    if leaf != NONE and len(set(record.leaf_numbers)) > 1:
        writings = [
            each for each, number in zip(writings, record.leaf_numbers, strict=True) if number == leaf
        ]
        outlines = [outlines[piece] for piece in sorted({each.piece for each in writings})]
    original = partial(original_of, run_index, record) if run_index.may_show(record) else None
    picture = prepared.picture(row)
    return PhotoView(picture, outlines, writings, original, shown_zoom(picture))


def upright_writings(run_index: RunIndex, record: ImageRecord) -> list[Writing]:
    """The writings of an image that the run compared. One that a user set to blank has none."""
    if record.status != "ok":
        return []
    return turned_upright(_prepared(run_index, record).writings(record.row), record.turned)


def singled_out(run_index: RunIndex, record: ImageRecord, hand: int, jpeg: bytes, is_whole: bool) -> bytes:
    """An image's preview or its whole JPEG, faded but for the pieces in one of its hands."""
    view = stored_photo_view(run_index, record, record.leaf_number + hand)
    if not view or not view.outlines:
        return jpeg
    pixels = np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"))
    left, top, right, _ = (0, 0, *view.picture.size) if is_whole else view.picture.box
    zoom = pixels.shape[1] / (right - left)
    polygons = [((each - (left, top)) * zoom).astype(np.int32) for each in view.outlines]
    own = cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), polygons, (1,))
    return as_jpeg(np.where(own[..., None], pixels, pixels // 4 + np.uint8(192)))


def turned_upright(writings: list[Writing], turned: str) -> list[Writing]:
    """The writings the right way up. `turned` has a "1" for each that is stored upside down."""
    return [upright(writing, flag == "1") for writing, flag in zip(writings, turned, strict=True)]


def _zoomed(lengths: tuple[int, ...], zoom: float) -> tuple[int, ...]:
    return tuple(int(length * zoom) for length in lengths)


def _prepared(run_index: RunIndex, record: ImageRecord) -> PreparedSegment:
    return open_prepared(run_index.reader.location, run_index.reader.run.paths.prepare[record.segment])


@lru_cache(KEPT_ORIGINALS)
def _original(url: str, access: Access, picture: Preview) -> bytes:
    """Fetch a photograph, check it against its preview, and encode it afresh.

    The source's own bytes are never passed on, so its URL cannot be used to read another file.
    """
    return as_jpeg(cv2.resize(read_original(url, access, picture), shown_size(picture)))
