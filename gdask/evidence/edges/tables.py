"""Lays an edge out as the kernels read it: a row for each point, and a map of the nearest point."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from gdask.evidence.edges.contour import as_points, normals, similarity, smoothed
from gdask.evidence.edges.description import STEP, Edges
from gdask.evidence.edges.profiles import PROFILE

# In line pitches: the outline is blurred by each of these, and its relief is what each blur takes away.
BLURS = (0.07, 0.2, 0.5, 1.2)
# The columns: the place, the normal (blurred, and fine), the wear, the reliefs, and both sides' profiles.
X, Y, NX, NY, FINE_NX, FINE_NY, IS_EDGE, WEAR, RELIEF = range(9)
FRONT = RELIEF + len(BLURS) - 1
SIDE_COLUMNS = len(PROFILE)
SEEN, WRITTEN, PHASE, CLARITY, STROKE, TEXT = map(
    PROFILE.index, ("seen", "written", "phase", "clarity", "stroke", "text")
)

# What an edge is guessed to have lost before its partner is seen: the more ragged, the more.
LEAST_WEAR, WEAR_A_RAGGEDNESS = 0.05, 4
# In line pitches: the map reaches this far beyond the piece.
MARGIN = 2.0


@dataclass(frozen=True)
class Tabled:
    """An edge, ready to be tried against others."""

    edges: Edges

    @cached_property
    def table(self) -> np.ndarray:
        """Float32 (points, columns)."""
        edges = self.edges
        blurred = [smoothed(edges.outline, blur / STEP) for blur in BLURS]
        outward = [normals(each) for each in blurred]
        # Saturated, so that one corner does not outweigh a whole seam.
        reliefs = [
            np.tanh(((finer - coarser) * normal.conj()).real / (0.15 * blur))
            for finer, coarser, normal, blur in zip(
                blurred, blurred[1:], outward[1:], BLURS[1:], strict=False
            )
        ]
        raggedness = smoothed(np.minimum(np.abs(blurred[0] - blurred[1]), 0.08), 2 / STEP)
        wear = np.minimum(LEAST_WEAR + WEAR_A_RAGGEDNESS * raggedness, 0.5)
        places = map(as_points, (edges.outline, outward[2], outward[0]))
        profiles = edges.profiles.reshape(len(edges.outline), -1)
        return np.column_stack([*places, edges.is_edge, wear, *reliefs, profiles]).astype(np.float32)

    @cached_property
    def nearest(self) -> tuple[np.ndarray, float, float]:
        """A grid of cells STEP wide, and its corner. A cell has its nearest point's index, ~index inside."""
        points = as_points(self.edges.outline)
        corner = points.min(axis=0) - MARGIN
        cells = (points - corner) / STEP
        columns, rows = cells.astype(int).T
        far = np.ones((cells.max(axis=0) + MARGIN / STEP).astype(int)[::-1], np.uint8)
        far[rows, columns] = 0
        labels: np.ndarray = cv2.distanceTransformWithLabels(
            far, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )[1]
        indices = np.zeros(labels.max() + 1, np.int16)
        indices[labels[rows, columns]] = np.arange(len(points))
        inside = cv2.fillPoly(np.zeros_like(far), [cells.astype(np.int32)], (1,))
        return indices[labels] ^ -inside.astype(np.int16), float(corner[0]), float(corner[1])

    def resized(self, factor: float) -> "Tabled":
        """The same edge, enlarged."""
        if abs(factor - 1) > 0.15:
            return Tabled(self.edges.reframed(similarity(factor)))
        # So slight a change leaves the points about STEP apart, and the table need not be made anew.
        edges = self.edges
        frame = edges.to_photograph @ similarity(1 / factor)
        resized = Tabled(
            replace(edges, outline=edges.outline * factor, waves=edges.waves / factor, to_photograph=frame)
        )
        table = resized.__dict__["table"] = self.table.copy()
        table[:, :NX] *= factor
        return resized

    @cached_property
    def turned_over(self) -> "Tabled":
        return Tabled(self.edges.turned_over())
