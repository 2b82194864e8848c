"""A collection as gdask understands it: one row an image."""

from dataclasses import dataclass

import pandas as pd

from gdask.io.access import Access

NAMING_COLUMNS = ("image", "shelfmark", "leaf", "side", "library")
INTERNAL_COLUMNS = ("_url", "_stamp", "_access", "_status", "_reason")
# The images table puts these beside the user's columns.
RESULT_COLUMNS = ("status", "reason", "pieces", "angle", "line_pitch", "lines")
# These let an editable catalogue be saved anywhere and still give its images their old names.
URL_COLUMN = "gdask_url"
ACCESS_COLUMN = "gdask_access"


@dataclass(frozen=True, eq=False)
class Catalogue:
    """`images` holds text only: the naming columns, the user's own, then the internal ones."""

    images: pd.DataFrame
    access: tuple[Access, ...]
    notes: tuple[str, ...] = ()

    def editable(self) -> pd.DataFrame:
        """A table that gives this collection again, wherever it is saved. Clear a status to undo a skip."""
        images = self.images
        table = images.drop(columns=list(INTERNAL_COLUMNS))
        table = table.assign(status=images["_status"], reason=images["_reason"])
        table[URL_COLUMN] = images["_url"]
        if any(access != Access() for access in self.access):
            spelled = {
                str(n): each.model_dump_json(exclude_defaults=True) for n, each in enumerate(self.access)
            }
            table[ACCESS_COLUMN] = images["_access"].map(spelled)
        return table


def own_column(name: str, taken: set[str]) -> str:
    """A name for one of the user's columns that gdask's own columns and the `taken` ones leave free."""
    name = name.lstrip("_") or "column"
    if name.casefold() in NAMING_COLUMNS + RESULT_COLUMNS:
        name = f"catalogue {name}"
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name} {number}"
    return free
