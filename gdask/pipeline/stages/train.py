"""The first step of comparing: binds known joins to leaves, and trains the evidence's measure on them."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, product

import numpy as np

from gdask.annotations.known_joins import KnownJoins
from gdask.arrays import take
from gdask.evidence.combined import Evidence, evidence_for
from gdask.grouping.moves import components
from gdask.handwriting.protocol import Training
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.describe import Described
from gdask.store.leaves import Leaves
from gdask.store.segments import Segment

# The leaves outside any known join that training sees.
OTHER_LEAVES = 2048


def train_measure(job: Job, described: Described, known: KnownJoins) -> Segment:
    """The segment holds the measure, and the pairs of leaves `known_joins` and `known_no_joins`."""
    stated = known.joins, known.apart, sorted(known.leaves.items())
    key = job.key("measure", described.key, stated)
    work = partial(_train, key, Leaves(described.leaves.segment), evidence_for(job.config.method), known)
    return job.ensure("compare", "measure", key, work)


def _train(key: str, leaves: Leaves, evidence: Evidence, known: KnownJoins) -> Output:
    named = {leaf for join in known.joins for shelfmark in join for leaf in leaves.of(shelfmark)}
    others = np.random.default_rng(0).permutation(len(leaves))[:OTHER_LEAVES]
    chosen = np.union1d(np.array(sorted(named), np.int64), others)
    rows = leaves.rows(chosen)

    def candidates(pair: tuple[str, str]) -> list[list[int]]:
        stated = known.leaves.get(pair, ("", ""))
        # A leaf that is blank or misnamed leaves the statement about its shelfmark.
        return [leaves.of(mark, leaf) or leaves.of(mark) for mark, leaf in zip(pair, stated, strict=True)]

    def best_pair(first: Sequence[int], second: Sequence[int]) -> tuple[int, int]:
        if len(first) == len(second) == 1:
            return first[0], second[0]
        ours, theirs = (take(rows, np.searchsorted(chosen, some)) for some in (first, second))
        row, column = divmod(int(evidence.hand.method.score(ours, theirs, None).argmax()), len(second))
        return first[row], second[column]

    ends = (candidates(pair) for join in known.joins for pair in combinations(join, 2))
    joins = np.array([best_pair(*each) for each in ends if all(each)], np.int32).reshape(-1, 2)
    no_joins = np.array([two for pair in known.apart for two in product(*candidates(pair))], np.int32)

    labels = components(len(leaves), joins[:, 0].copy(), joins[:, 1].copy(), np.ones(len(joins), bool))
    in_join = np.bincount(labels)[labels[chosen]] > 1
    numbers = np.full(len(chosen), -1)
    numbers[in_join] = np.unique(labels[chosen][in_join], return_inverse=True)[1]
    measure = evidence.train(Training(rows, numbers, leaves.shelf[chosen]))
    return Output([key], measure | {"known_joins": joins, "known_no_joins": no_joins.reshape(-1, 2)})
