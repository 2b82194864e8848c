"""Tells from their outlines whether two pieces on the table meet edge to edge, overlap, or lie apart."""

from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from gdask.imaging.rasters import shift
from gdask.light_table.geometry import Outlines, along, bounds, breadth, filled, moved, zoom

Contact = Literal["apart", "touching", "overlapping"]
# In breadths of the smaller piece: the gap that wear may leave, and the shortest seam.
WIDEST_GAP, SHORTEST_SEAM = 0.07, 0.2
# Of the smaller piece's area. A tear through the thickness of a sheet overlaps a little.
MOST_OVERLAP = 0.1
POINTS, MASK_SIDE = 200, 96


def contact(first: Outlines, second: Outlines) -> Contact:
    """How two pieces lie."""
    small, large = sorted((first, second), key=breadth)
    gap, (low, high), (other_low, other_high) = WIDEST_GAP * breadth(small), bounds(small), bounds(large)
    if (low - gap > other_high).any() or (high + gap < other_low).any():
        return "apart"
    to_mask = zoom(MASK_SIDE / (high - low).max()) @ shift(*-low)
    ours, theirs = (
        filled([moved(each, to_mask) for each in piece], (MASK_SIDE, MASK_SIDE)) == 255
        for piece in (small, large)
    )
    if (ours & theirs).sum() > MOST_OVERLAP * ours.sum():
        return "overlapping"
    points = along(small, POINTS)
    step = np.median(np.hypot(*np.diff(points, axis=0).T))
    near = KDTree(along(large, 8 * POINTS)).query(points, distance_upper_bound=gap)[0] < gap
    return "touching" if near.sum() * step >= SHORTEST_SEAM * breadth(small) else "apart"
