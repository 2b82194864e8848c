"""Turns the sums along a seam into the measures by which it is judged."""

import numpy as np

from gdask.evidence.edges.description import Edges
from gdask.evidence.edges.tables import FRONT, RELIEF, SEEN, SIDE_COLUMNS, STROKE, WRITTEN


def seam_measures(
    a: Edges,
    b: Edges,
    poses: np.ndarray,
    spreads: tuple[float, float],
    shapes: np.ndarray,
    moments: np.ndarray,
    lines: np.ndarray,
) -> np.ndarray:
    """A row of measures for each pose of `b`, from what `seam_sums` gives."""
    from gdask.evidence.edges import seam_sums as of

    length = shapes[:, of.LENGTH] + 0.1
    facing = np.hypot(shapes[:, of.ACROSS], shapes[:, of.DOWN]) + 1e-6
    ends = shapes[:, of.ENDS :].reshape(len(poses), 2, -1, 3)
    ends = np.stack([ends[..., :2].min(axis=-1), ends[..., :2].max(axis=-1), ends[..., 2]], axis=-1)
    ends = ends.reshape(len(poses), 2, -1)
    pitches = poses[:, 0] - np.log(abs(b.waves[0]) or abs(b.waves[1]) or 1)
    columns = [
        np.log(length),
        np.log(shapes[:, of.SPAN] + 0.1),
        np.log(shapes[:, of.TIGHT : of.ENDS] / length[:, None] + 0.02),
        np.log(shapes[:, [of.OVERLAP, of.DEEPEST]] + 0.02),
        np.log(shapes[:, [of.WIDE, of.OPEN, of.NORMAL, of.FINE_NORMAL]] / length[:, None] + 0.002),
        np.log(np.maximum(1 - facing / length, 0) + 0.002),
        np.abs(shapes[:, of.DOWN]) / facing,
        np.sqrt(poses[:, 4]),
        np.minimum(np.abs(poses[:, :2]) / spreads, 6),
        np.minimum(np.abs(pitches), 0.3) * b.is_written,
        np.full(len(poses), np.log(spreads[0])),
        length[:, None] / np.sort([len(a.outline), len(b.outline)]),
        ends.min(axis=1),
        ends.max(axis=1),
    ]
    weight = moments[..., :1]
    first, second, first_squared, second_squared, product = (moments[..., 1:] / (weight + 1e-3)).transpose(
        2, 0, 1
    )
    variances = np.maximum(first_squared - first**2, 0), np.maximum(second_squared - second**2, 0)
    covariance = product - first * second
    correlation = covariance / np.sqrt((variances[0] + 1e-4) * (variances[1] + 1e-4))
    least, most = np.minimum(*variances) ** 0.25, np.maximum(*variances) ** 0.25
    reliefs = slice(RELIEF, FRONT)
    columns += [each[:, reliefs] for each in (correlation, least, most, first + second)]

    # The side on which more meets comes first, so that it matters little which is called the front.
    sides = np.arange(FRONT, FRONT + 2 * SIDE_COLUMNS).reshape(2, -1)
    of_sides = []
    for side, (real, imaginary, clear) in zip(sides, lines.transpose(1, 2, 0), strict=True):
        read = side[STROKE:]
        of_sides.append(
            np.column_stack(
                [
                    weight[:, side[SEEN], 0] / length,
                    product[:, side[WRITTEN]],
                    np.sqrt(clear / length),
                    real / (clear + 0.02),
                    np.hypot(real, imaginary) / (clear + 0.02),
                    *(each[:, read] for each in (correlation, least, most)),
                    np.sqrt(np.abs(first - second)[:, read]),
                    np.minimum(first, second)[:, read],
                ]
            )
        )
    swapped = (of_sides[1][:, 0] + of_sides[1][:, 1] > of_sides[0][:, 0] + of_sides[0][:, 1] + 0.5)[:, None]
    columns += [np.where(swapped, *of_sides[::-1]), np.where(swapped, *of_sides)]
    return np.column_stack(columns).astype(np.float32)
