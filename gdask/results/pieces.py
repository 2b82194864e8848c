"""The `pieces` table: each connected bit of manuscript, with its size, its leaf and its outline."""

from collections.abc import Iterator

import cv2
import numpy as np
import pandas as pd

from gdask.catalogue.images_table import ImageRecord, image_records
from gdask.imaging.scale.decision import extent_of
from gdask.results.reader import RunReader
from gdask.store.prepared import open_prepared

COLUMNS = {
    **dict.fromkeys(("image", "shelfmark", "leaf"), "str"),
    "piece": "int32",
    **dict.fromkeys(("width_mm", "height_mm", "lines"), "float64"),
    "outline": "str",
}
BATCH_IMAGES = 256
# An outline is simplified to a pixel, or further if it would not fit a spreadsheet's cell.
MOST_POINTS = 2000


def piece_batches(reader: RunReader) -> Iterator[pd.DataFrame]:
    """The table in the order of the images, and at least one batch."""
    images = reader.manifest.images
    catalogued = pd.DataFrame(
        {name: reader.manifest.catalogue_column(name) for name in reader.catalogue_columns}
    )
    catalogued.columns = [f"catalogue {name}" if name in COLUMNS else name for name in catalogued]
    for start in range(0, max(len(images), 1), BATCH_IMAGES):
        some = images[start : start + BATCH_IMAGES]
        rows = [row for record in image_records(some) if record.pieces for row in _rows(reader, record)]
        details = catalogued.loc[some.index.repeat(some["pieces"])].reset_index(drop=True)
        yield pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS).join(details)


def _rows(reader: RunReader, record: ImageRecord) -> Iterator[tuple[object, ...]]:
    segment = open_prepared(reader.location, reader.run.paths.prepare[record.segment])
    writings = segment.writings(record.row, ink=False) if record.status == "ok" else []
    reduction = segment.reduction(record.row)
    for piece, outline in enumerate(segment.outlines(record.row)):
        own = [number for number, writing in enumerate(writings) if writing.piece == piece]
        leaf = reader.leaves.leaf[record.leaf_numbers[own[0]]] if own and reader.leaves else record.leaf
        outline = (outline + 0.5) * reduction - 0.5
        extent = np.array(extent_of(outline, writings[own[0]].angle if own else None))
        lines = round(sum(writings[number].lines for number in own), 1)
        size = (extent / record.pixels_per_mm).round(1)
        yield record.image, record.shelfmark, leaf, piece + 1, *size, lines, _spelled(outline, reduction)


def _spelled(outline: np.ndarray, tolerance: float) -> str:
    """The outline as "x y x y …"."""
    while len(points := cv2.approxPolyDP(outline.astype(np.float32), tolerance, closed=True)) > MOST_POINTS:
        tolerance *= 2
    return " ".join(f"{value:.1f}" for value in points.ravel())
