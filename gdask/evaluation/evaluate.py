"""Measures a run's matches and groups against a file of joins. Other pairs count as false."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gdask.errors import GdaskError
from gdask.evaluation.accumulators import PairScores, Ranks
from gdask.evaluation.metrics import ONE_IN, PROBABILITY_EDGES, Roc, reliability
from gdask.evaluation.report import Report
from gdask.evaluation.truth import ACROSS, ALL, WITHIN, Truth, read_joins
from gdask.io.scratch import scratch_folder
from gdask.matching.ranking import NONE
from gdask.matching.top_k import column_blocks
from gdask.results.reader import RunReader
from gdask.results.scored import scored_columns
from gdask.store.leaves import Leaves
from gdask.store.location import Location
from gdask.wording import counted

SURE = 0.9
SCOPES = {ALL: "all", WITHIN: "within libraries", ACROSS: "across libraries"}
LABELS = {
    "pairs": "true pairs",
    "queries": "queries with a partner",
    "top1": "top-1",
    "top5": "top-5",
    "mrr": "MRR",
    "map": "mAP",
    "tpr": "TPR at 0.1% FPR",
    "group_precision": "groups' precision",
    "group_recall": "groups' recall",
    "group_f1": "groups' F1",
}


def evaluate(store: str | Path, joins: str | Path) -> Report:
    """Report the current run's accuracy: overall, within libraries and across them."""
    reader = RunReader(Location.of(store))
    known, leaves = read_joins(reader, str(joins))
    truth = Truth.of(reader, known, leaves)
    ranks, rocs, bands = _accumulate(reader, leaves, truth)
    grouped = _grouped_pairs(reader, truth)

    scopes: dict[str, dict[str, Any]] = {}
    for scope, roc in rocs.items():
        scopes[scope] = {"pairs": roc.positives}
        if roc.positives:
            proposed = grouped[truth.scopes(grouped)[scope]]
            right = int(truth.is_join(proposed).sum())
            scopes[scope] |= ranks.figures(scope) | {
                "tpr": roc.tpr(),
                "group_precision": right / max(len(proposed), 1),
                "group_recall": right / (2 * roc.positives),
                "group_f1": 2 * right / (len(proposed) + 2 * roc.positives),
            }
    sure, _, right = bands[:, PROBABILITY_EDGES[:-1] >= SURE].sum(axis=1).tolist()
    trained = int(truth.is_join(truth.given).sum()) // 2
    figures = {"run": reader.run.id, **scopes[ALL], WITHIN: scopes[WITHIN], ACROSS: scopes[ACROSS]}
    figures |= {"sure_precision": right / max(sure, 1), "sure_recall": right / len(truth.joined)}
    figures |= {"pairs_used_in_training": trained}

    shown = [scope for scope, roc in rocs.items() if roc.positives] if truth.libraries.any() else [ALL]
    table = {SCOPES[scope]: [_cell(scopes[scope][name]) for name in LABELS] for scope in shown}
    return Report(
        title=f"Run {reader.run.id} against {Path(joins).name}",
        figures=figures,
        tables={"Matches and groups": pd.DataFrame({"": LABELS.values(), **table})},
        warning=_warning(trained, rocs[ALL].positives),
        notes=[*known.notes, *truth.notes, *_cautions(reader, truth, rocs[ALL])],
        rocs={SCOPES[scope]: rocs[scope] for scope in shown},
        reliabilities={"listed matches": bands},
    )


def _accumulate(reader: RunReader, leaves: Leaves, truth: Truth) -> tuple[Ranks, dict[str, Roc], np.ndarray]:
    ranks, bands = Ranks(truth), []
    with scratch_folder("gdask-evaluate-") as folder:
        pairs = PairScores(truth, folder, len(leaves) * reader.ranking(range(1)).leaves.size)
        for codes, scored in _lists(reader, leaves, truth):
            # As they are exported, so that a table scored elsewhere has the same ties.
            joined, exported = truth.is_join(codes), scored_columns(scored)
            ranks.add(codes, joined)
            bands.append(reliability(exported["probability"], joined))
            try:
                pairs.add(codes, joined, exported["score"])
            except OSError as error:
                raise GdaskError(f"{folder}: {error.strerror}. Set TMPDIR to a disk with room.") from error
        return ranks, pairs.rocs(), np.sum(bands, axis=0)


def _lists(reader: RunReader, leaves: Leaves, truth: Truth) -> Iterator[tuple[np.ndarray, ...]]:
    """The codes and the SCORED of whole shelfmarks' lists. Those of a shelfmark's leaves are merged."""
    for span in column_blocks(leaves.shelf):
        rankings = [reader.ranking(part) for part in reader.within_blocks(range(span.start, span.stop))]
        matches, scored = map(np.concatenate, zip(*rankings, strict=True))
        listed = matches != NONE
        queries = truth.of_leaf[span][np.nonzero(listed)[0]]
        codes = truth.codes(queries, truth.of_leaf[matches[listed]])
        scored = scored[listed]
        if (np.diff(leaves.shelf[span]) == 0).any():
            order = np.lexsort((-scored["score"], queries))
            order = order[np.sort(np.unique(codes[order], return_index=True)[1])]
            codes, scored = codes[order], scored[order]
        kept = truth.is_counted(codes)
        yield codes[kept], scored[kept]


def _grouped_pairs(reader: RunReader, truth: Truth) -> np.ndarray:
    """The codes of each query with the other members of its own group: the first that holds it."""
    codes = []
    for block in reader.blocks():
        queries, members, _ = reader.groups(block)
        groups, leaves = members.T
        own = np.full(len(block), np.inf)
        np.minimum.at(own, queries[leaves == queries] - block.start, groups[leaves == queries])
        first, second = truth.of_leaf[queries], truth.of_leaf[leaves]
        codes.append(truth.codes(first, second)[(groups == own[queries - block.start]) & (first != second)])
    return np.setdiff1d(np.concatenate(codes), truth.excluded)


def _warning(trained: int, pairs: int) -> str:
    if not trained:
        return ""
    return (
        f"WARNING: THESE JOINS WERE USED IN TRAINING. The run was given {trained:,} of their "
        f"{counted(pairs, 'pair')}, learnt from them and fixed their links, so these figures are too good. "
        'Evaluate on other joins, run again with --joins "", or use gdask benchmark.'
    )


def _cautions(reader: RunReader, truth: Truth, roc: Roc) -> Iterator[str]:
    if unwritten := len(np.setdiff1d(truth.joined // len(truth), truth.of_leaf)):
        yield f"No writing was found in {counted(unwritten, 'joined shelfmark')}: the pairs count as missed."
    if excluded := len(truth.excluded) // 2:
        yield f"Left out {counted(excluded, 'pair')} that the run was given as joins and this file lacks."
    if roc.negatives < ONE_IN:
        yield f"With only {counted(roc.negatives, 'false pair')}, the TPR is that at no false positive."
    if 2 * roc.negatives // ONE_IN > len(truth) * reader.run.config["compare"]["top"]:
        yield "The lists hold under 0.1% of all pairs, so the TPR is a lower bound. Raise compare.top."


def _cell(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
