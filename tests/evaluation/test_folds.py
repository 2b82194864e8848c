import numpy as np
import pytest

from gdask.evaluation.benchmark import stacks
from gdask.evaluation.folds import figures, method_folds, paper_folds
from gdask.evaluation.views import Fold
from gdask.handwriting.settings import WolfSettings
from gdask.handwriting.wolf2009.method import WolfMethod
from gdask.handwriting.wolf2009.training_pairs import draw_pairs
from tests.handwriting.wolf2009.bags import invented_bags

JOINS = np.repeat(np.arange(60), 4)
# So loose an SVM learns its training pairs by heart, and any that were tested would show.
SETTINGS = WolfSettings(svm_c=100)
STACKS = {name: stacks()[name] for name in ("wolf2009", "distance/svm", "hist-l2/oss")}


def folds_of(joins, count=4, seed=0):
    rng = np.random.default_rng(seed)
    members = [np.flatnonzero(joins % count == fold) for fold in range(count)]
    return [Fold(leaves, joins[leaves], draw_pairs(joins[leaves], leaves, 196, rng)) for leaves in members]


def all_methods(rows, folds):
    as_in_a_run = WolfMethod(SETTINGS.model_copy(update={"measures": ("distance/svm",)}))
    return paper_folds(rows, folds, SETTINGS, STACKS) | {"run": method_folds(as_in_a_run, rows, folds)}


def test_true_labels_are_learnt_and_shuffled_labels_come_out_at_chance():
    rows = invented_bags(JOINS, words=120)
    for folds in all_methods(rows, folds_of(JOINS)).values():
        assert figures(folds)["auc"] > 0.95
        assert figures(folds)["accuracy"] > 0.9
    for folds in all_methods(rows, folds_of(np.random.default_rng(0).permutation(JOINS))).values():
        assert figures(folds)["auc"] == pytest.approx(0.5, abs=0.06)
        assert figures(folds)["tpr"] < 0.02
        assert figures(folds)["accuracy"] < 0.81


def test_a_tested_pairs_score_owes_nothing_to_its_folds_labels_or_other_leaves():
    rows, (fold, *others) = invented_bags(JOINS), folds_of(JOINS, 3)
    before = all_methods(rows, [fold, *others])
    rest = np.delete(fold.leaves, [fold.pairs.first[0], fold.pairs.second[0]])
    for name, values in invented_bags(JOINS, seed=1).items():
        rows[name][rest] = values[rest]
    inverted = fold._replace(pairs=fold.pairs._replace(joined=~fold.pairs.joined))
    for name, after in all_methods(rows, [inverted, *others]).items():
        assert after[0].scores[0] == pytest.approx(before[name][0].scores[0], abs=1e-3)
        assert after[1].scores[0] != pytest.approx(before[name][1].scores[0], abs=1e-3)
