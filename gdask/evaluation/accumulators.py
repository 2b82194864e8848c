"""Accumulates ranks and ROC curves over batches of match lists. An unlisted pair counts as missed."""

from math import ceil
from pathlib import Path

import numpy as np

from gdask.evaluation.metrics import Roc, at_least
from gdask.evaluation.truth import Truth

# The most listed pairs that are in memory at once, at 16 bytes each and a few times that to sort them.
BUCKET_PAIRS = 2_000_000
LISTED = np.dtype([("code", np.int64), ("score", np.float64)])


class Ranks:
    """Accumulates each true pair's rank in its query's list, counting only matches of the same scope."""

    def __init__(self, truth: Truth) -> None:
        self._truth = truth
        self._ranks = {scope: np.full(len(truth.joined), np.inf) for scope in truth.pairs()}

    def add(self, codes: np.ndarray, joined: np.ndarray) -> None:
        """Take the pair codes of whole lists, one after another and each best first."""
        queries = codes // len(self._truth)
        starts = np.flatnonzero(np.diff(queries, prepend=-1))
        for scope, kept in self._truth.scopes(codes).items():
            hits = np.flatnonzero(joined & kept)
            before = np.concatenate([[0], np.cumsum(kept)])
            ranks = before[hits + 1] - before[starts[np.searchsorted(starts, hits, side="right") - 1]]
            self._ranks[scope][np.searchsorted(self._truth.joined, codes[hits])] = ranks

    def figures(self, scope: str) -> dict[str, float]:
        """Top-1, top-5, MRR and mAP over the queries that have a partner in the scope."""
        kept = self._truth.scopes(self._truth.joined)[scope]
        queries, ranks = self._truth.joined[kept] // len(self._truth), self._ranks[scope][kept]
        ranks = ranks[np.lexsort((ranks, queries))]
        _, starts, partners = np.unique(queries, return_index=True, return_counts=True)
        precisions = (np.arange(1, len(ranks) + 1) - np.repeat(starts, partners)) / ranks
        return {
            "queries": len(starts),
            "top1": float(np.mean(ranks[starts] == 1)),
            "top5": float(np.mean(ranks[starts] <= 5)),
            "mrr": float(np.mean(1 / ranks[starts])),
            "map": float(np.mean(np.add.reduceat(precisions, starts) / partners)),
        }


class PairScores:
    """Accumulates each pair's score, the higher of its two listings, for the ROC.

    The lists of 250,000 leaves hold 10⁸ pairs, so the false ones wait in files, with a pair's two listings in
    the same one.
    """

    def __init__(self, truth: Truth, folder: Path, listed: int) -> None:
        self._truth = truth
        self._files = [folder / str(number) for number in range(max(ceil(listed / BUCKET_PAIRS), 1))]
        self._true = np.full(len(truth.joined), -np.inf)

    def add(self, codes: np.ndarray, joined: np.ndarray, scores: np.ndarray) -> None:
        """Take a batch of listed pairs."""
        first, second = np.divmod(codes, len(self._truth))
        codes = self._truth.codes(np.minimum(first, second), np.maximum(first, second))
        np.maximum.at(self._true, np.searchsorted(self._truth.joined, codes[joined]), scores[joined])
        buckets = ((first + second)[~joined] % len(self._files)).astype(np.uint16)
        false = np.empty(len(buckets), LISTED)
        false["code"], false["score"] = codes[~joined], scores[~joined]
        ends = np.cumsum(np.bincount(buckets, minlength=len(self._files)))
        parts = np.split(false[np.argsort(buckets, kind="stable")], ends[:-1])
        for file, part in zip(self._files, parts, strict=True):
            with file.open("ab") as opened:
                opened.write(part.tobytes())

    def rocs(self) -> dict[str, Roc]:
        """The ROC of each scope."""
        true = self._truth.scopes(self._truth.joined)
        scores = {scope: self._true[kept & (self._true > -np.inf)] for scope, kept in true.items()}
        outscored = {scope: np.zeros(len(each), np.int64) for scope, each in scores.items()}
        for file in self._files:
            false = np.fromfile(file, LISTED)
            false = false[np.argsort(false["code"])]
            starts = np.flatnonzero(np.diff(false["code"], prepend=-1))
            best = np.maximum.reduceat(false["score"], starts)
            for scope, kept in self._truth.scopes(false["code"][starts]).items():
                outscored[scope] += at_least(best[kept], scores[scope])
        positives = {scope: int(kept.sum()) // 2 for scope, kept in true.items()}
        return {
            scope: Roc(outscored[scope], positives[scope], pairs - positives[scope])
            for scope, pairs in self._truth.pairs().items()
        }
