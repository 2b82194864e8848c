"""Closed curves as complex numbers x + iy, and the similarities that move them."""

import numpy as np

MIRROR = np.diag([-1.0, 1.0, 1.0])


def as_complex(points: np.ndarray) -> np.ndarray:
    """Points (n, 2) as complex numbers."""
    return points[:, 0].astype(float) + 1j * points[:, 1]


def as_points(curve: np.ndarray) -> np.ndarray:
    """Complex numbers as points (n, 2)."""
    return np.column_stack([curve.real, curve.imag])


def similarity(factor: complex, shift: complex = 0) -> np.ndarray:
    """The 3 × 3 matrix of z → factor · z + shift."""
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]]
    )


def moved(curve: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A curve under an affine map."""
    along_x, along_y, shift = matrix[0] + 1j * matrix[1]
    return curve.real * along_x + curve.imag * along_y + shift


def signed_area(curve: np.ndarray) -> float:
    """Positive if the curve runs clockwise on the screen, where y points down."""
    return float(np.vdot(curve, np.roll(curve, -1)).imag / 2)


def perimeter(curve: np.ndarray) -> float:
    """The length of a closed curve."""
    return float(np.abs(np.roll(curve, -1) - curve).sum())


def evenly(curve: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """So many evenly spaced points of a curve, clockwise, and the index of the vertex nearest to each."""
    order = np.arange(len(curve) + 1) % len(curve)
    order = order if signed_area(curve) > 0 else order[::-1]
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(curve[order])))])
    places = np.linspace(0, along[-1], count, endpoint=False)
    nearest = np.interp(places, along, np.arange(len(order))).round().astype(int)
    return np.interp(places, along, curve[order]), order[nearest]


def smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    """Values along a closed curve, blurred over `sigma` points."""
    reach = int(3 * sigma + 0.5)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(
        values.take(np.arange(-reach, len(values) + reach), mode="wrap"), bell / bell.sum(), "valid"
    )


def normals(curve: np.ndarray) -> np.ndarray:
    """The outward unit normals of a clockwise curve."""
    ring = np.concatenate([curve[-1:], curve, curve[:1]])
    tangents = ring[2:] - ring[:-2]
    return -1j * tangents / np.maximum(np.abs(tangents), 1e-9)
