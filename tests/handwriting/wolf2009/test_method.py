import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from gdask.arrays import stack
from gdask.config import Config
from gdask.errors import InputError
from gdask.handwriting.methods import method_for
from gdask.handwriting.protocol import Training
from gdask.handwriting.wolf2009.method import WolfMethod
from gdask.handwriting.wolf2009.settings import MEASURES, WolfSettings
from gdask.imaging.prepared import Writing
from tests.handwriting.wolf2009.bags import invented_bags

JOINS = np.repeat([*range(40), -1], [3] * 40 + [60])


def trained(method, joins):
    return method.train(Training(invented_bags(joins), joins, np.arange(len(joins))))


def on_new_leaves(method, measure):
    rows, upper = invented_bags(JOINS, seed=1), np.triu_indices(len(JOINS), 1)
    scores = method.score(rows, rows, measure)
    assert scores.dtype == np.float32
    assert scores[upper] == pytest.approx(scores.T[upper], abs=1e-3)
    return ((JOINS[:, None] == JOINS) & (JOINS >= 0))[upper], scores[upper]


def page(shapes, seed):
    """Lines of bars, each of one of these heights and widths."""
    rng, ink = np.random.default_rng(seed), np.zeros((130, 250), np.uint8)
    for top in (10, 50, 90):
        for left in range(10, 220, 30):
            (height, width), shift = shapes[rng.integers(len(shapes))], rng.integers(3)
            ink[top : top + height, left + shift : left + shift + 4] = 255
            ink[top : top + 4, left + shift : left + shift + width] = 255
    return [Writing(ink, np.eye(2, 3), 0, 40, 3)]


@pytest.mark.parametrize("keypoints", ["components", "dog", "grid"])
@pytest.mark.parametrize("descriptor", ["sift", "pca-sift", "patch", "aligned-patch"])
def test_every_keypoint_and_descriptor_tells_two_hands_apart(keypoints, descriptor):
    settings = WolfSettings(keypoints=keypoints, descriptor=descriptor, words=16, dictionary_descriptors=200)
    method = WolfMethod(settings)
    leaves = [page([[(26, 8), (22, 6)], [(12, 22), (14, 18)]][seed % 2], seed) for seed in range(4)]
    model = method.fit_model(method.fit_dictionary([method.survey(leaf, 4) for leaf in leaves]), [])
    rows = stack([method.describe(leaf, model) for leaf in leaves])
    assert (method.score(rows, rows, None) - np.eye(4)).argmax(axis=1).tolist() == [2, 3, 0, 1]


def test_the_stack_beats_a_plain_norm_on_new_leaves_and_its_evidence_is_a_likelihood_ratio():
    method = WolfMethod(WolfSettings())
    measure = trained(method, JOINS)
    joined, scores = on_new_leaves(method, measure)
    assert 1 - roc_auc_score(joined, scores) < (1 - roc_auc_score(*on_new_leaves(method, None))) / 2
    evidence = np.polyval(measure["to_evidence"], scores)
    assert np.median(evidence[joined]) > 2
    # A likelihood ratio has a mean of 1 among strangers, so at most 1 in 20 of them can reach 20.
    assert np.mean(evidence[~joined] > np.log(20)) < 1 / 20


@pytest.mark.parametrize("names", ["hist-l1/hellinger", "hist-l2/oss, distance/l1, hist-l2/l2"])
def test_measures_without_an_svm_need_no_joins(names):
    method = WolfMethod(WolfSettings(measures=names))
    joined, scores = on_new_leaves(method, trained(method, np.full(100, -1)))
    assert not method.needs_joins
    assert roc_auc_score(joined, scores) > 0.85
    assert (scores[~joined].mean(), scores[~joined].std()) == pytest.approx((0, 1), abs=0.4)


@pytest.mark.parametrize("joins", [[0, 0, -1], [0, 0, 1, 1], [0, 0, 1, 1, 2, 2, 3, 3]])
def test_the_fewest_joins_train_a_finite_measure(joins):
    measure = trained(WolfMethod(WolfSettings()), np.array(joins))
    assert all(np.isfinite(values).all() for values in measure.values())
    assert measure["to_evidence"][0] > 0


@pytest.mark.parametrize("joins", [[-1], [-1, -1, -1], [0, 0, 0]])
def test_without_both_kinds_of_pair_an_svm_is_refused_and_the_others_carry_on(joins):
    with pytest.raises(InputError, match="needs a known join"):
        trained(WolfMethod(WolfSettings()), np.array(joins))
    measure = trained(WolfMethod(WolfSettings(measures="distance/l2,hist-l1/oss")), np.array(joins))
    assert np.isfinite(measure["stack"]).all()


def test_the_presets_are_the_papers():
    wolf, levy = Config.load("wolf2009"), Config.load("levy")
    assert wolf.method.wolf2009 == WolfSettings()
    assert (len(MEASURES), len(levy.method.wolf2009.measures), levy.group.least_score) == (20, 4, 0)
    assert method_for(wolf.method).needs_joins
    assert method_for(levy.method).needs_joins


def test_only_a_change_to_the_rows_describes_again():
    wolf, levy = Config.load("wolf2009"), Config.load("levy")
    retuned = wolf.overridden(["method.wolf2009.svm_c=3", "method.wolf2009.one_shot_ridge=3"])
    assert (levy.prepare, levy.method.describing()) == (wolf.prepare, wolf.method.describing())
    assert retuned.method.describing() == wolf.method.describing()
    assert wolf.overridden(["method.wolf2009.keypoints=dog"]).method.describing() != wolf.method.describing()
    assert (
        Config().overridden(["method.wolf2009.words=9"]).method.describing() == Config().method.describing()
    )


def test_a_misspelt_measure_is_named():
    with pytest.raises(InputError, match='"hist/svm" is no measure'):
        Config().overridden(["method.wolf2009.measures=hist/svm"])
