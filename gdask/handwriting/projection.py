"""Damps the directions in which encodings differ for reasons other than the hand."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from gdask.arrays import Arrays
from gdask.handwriting.vlad import unit

NUISANCE_DIRECTIONS = 256
# A direction is damped by 1 / √(1 + variance / (NUISANCE_FLOOR × the last kept direction's variance)).
NUISANCE_FLOOR = 0.3
# Damping shortens encodings. This restores their usual distances, so that one scale serves before and after.
NUISANCE_GAIN = 1.15
# A real blur or pen changes more than an augmentation does. The rest is regressed on this many directions.
REGRESSORS = 5
# The ridge is LEAST_RIDGE + (RIDGE_LEAVES / leaves)² of a regressor's mean variance: among few leaves, the
# regression would explain their hands away.
LEAST_RIDGE, RIDGE_LEAVES = 0.5, 200
# The few directions in which all leaves differ most are kinds of script, which many hands share.
SCRIPT_DIRECTIONS = 40
# In a small sample, the main directions are the hands themselves. So they number at most this share of it,
# and at most its square root.
SCRIPT_SHARE = 0.15


class Projected(NamedTuple):
    """Encodings after projection, in two parts.

    Concatenated, the parts have the lengths and angles of the encodings with only their nuisances damped.
    """

    hands: np.ndarray
    scripts: np.ndarray  # what damping the kinds of script took away


def fit_projection(encodings: np.ndarray, nuisances: np.ndarray) -> Arrays:
    """Fit the mean, the nuisance directions with their damping and side effects, and the script directions.

    `encodings` has a row a leaf; `nuisances` holds differences between encodings of the same writing.
    """
    variances, directions = principal_components(nuisances, NUISANCE_DIRECTIONS)
    floor = NUISANCE_FLOOR * variances[-1:]
    model = {
        "mean": encodings.mean(axis=0),
        "nuisance_directions": directions,
        "nuisance_damping": 1 - 1 / np.sqrt(1 + variances / floor),
        "nuisance_gain": np.array([NUISANCE_GAIN], np.float32),
    }
    centred = encodings - model["mean"]
    regressors, damped = centred @ directions[:REGRESSORS].T, _steadied(centred, model)
    model["nuisance_effects"] = _regression(regressors, damped)
    steadied = unit(damped - regressors @ model["nuisance_effects"])
    count = int(min(SCRIPT_DIRECTIONS, SCRIPT_SHARE * len(steadied), len(steadied) ** 0.5))
    variances, directions = principal_components(steadied, count)
    return model | {
        "script_directions": directions,
        "script_damping": 1 - np.sqrt(variances[-1:] / variances),
    }


def project(encodings: np.ndarray, model: Arrays) -> np.ndarray:
    """Centre encodings, and damp their nuisance and script directions."""
    return split(encodings, model).hands


def split(encodings: np.ndarray, model: Arrays) -> Projected:
    """Project encodings, and also return what damping the script directions took away."""
    steadied = _steadied(encodings - model["mean"], model)
    directions, damping = model["script_directions"], model["script_damping"]
    scripts = steadied @ directions.T * np.sqrt(np.maximum(1 - (1 - damping) ** 2, 0))
    return Projected(_damped(steadied, directions, damping), scripts)


def principal_components(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the greatest variances about zero, falling, and their unit directions.

    They come from the Gram matrix, since there are fewer rows than columns.
    """
    count = min(count, len(rows))
    if not count:
        return np.zeros(0, np.float32), np.zeros((0, rows.shape[1]), np.float32)
    values, mixtures = scipy.linalg.eigh(rows @ rows.T, subset_by_index=(len(rows) - count, len(rows) - 1))
    real = np.flatnonzero(values > 1e-5 * max(values[-1], 1e-6))[::-1]
    return values[real] / len(rows), (mixtures[:, real] / np.sqrt(values[real])).T @ rows


def _steadied(centred: np.ndarray, model: Arrays) -> np.ndarray:
    """Damp the nuisances, and take out their side effects. Older models have neither those nor a gain."""
    directions = model["nuisance_directions"]
    steadied = _damped(centred, directions, model["nuisance_damping"]) * model.get("nuisance_gain", 1)
    if (effects := model.get("nuisance_effects")) is not None:
        steadied -= centred @ directions[: len(effects)].T @ effects
    return steadied


def _regression(regressors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the coefficients of a ridge regression, a row for each regressor."""
    leaves, count = regressors.shape
    products = regressors.T @ regressors
    ridge = (LEAST_RIDGE + (RIDGE_LEAVES / leaves) ** 2) * products.trace() / max(count, 1) + 1e-12
    return np.linalg.solve(products + ridge * np.eye(count, dtype=np.float32), regressors.T @ targets)


def _damped(vectors: np.ndarray, directions: np.ndarray, damping: np.ndarray) -> np.ndarray:
    return vectors - (vectors @ directions.T * damping) @ directions
