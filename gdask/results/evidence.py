"""Puts each kind's evidence on a pair into words: the `evidence` table."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gdask.arrays import Arrays
from gdask.evidence.hand import Hand
from gdask.evidence.kind import UNKNOWN, Graded, Observed
from gdask.evidence.kinds import all_kinds
from gdask.matching.calibration import Calibration
from gdask.matching.ranking import NONE, ListedEvidence
from gdask.results.columns import Columns, Texts
from gdask.results.reader import RunReader
from gdask.results.rows import names, query_names
from gdask.results.scored import SCORE_DIGITS


class Observation(NamedTuple):
    """One kind's evidence on a pair."""

    kind: str
    observed: str
    weight: float


Weighings = Mapping[tuple[int, int], list[Observation]]  # by query and match


def stored_weighings(reader: RunReader, queries: range) -> Weighings:
    """The evidence on the first matches of queries within one block."""
    lists, evidence = reader.ranking(queries), reader.evidence(queries)
    return weighings(reader, reader.records, np.array(queries), lists.leaves, evidence)


def weighings(
    reader: RunReader, records: Arrays, queries: np.ndarray, lists: np.ndarray, evidence: ListedEvidence
) -> Weighings:
    """The evidence on the first matches in these lists. What is unknown is left out."""
    kinds, to_evidence = all_kinds(records), Calibration(*reader.measure["to_evidence"].tolist())

    @cache
    def record(leaf: int) -> dict[str, Any]:
        leaf = leaf if leaf == NONE else reader.constraints.original[leaf]  # A copy has its original's list.
        return {name: values[leaf] for name, values in records.items()}

    def observations(
        query: int, match: int, weights: list[float], levels: list[int]
    ) -> Iterator[Observation]:
        for name, weight, level in zip(evidence.kinds, weights, levels, strict=True):
            if name == Hand.name:  # The papers' scores are on scales of their own.
                strength = to_evidence.slope * weight + to_evidence.intercept
            elif level == UNKNOWN or not ((strength := weight) or isinstance(kinds[name], Graded)):
                continue
            yield Observation(
                name, kinds[name].observe(Observed(record(query), record(match), level, strength)), weight
            )

    weights, levels = (
        (evidence.weights.astype(float).round(SCORE_DIGITS) + 0.0).tolist(),
        evidence.levels.tolist(),
    )
    return {
        (query, match): list(observations(query, match, *of_match))
        for query, matches, *of_query in zip(queries.tolist(), lists.tolist(), weights, levels, strict=True)
        for match, *of_match in zip(matches, *of_query, strict=False)
        if match != NONE
    }


def evidence_rows(weighed: Weighings) -> Columns:
    """Rows of the `evidence` table."""
    counts = np.array([len(each) for each in weighed.values()], int)
    queries, leaves = np.array(list(weighed), np.int32).reshape(-1, 2).repeat(counts, axis=0).T
    seen = [each for pair in weighed.values() for each in pair]
    said: Columns = {
        name: Texts([getattr(each, name) for each in seen], np.arange(len(seen)))
        for name in ("kind", "observed")
    }
    return (
        query_names(queries)
        | names(leaves)
        | said
        | {"weight": np.array([each.weight for each in seen], float)}
    )
