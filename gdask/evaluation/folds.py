"""Cross-validation: each fold's pairs are scored by what was trained on the other folds alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gdask.arrays import Arrays, take
from gdask.evaluation.metrics import Roc, auc, equal_error_rate, reliability
from gdask.evaluation.views import Fold
from gdask.handwriting.protocol import Method, Training
from gdask.handwriting.settings import WolfSettings
from gdask.handwriting.wolf2009 import measures
from gdask.handwriting.wolf2009.bag_of_words import ENCODINGS
from gdask.handwriting.wolf2009.stacking import applied, fit_evidence, fit_stack
from gdask.handwriting.wolf2009.training_pairs import labels_of


class FoldScores(NamedTuple):
    """One method's scores for one fold's pairs. They are an SVM's, so above zero means a join."""

    joined: np.ndarray
    scores: np.ndarray
    evidence: np.ndarray  # log-likelihood ratios
    negatives: np.ndarray  # the scores of all of the fold's negative pairs


def paper_folds(
    rows: Arrays, folds: Sequence[Fold], settings: WolfSettings, stacks: Mapping[str, Sequence[str]]
) -> dict[str, list[FoldScores]]:
    """Cross-validate each stack of the paper's measures.

    The fold after the tested one is One-Shot's background.
    """
    names = list(dict.fromkeys(name for stack in stacks.values() for name in stack))
    vectors = {name: encoding(rows) for name, encoding in ENCODINGS.items()}
    splits = [measures.Split(take(vectors, fold.leaves), fold.pairs) for fold in folds]
    tested: dict[str, list[FoldScores]] = {name: [] for name in stacks}
    for index, fold in enumerate(folds):
        own, background, *others = splits[index:] + splits[:index]
        learned = measures.fit_backgrounds(names, background.vectors, settings.one_shot_ridge)
        # The background's pairs train the SVMs, but not the stack: One-Shot has seen their leaves.
        unseen = measures.unseen_similarities(names, [background, *others], learned, settings.svm_c)
        unseen, labels = unseen[len(background.pairs.joined) :], labels_of([each.pairs for each in others])
        learned |= measures.fit_svms(names, [background, *others], settings.svm_c)
        matrices = np.dstack([measures.similarity(name, own.vectors, own.vectors, learned) for name in names])
        for name, members in stacks.items():
            columns = [names.index(member) for member in members]
            stack = fit_stack(unseen[:, columns], *labels)
            to_evidence = fit_evidence(applied(stack, unseen[:, columns]), *labels)
            scores = applied(stack, matrices[..., columns])
            tested[name].append(_fold_scores(fold, scores, applied(to_evidence, scores[..., None])))
    return tested


def method_folds(method: Method, rows: Arrays, folds: Sequence[Fold]) -> list[FoldScores]:
    """Cross-validate a method that trains as in a run. As for the paper's, an SVM sets its threshold."""

    def matrix(fold: Fold, measure: Arrays) -> np.ndarray:
        own = take(rows, fold.leaves)
        return method.score(own, own, measure)[..., None].astype(np.float64)

    tested = []
    for fold in folds:
        others = [other for other in folds if other is not fold]
        leaves, joins = np.concatenate([(other.leaves, other.joins) for other in others], axis=1)
        joins[joins >= 0] = np.unique(joins[joins >= 0], return_inverse=True)[1]
        measure = method.train(Training(take(rows, leaves), joins, leaves))
        known = np.concatenate(
            [matrix(other, measure)[other.pairs.first, other.pairs.second] for other in others]
        )
        stack, scores = fit_stack(known, *labels_of([other.pairs for other in others])), matrix(fold, measure)
        tested.append(_fold_scores(fold, applied(stack, scores), applied(measure["to_evidence"], scores)))
    return tested


def figures(folds: Sequence[FoldScores]) -> dict[str, float]:
    """AUC, EER and TPR of all folds together, and the mean of the folds' accuracies."""
    joined, scores, _, _ = _pooled(folds)
    accuracies = [np.mean((fold.scores > 0) == fold.joined) for fold in folds]
    return {
        "auc": auc(scores[joined], scores[~joined]),
        "eer": equal_error_rate(scores[joined], scores[~joined]),
        "tpr": Roc.of(scores[joined], scores[~joined]).tpr(),
        "tpr_all_negatives": roc_of(folds).tpr(),
        "accuracy": float(np.mean(accuracies)),
        "accuracy_se": float(np.std(accuracies, ddof=1) / np.sqrt(len(folds))),
    }


def roc_of(folds: Sequence[FoldScores]) -> Roc:
    """The ROC against all of the folds' negative pairs, drawn or not."""
    joined, scores, _, negatives = _pooled(folds)
    return Roc.of(scores[joined], negatives)


def reliability_of(folds: Sequence[FoldScores]) -> np.ndarray:
    """The folds' reliability table, with the benchmark's own share of joins for the prior."""
    joined, _, evidence, _ = _pooled(folds)
    return reliability(expit(evidence + np.log(joined.sum() / (~joined).sum())), joined)


def _fold_scores(fold: Fold, scores: np.ndarray, evidence: np.ndarray) -> FoldScores:
    drawn = fold.pairs.first, fold.pairs.second
    return FoldScores(fold.pairs.joined, scores[drawn], evidence[drawn], scores[fold.negatives()])


def _pooled(folds: Sequence[FoldScores]) -> FoldScores:
    return FoldScores(*map(np.concatenate, zip(*folds, strict=True)))
