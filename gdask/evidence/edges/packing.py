"""The compact form of described edges, for the store."""

from collections.abc import Sequence

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.edges.contour import as_complex, as_points
from gdask.evidence.edges.description import Edges
from gdask.evidence.edges.profiles import PROFILE

# Every number of a point is kept in these fractions. The longest outline still fits an int16.
FRACTIONS = 250
POINT_FIELDS, FRAME_FIELDS = 3 + 2 * len(PROFILE), 11


def pack_edges(described: Sequence[Edges | None]) -> Arrays:
    """`points`: x, y, is_edge and the profiles. `frames`: an edge's count of points, waves and map."""
    points, frames = [np.zeros((0, POINT_FIELDS))], np.zeros((len(described), FRAME_FIELDS))
    for frame, edges in zip(frames, described, strict=True):
        if edges:
            count = len(edges.outline)
            points.append(
                np.column_stack([as_points(edges.outline), edges.is_edge, edges.profiles.reshape(count, -1)])
            )
            frame[:] = count, *as_points(edges.waves).ravel(), *edges.to_photograph[:2].ravel()
    return {"points": (np.concatenate(points) * FRACTIONS).round().astype(np.int16), "frames": frames}


def unpack_edges(points: np.ndarray, frame: np.ndarray, pixels_per_mm: float) -> Edges | None:
    """One edge, from its rows of the two arrays."""
    if not len(points):
        return None
    values = points.astype(np.float32) / FRACTIONS
    return Edges(
        outline=as_complex(values),
        is_edge=values[:, 2] > 0,
        profiles=values[:, 3:].reshape(len(values), 2, -1),
        waves=as_complex(frame[1:5].reshape(2, 2)),
        to_photograph=np.append(frame[5:], (0, 0, 1)).reshape(3, 3),
        pixels_per_mm=pixels_per_mm,
    )
