"""Assembles sheets from the fits of pairs, surest first, refusing any that would make pieces overlap."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from gdask.evidence.edges.contour import as_points, moved

Name = TypeVar("Name", bound=Hashable)

# In line pitches. Errors add up from seam to seam, so two pieces may share a sliver this wide.
SLIVER = 0.6
CELLS_A_PITCH = 8


class Link(NamedTuple, Generic[Name]):
    """A fit of the piece b against the piece a."""

    a: Name
    b: Name
    transform: np.ndarray  # 3 × 3, from b's photograph to a's


class Shape(NamedTuple):
    """A piece in its photograph."""

    outline: np.ndarray  # complex
    pitch: float


def assemble(
    shapes: Mapping[Name, Shape], links: Iterable[Link[Name]]
) -> tuple[list[dict[Name, np.ndarray]], list[bool]]:
    """Sheets, and whether each link holds. The links come surest first.

    A sheet maps each member to the transform into its first member's photograph. Members and sheets are in
    the order of `shapes`.
    """
    sheet_of = {name: {name: np.eye(3)} for name in shapes}
    held = []
    for a, b, transform in links:
        ours, theirs = sheet_of[a], sheet_of[b]
        laid = ours[a] @ transform
        if ours is theirs:
            apart = np.abs(moved(shapes[b].outline, laid) - moved(shapes[b].outline, ours[b]))
            held.append(bool(np.quantile(apart, 0.1) < SLIVER * _pitch(shapes[a], ours[a])))
            continue
        joined = {name: laid @ np.linalg.inv(theirs[b]) @ matrix for name, matrix in theirs.items()}
        pairs = ((one, other) for one in ours for other in joined)
        held.append(
            not any(overlap(shapes[one], ours[one], shapes[other], joined[other]) for one, other in pairs)
        )
        if held[-1]:
            ours |= joined
            sheet_of |= dict.fromkeys(joined, ours)
    sheets: dict[int, dict[Name, np.ndarray]] = {}
    for name, sheet in sheet_of.items():
        members = sheets.setdefault(id(sheet), {})
        members[name] = np.linalg.inv(sheet[next(iter(members), name)]) @ sheet[name]
    return list(sheets.values()), held


def overlap(one: Shape, laid: np.ndarray, other: Shape, other_laid: np.ndarray) -> bool:
    """Whether two pieces, laid by these transforms, share more than a sliver."""
    cell = _pitch(one, laid) / CELLS_A_PITCH
    outlines = [as_points(moved(*each)) / cell for each in ((one.outline, laid), (other.outline, other_laid))]
    low, high = (
        np.maximum(*(each.min(axis=0) for each in outlines)),
        np.minimum(*(each.max(axis=0) for each in outlines)),
    )
    if (high - low < 1).any():
        return False
    first, second = (
        cv2.fillPoly(
            np.zeros((high - low).astype(int)[::-1] + 2, np.uint8), [(each - low + 1).astype(np.int32)], (1,)
        )
        for each in outlines
    )
    return bool(
        cv2.distanceTransform(np.pad(first & second, 1), cv2.DIST_L2, 3).max()
        > SLIVER * CELLS_A_PITCH / 2 + 1
    )


def _pitch(shape: Shape, laid: np.ndarray) -> float:
    return shape.pitch * float(np.hypot(*laid[:2, 0]))
