"""The first step of comparing: binds known joins to leaves, and trains the method's measure on them."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from gdask.annotations.known_joins import KnownJoins
from gdask.annotations.relations import PairName
from gdask.arrays import take
from gdask.fingerprints import array_digests, fingerprint
from gdask.grouping.components import components
from gdask.handwriting.methods import method_for
from gdask.handwriting.protocol import Method, Training
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.pipeline.stages.describe import Described
from gdask.store.leaves import Leaves
from gdask.store.segments import Segment

# The leaves outside any known join that training sees.
OTHER_LEAVES = 2048
# A member of a known join is paired with the next so many. Joins are transitive, so that is enough.
LINKS = 32
# The measure is trained again when the members of known joins have changed by this share of the collection.
RETRAINING_SHARE = 0.01


def train_measure(job: Job, described: Described, known: KnownJoins, earlier: str) -> Segment:
    """The segment holds the measure, and the pairs of leaves that `Constraints.known` reads.

    A large collection keeps what the segment `earlier` was taught until many known joins have changed, since
    another measure means searching all pairs again.
    """
    method, count, members = method_for(job.config.method), len(described.leaves), sum(map(len, known.joins))
    key = job.key("measure", described.key, known.joins, known.apart, known.same_scribe)
    about, kept = {"known": key, "settings": job.key("measure"), "members": members}, None
    may_keep = key not in job.inventory and count >= job.config.method.sample and not method.needs_joins
    if may_keep and (before := job.inventory.segments.get(earlier)):
        is_stale = abs(members - before.about.get("members", 0)) > RETRAINING_SHARE * count
        if is_stale:
            job.note("Many known joins have changed, so the hand's score is trained again.")
        elif before.about.get("settings") == about["settings"]:
            about, kept = before.about | {"known": key}, before
            key = job.key("measure", about)
    work = partial(_train, key, Leaves(described.leaves.segment), method, known, kept, about)
    return job.ensure("compare", "measure", key, work)


def _train(
    key: str, leaves: Leaves, method: Method, known: KnownJoins, kept: Segment | None, about: dict[str, Any]
) -> Output:
    named = {leaf for join in known.joins for shelfmark, _ in join for leaf in leaves.of(shelfmark)}
    others = np.random.default_rng(0).permutation(len(leaves))[: 0 if kept else OTHER_LEAVES]
    chosen = np.union1d(np.array(sorted(named), np.int64), others)
    rows = cache(partial(leaves.rows, chosen))  # Verdicts name single leaves, and then none is read.
    parted = {"known_no_joins": known.apart, "known_same_scribe": known.same_scribe}
    pairs = {name: _all_pairs(leaves, named) for name, named in parted.items()}
    apart = {frozenset(pair) for each in pairs.values() for pair in each.tolist()}

    def score(first: Sequence[int], second: Sequence[int]) -> np.ndarray:
        ours, theirs = (take(rows(), np.searchsorted(chosen, some)) for some in (first, second))
        # A join of whole shelfmarks is by other leaves than those that are known to be apart.
        is_apart = [[frozenset((a, b)) in apart for b in second] for a in first]
        return np.where(is_apart, -np.inf, method.score(ours, theirs, None))

    members = ([found for name in join if (found := leaves.of(*name))] for join in known.joins)
    joins = np.concatenate([np.zeros((0, 2), np.int32), *(joined_pairs(each, score) for each in members)])
    pairs["known_joins"] = joins
    if kept:
        return Output([key], kept.read_all() | pairs, about)

    labels = components(len(leaves), joins[:, 0].copy(), joins[:, 1].copy(), np.ones(len(joins), bool))
    in_join = np.bincount(labels)[labels[chosen]] > 1
    numbers = np.full(len(chosen), -1)
    numbers[in_join] = np.unique(labels[chosen][in_join], return_inverse=True)[1]
    measure = method.train(Training(rows(), numbers, leaves.shelf[chosen]))
    return Output([key], measure | pairs, about | {"trained": fingerprint(array_digests(measure))})


def _all_pairs(leaves: Leaves, named: Sequence[PairName]) -> np.ndarray:
    pairs = [(one, other) for a, b in named for one in leaves.of(*a) for other in leaves.of(*b)]
    return np.array(pairs, np.int32).reshape(-1, 2)


def joined_pairs(
    members: list[list[int]], score: Callable[[Sequence[int], Sequence[int]], np.ndarray]
) -> np.ndarray:
    """A pair of leaves for each two near members of a join. Of a member's several, the best-scoring."""
    firsts, steps = np.divmod(np.arange(len(members) * LINKS), LINKS)
    ends = np.stack([firsts, firsts + steps + 1], axis=1)
    ends = ends[ends[:, 1] < len(members)]
    pairs = np.array([each[0] for each in members], np.int32)[ends]
    has_several = np.array([len(each) > 1 for each in members], bool)
    for position in np.flatnonzero(has_several[ends].any(axis=1)):
        first, second = (members[end] for end in ends[position])
        row, column = divmod(int(score(first, second).argmax()), len(second))
        pairs[position] = first[row], second[column]
    return pairs
