"""Decides whether a writing is upside down, by a vote of the writings that it most resembles.

A writing's asymmetry is its encoding less that of its half turn, so a half turn only changes the sign. Two
asymmetries that point the same way are the same way up, and most photographs are taken to be upright.
"""

from collections.abc import Sequence

import numpy as np

from gdask.arrays import Arrays
from gdask.handwriting.augmentation import centre_crop
from gdask.handwriting.contours import HALF_TURN, describe_contours
from gdask.handwriting.vlad import Residuals, fit_dictionary, unit
from gdask.imaging.prepared import Writing

WORDS = 64
DICTIONARY_DESCRIPTORS = 40_000
DICTIONARY_LEAVES = 200
# About twelve lines by twelve pitches, which settle the question.
MAX_PIXELS = 250_000
MAX_DESCRIPTORS = 4_000
# The writings of one leaf that join the reference.
MAX_WRITINGS = 2
# The weight of the photograph's own way up, beside a unanimous vote of 1, where all photographs are upright.
PHOTOGRAPH_PRIOR = 0.15
# Cubed likenesses let the nearest hands decide. Among few writings, the nearest is mostly chance.
POWER, POWER_AMONG_FEW, FEW = 3, 1.5, 60
MAX_SWEEPS = 30


class WayUp:
    """The `Learner` of the way-up model."""

    def surveyed(self, sample: int) -> int:
        """Return how many leaves the dictionary is fitted on."""
        return min(sample, DICTIONARY_LEAVES)

    def survey(self, writings: Sequence[Writing], surveyed: int) -> Arrays:
        """Sample descriptors from the leaf's first writing."""
        most = DICTIONARY_DESCRIPTORS // 2 // surveyed
        return {"descriptors": _descriptors(writings[0], most).astype(np.float16)}

    def fit_dictionary(self, surveys: Sequence[Arrays]) -> Arrays:
        """Fit a dictionary to the descriptors and their half turns, so that it favours neither way up."""
        descriptors = np.concatenate([survey["descriptors"] for survey in surveys])
        return fit_dictionary(np.concatenate([descriptors, descriptors[:, HALF_TURN]]), WORDS)

    def augment(self, writings: Sequence[Writing], dictionary: Arrays, position: int) -> Arrays:
        """Return the asymmetry and levelness of the leaf's largest writings."""
        largest = sorted(writings, key=lambda writing: -writing.ink.size)[:MAX_WRITINGS]
        return {
            "leans": np.stack([_asymmetry(writing, dictionary) for writing in largest]).astype(np.float16),
            "levelness": np.array([_levelness(writing) for writing in largest], np.float32),
        }

    def fit_model(self, dictionary: Arrays, augmented: Sequence[Arrays]) -> Arrays:
        """Turn the sample upright, and keep it as the voters."""
        asymmetries = np.concatenate([each["leans"] for each in augmented]).astype(np.float32)
        levelness = np.concatenate([each["levelness"] for each in augmented])
        signs = solve_signs(asymmetries, levelness)
        agreement = max(float(signs @ levelness / max(levelness.sum(), 1e-6)), 0)
        trust = np.array([PHOTOGRAPH_PRIOR * agreement], np.float32)
        return dictionary | {"upright_leans": asymmetries * signs[:, None], "trust": trust}


def is_upside_down(writing: Writing, model: Arrays) -> bool:
    """Return whether the vote and the photograph together say that the writing is upside down."""
    vote = _votes(model["upright_leans"] @ _asymmetry(writing, model)).sum()
    return bool(vote + model["trust"][0] * _levelness(writing) < 0)


def solve_signs(asymmetries: np.ndarray, levelness: np.ndarray) -> np.ndarray:
    """Return +1 for each writing that is upright as it stands, and −1 for the others."""
    likeness = asymmetries @ asymmetries.T
    np.fill_diagonal(likeness, 0)
    votes, prior = _votes(likeness), PHOTOGRAPH_PRIOR * levelness
    # The photographs are the better start unless about half are inverted; then the principal axis is.
    axis = np.ones(len(asymmetries), np.float32)
    for _ in range(MAX_SWEEPS):
        axis = unit(likeness @ axis + axis * np.abs(likeness).max())
    by_axis = _sweep(votes, np.zeros_like(prior), np.where(axis < 0, -1, 1))
    by_axis = by_axis if by_axis @ levelness >= 0 else -by_axis
    outcomes = [_sweep(votes, prior, start) for start in (np.ones(len(asymmetries)), by_axis)]
    return max(outcomes, key=lambda signs: signs @ (votes @ signs) + 2 * signs @ prior)


def _sweep(votes: np.ndarray, prior: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Update signs one at a time until none changes; all at once, two that disagree would swap for ever."""
    signs = start.astype(np.float32)
    for _ in range(MAX_SWEEPS):
        before = signs.copy()
        for index in np.argsort(signs * (votes @ signs + prior), kind="stable"):
            signs[index] = -1 if votes[index] @ signs + prior[index] < 0 else 1
        if np.array_equal(before, signs):
            break
    return signs


def _votes(likeness: np.ndarray) -> np.ndarray:
    weights = np.abs(likeness) ** (POWER_AMONG_FEW if likeness.shape[-1] < FEW else POWER)
    return np.sign(likeness) * weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)


def _levelness(writing: Writing) -> float:
    """Return |cos(angle)|: a photograph of lines that run up the page says nothing about their way up."""
    return abs(float(np.cos(np.radians(writing.angle))))


def _descriptors(writing: Writing, most: int) -> np.ndarray:
    return describe_contours(centre_crop(writing.ink, MAX_PIXELS), most).descriptors


def _asymmetry(writing: Writing, dictionary: Arrays) -> np.ndarray:
    descriptors = _descriptors(writing, MAX_DESCRIPTORS)
    as_it_is, inverted = Residuals.none(dictionary), Residuals.none(dictionary)
    as_it_is.add(descriptors, dictionary)
    inverted.add(descriptors, dictionary | {"whitening": dictionary["whitening"][HALF_TURN]})
    return unit(as_it_is.vector() - inverted.vector())


def upright(writing: Writing, upside_down: bool) -> Writing:
    """Return the writing, given a half turn if it is upside down. Its angle is then from −180 to 180."""
    if not upside_down:
        return writing
    height, width = writing.ink.shape
    half_turn = np.array([[-1, 0, width - 1], [0, -1, height - 1], [0, 0, 1]])
    return Writing(
        np.ascontiguousarray(writing.ink[::-1, ::-1]),
        writing.to_photograph @ half_turn,
        writing.angle + (180 if writing.angle <= 0 else -180),
        writing.line_pitch,
        writing.lines,
    )
