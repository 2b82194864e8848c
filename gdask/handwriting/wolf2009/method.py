"""The `Method` of Wolf et al. (2009).

See "Automatically identifying join candidates in the Cairo Genizah", sections 3.2 to 3.6.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil

import numpy as np

from gdask.arrays import Arrays, take
from gdask.errors import InputError
from gdask.handwriting.protocol import FoundHand, Training
from gdask.handwriting.wolf2009 import measures
from gdask.handwriting.wolf2009.bag_of_words import ENCODINGS, bag_of_words, fit_words
from gdask.handwriting.wolf2009.descriptors import DESCRIPTORS
from gdask.handwriting.wolf2009.keypoints import KEYPOINTS
from gdask.handwriting.wolf2009.settings import WolfSettings
from gdask.handwriting.wolf2009.stacking import applied, fit_evidence, fit_stack
from gdask.handwriting.wolf2009.training_pairs import deal, draw_pairs, labels_of, negative_pairs
from gdask.imaging.prepared import Writing

PCA_SIFT_DIMENSIONS = 36
MAX_KEYPOINTS = 10_000  # of one writing
# Training has as many splits as a fold of the paper's benchmark, each of at least two joins.
SPLITS, SPLIT_LEAVES, SPLIT_POSITIVES, JOIN_LEAVES = 9, 800, 400, 16
BACKGROUND_SHARE, MAX_BACKGROUND = 0.1, 256
# Without labels, joins are taken to score this many standard deviations above strangers, with their spread.
SEPARATION = 2.0
STRANGERS = 512


@dataclass(frozen=True)
class WolfMethod:
    """Describes a leaf as a bag of words, and scores pairs by stacked measures."""

    settings: WolfSettings

    @property
    def needs_joins(self) -> bool:
        """Whether any measure is an SVM, which cannot be trained without known joins."""
        return any(measure.endswith("/svm") for measure in self.settings.measures)

    def surveyed(self, sample: int) -> int:
        """Return how many leaves the dictionary is fitted on."""
        return min(sample, self.settings.dictionary_leaves)

    def survey(self, writings: Sequence[Writing], surveyed: int) -> Arrays:
        """Sample descriptors from each writing, in proportion to its area."""
        share = self.settings.dictionary_descriptors / surveyed / sum(each.ink.size for each in writings)
        found = [self._descriptors(each.ink, ceil(share * each.ink.size)) for each in writings]
        return {"descriptors": np.concatenate(found).astype(np.float16)}

    def fit_dictionary(self, surveys: Sequence[Arrays]) -> Arrays:
        """Fit the words to a random sample of the descriptors."""
        descriptors = np.concatenate([survey["descriptors"] for survey in surveys])
        chosen = np.random.default_rng(0).permutation(len(descriptors))[
            : self.settings.dictionary_descriptors
        ]
        dimensions = PCA_SIFT_DIMENSIONS if self.settings.descriptor == "pca-sift" else None
        return fit_words(descriptors[chosen], self.settings.words, dimensions)

    def augment(self, writings: Sequence[Writing], dictionary: Arrays, position: int) -> Arrays:
        """Return nothing of use: the dictionary is the whole model."""
        return {"nothing": np.zeros(0)}

    def fit_model(self, dictionary: Arrays, augmented: Sequence[Arrays]) -> Arrays:
        """Return the dictionary."""
        return dictionary

    def describe(self, writings: Sequence[Writing], model: Arrays) -> Arrays:
        """Return the leaf's bag of words. All four encodings follow from it, whatever the measures."""
        return bag_of_words((self._descriptors(each.ink, MAX_KEYPOINTS) for each in writings), model)

    def describe_hands(self, parts: Sequence[Sequence[Writing]], model: Arrays) -> list[FoundHand]:
        """Return one hand for all the parts, as in the paper."""
        return [FoundHand(list(range(len(parts))), self.describe(list(chain(*parts)), model))]

    def train(self, training: Training) -> Arrays:
        """Fit the backgrounds, SVMs and stack; without known joins, weigh the measures equally."""
        names, rng = self.settings.measures, np.random.default_rng(0)
        vectors = self.vectors(training.rows)
        order = rng.permutation(len(training.joins))
        # Leaves outside the known joins come first: the background should not hold a pair's own hand.
        background = order[np.argsort(training.joins[order], kind="stable")]
        background = background[: min(ceil(BACKGROUND_SHARE * len(order)), MAX_BACKGROUND)]
        learned = measures.fit_backgrounds(names, take(vectors, background), self.settings.one_shot_ridge)
        splits = list(_splits(training, vectors, np.isin(order, background), order, rng))
        if splits:
            similarities = measures.unseen_similarities(names, splits, learned, self.settings.svm_c)
            labels = labels_of([split.pairs for split in splits])
            stack = fit_stack(similarities, *labels)
            learned |= measures.fit_svms(names, splits, self.settings.svm_c)
            return learned | {
                "stack": stack,
                "to_evidence": fit_evidence(applied(stack, similarities), *labels),
            }
        if self.needs_joins:
            raise InputError(
                "An SVM measure needs a known join of two written leaves, and a leaf outside it. "
                "Give more joins with --joins FILE, or choose method.wolf2009.measures without an SVM."
            )
        stack = self._equal_weights(take(vectors, order[:STRANGERS]), learned)
        return learned | {"stack": stack, "to_evidence": np.array([SEPARATION, -(SEPARATION**2) / 2])}

    def score(self, first: Arrays, second: Arrays, measure: Arrays | None) -> np.ndarray:
        """Score all pairs of rows by the stack, or by their histograms' cosine if there is no measure."""
        if measure is None:
            return ENCODINGS["hist-l2"](first) @ ENCODINGS["hist-l2"](second).T
        ours, theirs = self.vectors(first), self.vectors(second)
        return measures.stacked_score(self.settings.measures, measure["stack"], ours, theirs, measure)

    def vectors(self, rows: Arrays) -> Arrays:
        """Return the encodings that the measures compare."""
        used = {measure.partition("/")[0] for measure in self.settings.measures}
        return {name: encoding(rows) for name, encoding in ENCODINGS.items() if name in used}

    def _descriptors(self, ink: np.ndarray, most: int) -> np.ndarray:
        keypoints = KEYPOINTS[self.settings.keypoints](ink).subsample(most)
        return DESCRIPTORS[self.settings.descriptor](ink, keypoints, self.settings.window)

    def _equal_weights(self, vectors: Arrays, learned: Arrays) -> np.ndarray:
        """Return the stack that weighs the measures equally, in standard deviations above the mean pair."""
        matrices = [measures.similarity(name, vectors, vectors, learned) for name in self.settings.measures]
        values = np.array([matrix[np.triu_indices(len(matrix), 1)] for matrix in matrices], np.float64).T
        if len(values) < 2:
            return np.zeros(len(matrices) + 1)
        weights = 1 / np.maximum(values.std(axis=0), 1e-6)
        weights /= max((values @ weights).std(), 1)
        return np.append(weights, -(values @ weights).mean())


def _splits(
    training: Training,
    vectors: Arrays,
    in_background: np.ndarray,
    order: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[measures.Split]:
    """Yield sets of labelled pairs that share no join."""
    joins, shelfmarks = training.joins, training.shelfmarks
    units = [order[joins[order] == join][:JOIN_LEAVES].tolist() for join in range(joins.max() + 1)]
    # Another leaf of a joined shelfmark may well belong to the join, and is no safe negative.
    loners = ~np.isin(shelfmarks[order], shelfmarks[joins >= 0])
    count = max(min(SPLITS, len(units) // 2), 1)
    if count > 1:
        loners &= ~in_background
    for leaves in deal([*units, *order[loners, None].tolist()], count, SPLIT_LEAVES):
        if leaves and negative_pairs(joins[leaves], shelfmarks[leaves]).any():
            pairs = draw_pairs(joins[leaves], shelfmarks[leaves], SPLIT_POSITIVES, rng)
            if pairs.joined.any():
                yield measures.Split(take(vectors, leaves), pairs)
