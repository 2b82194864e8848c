import numpy as np
import pytest

from gdask.arrays import take
from gdask.handwriting.wolf2009 import measures
from gdask.handwriting.wolf2009.bag_of_words import ENCODINGS
from gdask.handwriting.wolf2009.settings import MEASURES
from gdask.handwriting.wolf2009.training_pairs import draw_pairs, labels_of
from tests.handwriting.wolf2009.bags import invented_bags

JOINS = np.repeat(np.arange(10), 3)


def splits(count, **kind):
    for seed in range(count):
        bags = invented_bags(JOINS, seed=seed, **kind)
        pairs = draw_pairs(JOINS, np.arange(len(JOINS)), 100, np.random.default_rng(seed))
        yield measures.Split({name: encoding(bags) for name, encoding in ENCODINGS.items()}, pairs)


def test_the_svm_learns_which_words_tell_hands_apart():
    weights = measures.fit_svms(["distance/svm"], list(splits(4)), 1)["distance_svm"][:-1]
    assert weights[:40].max() < 0
    assert abs(weights[40:].mean()) < abs(weights[:40].mean()) / 3


def test_the_stacked_score_is_the_weighted_sum_of_all_twenty():
    background, *others = splits(3)
    learned = measures.fit_backgrounds(MEASURES, background.vectors, 1) | measures.fit_svms(
        MEASURES, others, 1
    )
    first, second = take(others[0].vectors, slice(5)), others[1].vectors
    each = np.dstack([measures.similarity(name, first, second, learned) for name in MEASURES])
    stack = np.append(np.random.default_rng(0).normal(size=20) / each.std(axis=(0, 1)), 3)
    expected = each @ stack[:-1] + 3
    assert measures.stacked_score(MEASURES, stack, first, second, learned) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_stack_is_not_shown_an_svm_flattering_its_own_pairs():
    noise = list(splits(3, words=300, likeness=0))
    joined, _ = labels_of([split.pairs for split in noise])

    def gap(values):
        return (values[joined].mean() - values[~joined].mean()) / values.std()

    flattered = [measures.unseen_similarities(["distance/svm"], [split], {}, 100) for split in noise]
    assert gap(np.concatenate(flattered)) > 1.5
    assert abs(gap(measures.unseen_similarities(["distance/svm"], noise, {}, 100))) < 0.4
