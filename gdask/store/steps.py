"""Every array that a store holds, by the step that writes it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

FORMAT = 1
# What is read a row at a time lies in small chunks, and what is read in bulk in large ones.
SMALL, LARGE = 1 << 18, 1 << 22


@dataclass(frozen=True)
class Declaration:
    dtype: Any
    dimensions: tuple[str, ...] | None
    chunk_bytes: int = LARGE


_BEST = {
    "leaves": Declaration(np.int32, ("query", "rank"), SMALL),  # −1 past the end of a list
    "scores": Declaration(np.float32, ("query", "rank"), SMALL),
}
ARRAYS = {
    "prepare": {
        "images": Declaration(np.float64, ("image", "image_field")),
        "outlines": Declaration(np.float32, ("point", "outline_field")),
        "writings": Declaration(np.float64, ("writing", "writing_field")),
        "ink": Declaration(np.uint8, ("pixel",), LARGE // 2),
        "previews": Declaration(np.uint8, ("byte",), 4 * SMALL),
    },
    "search": _BEST | {"matrix": Declaration(np.float32, ("query", "leaf"))},
    "compare": _BEST | {"duplicates": Declaration(np.int32, ("duplicate", "end"))},
    "group": {
        "starts": Declaration(np.int64, ("query_boundary",)),
        "members": Declaration(np.int32, ("member", "member_field"), SMALL),
        "beliefs": Declaration(np.float32, ("member",), SMALL // 2),
    },
    "joins": {
        "labels": Declaration(np.int32, ("leaf",)),
        "pairs": Declaration(np.int32, ("pair", "end")),
        "scores": Declaration(np.float32, ("pair",)),
        "duplicates": Declaration(np.int32, ("duplicate", "end")),
    },
}
# The method decides what these hold; a manifest has an array for each column of its two tables.
OPEN_STEPS = ("survey", "dictionary", "rehearsal", "model", "describe", "leaves", "measure", "manifest")
STEPS = (*ARRAYS, *OPEN_STEPS)

IMAGE_FIELDS = ("width", "height", "reduction", "preview_bytes", "left", "top", "right", "bottom")
OUTLINE_FIELDS = ("image", "piece", "x", "y")
WRITING_FIELDS = (
    "image",
    "height",
    "width",
    "angle",
    "line_pitch",
    "lines",
    "xx",
    "xy",
    "x",
    "yx",
    "yy",
    "y",
)


def declaration(step: str, name: str, values: np.ndarray) -> Declaration:
    if step in OPEN_STEPS:
        return Declaration(str if values.dtype.kind in "OUT" else values.dtype, None)
    return ARRAYS[step][name]
