import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from gdask.arrays import stack
from gdask.handwriting.wolf2009.bag_of_words import ENCODINGS, bag_of_words, fit_words


def test_the_four_encodings_follow_their_definitions():
    rng = np.random.default_rng(0)
    words, descriptors = 100 * rng.random((12, 16), "f"), 100 * rng.random((90, 16), "f")
    bags = stack([bag_of_words([descriptors[:50], descriptors[:0], descriptors[50:]], {"words": words})])
    distances = cdist(descriptors, words)
    counts = np.bincount(distances.argmin(axis=1), minlength=12)
    expected = {
        "hist-l2": counts / np.sqrt(counts @ counts),
        "hist-l1": counts / 90,
        "distance": distances.min(axis=0),
        "exp-distance": np.exp(-0.001 * distances.min(axis=0)),
    }
    for name, encoding in ENCODINGS.items():
        assert encoding(bags)[0] == pytest.approx(expected[name], rel=1e-4)


def test_each_word_is_the_mean_of_the_descriptors_nearest_to_it():
    descriptors = np.random.default_rng(0).random((120, 4))
    words = fit_words(descriptors, 6)["words"]
    nearest = cdist(descriptors, words).argmin(axis=1)
    assert words == pytest.approx(
        np.array([descriptors[nearest == n].mean(axis=0) for n in range(6)]), abs=0.01
    )


def test_pca_keeps_the_main_axes_and_is_applied_to_a_leaf():
    descriptors = (np.random.default_rng(0).normal(size=(300, 20)) * 0.7 ** np.arange(20) + 5).astype("f")
    dictionary = fit_words(descriptors, 5, dimensions=3)
    assert np.abs(dictionary["axes"] @ PCA(3).fit(descriptors).components_.T) == pytest.approx(
        np.eye(3), abs=1e-3
    )
    nearest = cdist(descriptors @ dictionary["axes"].T, dictionary["words"]).argmin(axis=1)
    assert bag_of_words([descriptors], dictionary)["counts"].tolist() == np.bincount(nearest).tolist()


@pytest.mark.parametrize("count", [0, 1, 3])
@pytest.mark.parametrize("dimensions", [None, 6])
def test_next_to_no_descriptors_still_give_a_dictionary_and_finite_vectors(count, dimensions):
    descriptors = np.eye(8, dtype="f")[:count]
    bags = stack([bag_of_words([descriptors], fit_words(descriptors, 500, dimensions))])
    for encoding in ENCODINGS.values():
        assert encoding(bags).shape == (1, max(count, 1))
        assert np.isfinite(encoding(bags)).all()
