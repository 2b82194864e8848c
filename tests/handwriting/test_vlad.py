import cv2
import numpy as np
import pytest

from gdask.handwriting.vlad import DIMENSIONS, Residuals, fit_dictionary, whiten


def test_each_word_is_the_mean_of_its_descriptors_whatever_the_threads():
    rng = np.random.default_rng(0)
    descriptors = (rng.normal(size=(40, 128))[rng.integers(40, size=4000)]).astype(np.float32)
    threads, dictionaries = cv2.getNumThreads(), []
    try:
        for count in (1, 3):
            cv2.setNumThreads(count)
            dictionaries.append(fit_dictionary(descriptors, 16))
    finally:
        cv2.setNumThreads(threads)
    words, points = dictionaries[0]["words"], whiten(descriptors, dictionaries[0])
    assert np.array_equal(words, dictionaries[1]["words"])
    nearest = np.linalg.norm(points[:, None] - words, axis=2).argmin(axis=1)
    for word in np.unique(nearest):
        assert words[word] == pytest.approx(points[nearest == word].mean(axis=0), abs=1e-4)


@pytest.mark.parametrize("count", [0, 1, 5])
def test_fewer_descriptors_than_words_still_give_a_whole_dictionary(count):
    words = fit_dictionary(np.random.default_rng(0).random((count, 128)), 16)["words"]
    assert words.shape == (16, DIMENSIONS)
    assert np.isfinite(words).all()


@pytest.mark.parametrize(("stored", "ratio"), [({}, 9), ({"intra_power": np.float32([0.5])}, 3)])
def test_long_residuals_are_damped_as_the_dictionary_says(stored, ratio):
    residuals = Residuals.none({"words": np.zeros((3, DIMENSIONS))} | stored)
    residuals.sums[0, :2, 0], residuals.counts[0, :2] = (9, 1), 10
    long, short, unused = (residuals + residuals - residuals).vector().reshape(3, DIMENSIONS)[:, 0]
    assert (long / short, unused) == pytest.approx((ratio, 0))
