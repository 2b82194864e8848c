"""The typed table of a collection's images: its columns as a source lists them, and as a run leaves them."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, fields
from math import nan
from typing import Any

import numpy as np

from gdask.deferred import pd

DTYPES: dict[object, Any] = {str: "str", bool: bool, int: np.int32, float: np.float64}
NAMING_COLUMNS = ("image", "shelfmark", "leaf", "side", "library")
# What the exported images table gives beside the names and the user's own columns.
RESULT_COLUMNS = ("status", "reason", "pieces", "angle", "line_pitch", "lines")
# And these, which a catalogue may have too: its own gives way in that table alone.
FURTHER_COLUMNS = (
    "script",
    "pixels_per_mm",
    "scale_from",
    "width_mm",
    "height_mm",
    "line_pitch_mm",
    "caution",
)


@dataclass(frozen=True)
class CatalogueEntry:
    """One image, as its source lists it."""

    image: str = ""  # unique in the collection
    shelfmark: str = ""
    leaf: str = ""
    side: str = ""  # "recto", "verso" or ""
    library: str = ""
    url: str = ""
    stamp: str = ""  # the file's size and time or ETag, where a listing gives them
    source: int = 0  # its place in a list of sources
    access: int = 0  # an index into the catalogue's `access`
    canvas_mm: float = nan  # the longer side of its IIIF canvas, where the manifest says
    status: str = ""  # "skipped" or "failed"; empty for an image that is to be read
    reason: str = ""


@dataclass(frozen=True)
class ImageRecord(CatalogueEntry):
    """One image of a finished run, whose status is "ok", "blank", "skipped" or "failed"."""

    digest: str = ""  # of its pixels; empty if it was not read
    # Lengths that name no unit are in the original photograph's pixels.
    width: int = 0
    height: int = 0
    dpi: float = nan  # as the file states it
    pieces: int = 0
    angle: float = nan  # of the main writing, as are the next seven
    line_pitch: float = nan
    letter_height: float = nan
    script: str = ""
    text_width: float = nan  # in line pitches; this and the next three are a Layout
    text_height: float = nan
    columns: float = nan
    is_whole: bool = False
    # The colours of the main writing's piece and ink, as 0xRRGGBB; −1 if it has none.
    surface_colour: int = -1
    ink_colour: int = -1
    lines: float = 0
    piece_width: float = nan  # of the largest piece, along its lines
    piece_height: float = nan
    pixels_per_mm: float = nan
    scale_from: str = ""
    width_mm: float = nan  # of the largest piece
    height_mm: float = nan
    line_pitch_mm: float = nan
    caution: str = ""  # why its preparation is in doubt
    doubt: float = 0  # from 0 to 1, to sort the worst first
    segment: int = -1  # an index into the run's `prepare` segments
    row: int = -1  # within that segment
    leaf_number: int = -1  # of the leaf that keeps the catalogue's name; −1 for a leaf without writing
    turned: str = ""  # a 1 for each of its writings that is stored upside down, and a 0 for the others
    # If its leaf was split: for each writing, how far the number of its leaf is past `leaf_number`.
    hands: str = ""

    @property
    def leaf_numbers(self) -> list[int]:
        """The number of each writing's leaf."""
        return [self.leaf_number + int(hand) for hand in self.hands.split() or "0" * len(self.turned)]


def images_table(
    columns: "pd.DataFrame | Mapping[str, Any]", record: type[CatalogueEntry], only: Container[str] = ()
) -> "pd.DataFrame":
    """A table with the fields of `record`, or `only` some, in their types. Gaps take the defaults."""
    table = pd.DataFrame(columns, copy=False)
    if unknown := set(table) - {field.name for field in fields(record)}:
        raise ValueError(f"{record.__name__} has no field {min(unknown)}")
    typed = {
        field.name: pd.Series(table.get(field.name, field.default), table.index)
        .mask(pd.isna, field.default)
        .astype(DTYPES[field.type])
        for field in fields(record)
        if not only or field.name in only
    }
    return pd.DataFrame(typed, copy=False)


def by_leaf(images: "pd.DataFrame", leaf_names: np.ndarray) -> "pd.DataFrame":
    """The table with a row for each leaf on each image, under the image's label, in the order of the leaves.

    `leaf` is that leaf's name, and `hand` how far its number is past `leaf_number`.
    """
    codes, distinct = pd.factorize(images["hands"])
    listed = pd.Series([sorted(set(map(int, each.split()))) or [0] for each in distinct], dtype=object)
    hands = listed.take(codes).set_axis(images.index).explode()
    table = images.loc[hands.index].assign(hand=hands.to_numpy(int))
    further = (table["hand"] > 0).to_numpy()
    catalogued = table.groupby(["shelfmark", "leaf"], sort=False).ngroup()
    table.loc[further, "leaf"] = leaf_names[(table["leaf_number"] + table["hand"])[further]]
    return table.iloc[np.lexsort((table["hand"], catalogued))]


def image_records(table: "pd.DataFrame") -> Iterator[ImageRecord]:
    """The rows of a run's images table."""
    return map(ImageRecord, *(table[field.name].tolist() for field in fields(ImageRecord)))
