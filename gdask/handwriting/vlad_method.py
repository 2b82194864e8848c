"""The default method: VLAD of contour descriptors, with nuisances damped, scored as evidence for a join."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gdask.arrays import Arrays, stack
from gdask.handwriting import score
from gdask.handwriting.augmentation import AUGMENTATION_PAIRS, Augmentation, centre_crop, rescale
from gdask.handwriting.cohort import select_cohort
from gdask.handwriting.contours import STROKE, Contours, Window, describe_contours, window_of
from gdask.handwriting.projection import fit_projection, split
from gdask.handwriting.protocol import FoundHand, Training
from gdask.handwriting.reference import reference_dictionary
from gdask.handwriting.score_weights import refit_weights
from gdask.handwriting.splitting import group_by_hand
from gdask.handwriting.vlad import Residuals, fit_dictionary
from gdask.imaging.prepared import Writing

DICTIONARY_LEAVES = 512
DICTIONARY_DESCRIPTORS = 150_000
# Keeps a few long residuals from outweighing the rest. Scaling all to one length would blow noise up.
INTRA_POWER = 0.5
NUISANCE_LEAVES = 400
NUISANCE_PIXELS = 200_000
# The spacing of lines is only a rough guide to the size of letters.
SCALES = (0.87, 1.0, 1.15)
# Of a larger writing, each scale takes a band of its own.
BAND_PIXELS = 600_000
MOST_DESCRIPTORS = 16_000  # for one writing at one scale


@dataclass(frozen=True)
class VladMethod:
    """The default `Method`, with a dictionary of `words` words."""

    words: int
    needs_joins: bool = False

    def surveyed(self, sample: int) -> int:
        """Return how many leaves the dictionary is fitted on."""
        return min(sample, DICTIONARY_LEAVES)

    def survey(self, writings: Sequence[Writing], surveyed: int) -> Arrays:
        """Sample the leaf's descriptors, and encode its two halves roughly in the reference dictionary."""
        contours = describe_contours(_middle(writings), MOST_DESCRIPTORS, STROKE)
        residuals = Residuals.none(reference_dictionary(), parts=2)
        residuals.add(contours.descriptors, reference_dictionary(), contours.halves())
        return {
            "descriptors": sample_descriptors(writings, surveyed),
            "halves": residuals.encodings()[1:].astype(np.float16),
        }

    def fit_dictionary(self, surveys: Sequence[Arrays]) -> Arrays:
        """Fit the whitening and the words; for very few hands, take those of the reference."""
        halves = np.stack([survey["halves"] for survey in surveys], axis=1).astype(np.float32)
        if select_cohort(*halves).sum() <= score.SMALL_COHORT:
            return reference_dictionary()
        dictionary = fit_dictionary(np.concatenate([survey["descriptors"] for survey in surveys]), self.words)
        return dictionary | {"intra_power": np.array([INTRA_POWER], np.float32)}

    def augment(self, writings: Sequence[Writing], dictionary: Arrays, position: int) -> Arrays:
        """Encode a leaf and, for the sample's first leaves, the differences that augmentations make."""
        encodings, ink = encode(writings, dictionary), _middle(writings)

        def encoded(augmentation: Augmentation) -> np.ndarray:
            residuals = Residuals.none(dictionary)
            contours = describe_contours(augmentation(ink), MOST_DESCRIPTORS, STROKE)
            residuals.add(contours.descriptors, dictionary)
            return residuals.vector()

        pairs = AUGMENTATION_PAIRS if position < NUISANCE_LEAVES else ()
        nuisances = np.array([encoded(one) - encoded(other) for one, other in pairs], np.float16)
        return {
            "encodings": encodings.astype(np.float16),
            "nuisances": nuisances.reshape(-1, encodings.shape[1]),
        }

    def fit_model(self, dictionary: Arrays, augmented: Sequence[Arrays]) -> Arrays:
        """Select the cohort, fit the projection to it, and keep its rows."""
        encodings = np.stack([each["encodings"] for each in augmented]).astype(np.float32)
        kept = np.flatnonzero(select_cohort(encodings[:, 1], encodings[:, 2])).tolist()
        nuisances = np.concatenate([augmented[leaf]["nuisances"] for leaf in kept]).astype(np.float32)
        projection = fit_projection(encodings[kept, 0], nuisances)
        cohort = stack([score.summarise(split(encodings[leaf], projection), len(kept)) for leaf in kept])
        cohort["trust"] = score.cohort_trust(len(kept))
        return dictionary | projection | {f"cohort_{name}": values for name, values in cohort.items()}

    def describe(self, writings: Sequence[Writing], model: Arrays) -> Arrays:
        """Return the row of a leaf's upright writings."""
        return score.row_of(residuals_of(writings, model), model)

    def describe_hands(self, parts: Sequence[Sequence[Writing]], model: Arrays) -> list[FoundHand]:
        """Group the parts by hand. Residuals add up, so no writing is described twice."""
        hands = group_by_hand([residuals_of(part, model) for part in parts], model)
        return [FoundHand(members, score.row_of(residuals, model)) for members, residuals in hands]

    def train(self, training: Training) -> Arrays:
        """Refit the score's weights to the known joins. The score is already a log-likelihood ratio."""
        weights = refit_weights(training.rows, training.joins, training.shelfmarks)
        return {"weights": weights, "to_evidence": np.array([1.0, 0.0])}

    def score(self, first: Arrays, second: Arrays, measure: Arrays | None) -> np.ndarray:
        """Score all pairs of rows, with the default weights if there is no measure."""
        return score.score(first, second, measure["weights"] if measure else score.default_weights(first))


def sample_descriptors(writings: Sequence[Writing], leaves: int) -> np.ndarray:
    """Return a leaf's share, as one of so many, of a dictionary's descriptors; each writing's by its area."""
    share = DICTIONARY_DESCRIPTORS / leaves / sum(writing.ink.size for writing in writings)
    found = [
        describe_contours(centre_crop(writing.ink, BAND_PIXELS), int(share * writing.ink.size) + 1, STROKE)
        for writing in writings
    ]
    return np.concatenate([contours.descriptors for contours in found]).astype(np.float16)


def _middle(writings: Sequence[Writing]) -> np.ndarray:
    return centre_crop(max((writing.ink for writing in writings), key=np.size), NUISANCE_PIXELS)


def encode(writings: Sequence[Writing], dictionary: Arrays) -> np.ndarray:
    """Return three encodings, (3, width): of the whole leaf, and of two halves that share no letter."""
    return residuals_of(writings, dictionary).encodings()


def residuals_of(writings: Sequence[Writing], dictionary: Arrays) -> Residuals:
    """Sum the residuals of the two halves of the writings."""
    residuals = Residuals.none(dictionary, parts=2)
    for writing in writings:
        for contours in contours_at_all_scales(writing.ink, window_of(dictionary)):
            residuals.add(contours.descriptors, dictionary, contours.halves())
    return residuals


def contours_at_all_scales(ink: np.ndarray, window: Window) -> Iterator[Contours]:
    """Yield the contours at each of SCALES, with their points in the coordinates of `ink`."""
    height = int(np.ceil(len(ink) * np.clip(BAND_PIXELS / ink.size, 1 / len(SCALES), 1)))
    for scale, top in zip(SCALES, np.linspace(0, len(ink) - height, len(SCALES), dtype=int), strict=True):
        found = describe_contours(rescale(ink[top : top + height], scale), MOST_DESCRIPTORS, window)
        yield Contours(found.points / scale + (0, top), found.descriptors)
