"""Reads what earlier formats of the store hold in today's terms. Nothing is rewritten."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

# Format 1 kept one table, in which gdask's internal columns began with an underscore.
_FORMAT_1_FIELDS = {
    **{name: name for name in ("image", "shelfmark", "leaf", "side", "library", "status", "reason")},
    **{name: name for name in ("pieces", "angle", "line_pitch", "lines")},
    **{f"_{name}": name for name in ("url", "stamp", "access", "digest", "turned", "segment", "row")},
    "_leaf": "leaf_number",
}


def format_1_arrays(columns: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The array of each field of ImageRecord, and of each of the user's columns, in a format-1 manifest."""
    arrays = {name: f"column_{number}" for number, name in enumerate(columns)}
    own = {name: array for name, array in arrays.items() if name not in _FORMAT_1_FIELDS and name[0] != "_"}
    return {field: arrays[name] for name, field in _FORMAT_1_FIELDS.items()}, own


def format_1_outlines(points: np.ndarray, row: int) -> list[np.ndarray]:
    """An image's outlines, from format 1's array with a row of (image, piece, x, y) for each point."""
    points = points[points[:, 0] == row]
    return [points[points[:, 1] == piece, 2:] for piece in np.unique(points[:, 1])]


def with_relations(stored: dict[str, Any]) -> dict[str, Any]:
    """A request or a manifest's attributes, with format 1's `statements` as `relations`."""
    if "statements" not in stored:
        return stored
    old = stored["statements"]
    relations = [
        {
            "leaves": list(zip_longest(each["shelfmarks"], each["leaves"], fillvalue="")),
            "kind": "same manuscript" if each["joined"] else "no",
            "source": old["file"],
            "row": each["row"],
        }
        for each in old["statements"]
    ]
    kept = {name: old[name] for name in ("file", "undecided", "lone_rows")}
    return stored | {"relations": kept | {"relations": relations, "anchors": None}}
