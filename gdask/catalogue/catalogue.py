"""The catalogue: a collection's images, the user's own columns about them, and how they are reached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import pandas as pd

from gdask.catalogue.images_table import NAMING_COLUMNS, RESULT_COLUMNS, CatalogueEntry, images_table
from gdask.io.access import Access

# These let an editable catalogue be saved anywhere and still give its images their old names.
URL_COLUMN = "gdask_url"
ACCESS_COLUMN = "gdask_access"

Columns: TypeAlias = pd.DataFrame | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A collection, with one row for each image in both of its tables."""

    images: pd.DataFrame  # the fields of CatalogueEntry
    metadata: pd.DataFrame  # the user's own columns, as text
    access: tuple[Access, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, images: Columns, metadata: Columns, access: Sequence[Access], notes: Sequence[str]) -> Self:
        """A catalogue of the rows that `images` has. `metadata` is matched to them by its index."""
        table = images_table(images, CatalogueEntry)
        own = pd.DataFrame(metadata).reindex(table.index).astype("str").fillna("")
        return cls(table.reset_index(drop=True), own.reset_index(drop=True), tuple(access), tuple(notes))

    def take(self, rows: Any) -> Self:
        """The catalogue of some rows, given by their numbers or by a mask."""
        images, metadata = (table.loc[rows].reset_index(drop=True) for table in (self.images, self.metadata))
        return replace(self, images=images, metadata=metadata)

    def editable(self) -> pd.DataFrame:
        """A table that gives this collection again, wherever it is saved. Clear a status to undo a skip."""
        images = self.images
        table = pd.concat([images[list(NAMING_COLUMNS)], self.metadata, images[["status", "reason"]]], axis=1)
        table[URL_COLUMN] = images["url"]
        if any(access != Access() for access in self.access):
            spelled = [access.model_dump_json(exclude_defaults=True) for access in self.access]
            table[ACCESS_COLUMN] = images["access"].map(spelled.__getitem__)
        return table


def metadata_name(name: str, taken: set[str]) -> str:
    """A name for one of the user's columns that is neither a column of the results nor among `taken`."""
    name = name.lstrip("_") or "column"
    if name.casefold() in NAMING_COLUMNS + RESULT_COLUMNS:
        name = f"catalogue {name}"
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name} {number}"
    return free
