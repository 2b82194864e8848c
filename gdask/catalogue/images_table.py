"""The typed table of a collection's images: its columns as a source lists them, and as a run leaves them."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, fields
from math import nan
from typing import Any

import numpy as np
import pandas as pd

DTYPES: dict[object, Any] = {str: "str", int: np.int32, float: np.float64}
NAMING_COLUMNS = ("image", "shelfmark", "leaf", "side", "library")
# What the exported images table gives beside the names and the user's own columns.
RESULT_COLUMNS = ("status", "reason", "pieces", "angle", "line_pitch", "lines")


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
    access: int = 0  # an index into the catalogue's `access`
    status: str = ""  # "skipped" or "failed"; empty for an image that is to be read
    reason: str = ""


@dataclass(frozen=True)
class ImageRecord(CatalogueEntry):
    """One image of a finished run, whose status is "ok", "blank", "skipped" or "failed"."""

    digest: str = ""  # of its pixels; empty if it was not read
    pieces: int = 0
    angle: float = nan
    line_pitch: float = nan
    lines: float = 0
    turned: str = ""  # a 1 for each of its writings that is stored upside down, and a 0 for the others
    segment: int = -1  # an index into the run's `prepare` segments
    row: int = -1  # within that segment
    leaf_number: int = -1  # −1 for a leaf without writing


def images_table(
    columns: pd.DataFrame | Mapping[str, Any], record: type[CatalogueEntry], only: Container[str] = ()
) -> pd.DataFrame:
    """A table with the fields of `record`, or `only` some, in their types. Gaps take the defaults."""
    table = pd.DataFrame(columns, copy=False)
    if unknown := set(table) - {field.name for field in fields(record)}:
        raise ValueError(f"{record.__name__} has no field {min(unknown)}")
    typed = {
        field.name: pd.Series(table.get(field.name, field.default), table.index)
        .fillna(field.default)
        .astype(DTYPES[field.type])
        for field in fields(record)
        if not only or field.name in only
    }
    return pd.DataFrame(typed, copy=False)


def image_records(table: pd.DataFrame) -> Iterator[ImageRecord]:
    """The rows of a run's images table."""
    return map(ImageRecord, *(table[field.name].tolist() for field in fields(ImageRecord)))
