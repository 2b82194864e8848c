"""The step between searching and ranking: learns from the heads of the lists what the evidence weighs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gdask.arrays import Arrays, take
from gdask.errors import InputError
from gdask.evidence.hand import Caution, Crowd, OtherBook, Partners
from gdask.evidence.kinds import graded_kinds
from gdask.fingerprints import array_digests
from gdask.matching.calibration import AS_IT_IS, Calibration
from gdask.matching.constraints import DUPLICATE, Constraints
from gdask.matching.crowds import HEAD, crowding
from gdask.matching.duplicates import with_originals, without_copies
from gdask.matching.gallery import Gallery
from gdask.matching.learning import Sample, learn
from gdask.matching.ranking import NONE, Ranking
from gdask.matching.weighing import Learned, Weigher, caution_weight, crowd_weight
from gdask.pipeline.execution.job import Job
from gdask.pipeline.execution.tasks import Output
from gdask.store.records import pack_records, read_records
from gdask.store.segments import Segment

MOST_QUERIES = 20_000
# The weights are learned again when one of the `_counts` has changed by this share.
KEPT_WITHIN = 0.1
# The kinds beside the graded ones that a run may do without.
ALLOWANCES = (Crowd.name, Caution.name, OtherBook.name, Partners.name)


def keep_records(job: Job, records: Arrays) -> Segment:
    """Store the leaves' records, so that a task needs only their path."""
    plain = {
        name: values.astype(str) if values.dtype == object else values for name, values in records.items()
    }
    key = job.key("records", array_digests(plain))
    return (
        job.inventory.segment_of(key)
        if key in job.inventory
        else job.keep("records", Output([key], *pack_records(records)))
    )


def kinds_left_out(job: Job, records: Arrays) -> list[str]:
    """The kinds that `compare.without` names, in any letter case."""
    names = {name.casefold(): name for name in (*ALLOWANCES, *graded_kinds(records))}
    for name in job.config.compare.without:
        if name.casefold() not in names:
            raise InputError(
                f'compare.without: there is no kind "{name}". It takes {", ".join(names.values())}.'
            )
    return [names[name.casefold()] for name in job.config.compare.without]


def learn_weights(
    job: Job,
    gallery: Gallery,
    records: Arrays,
    searched: Sequence[str],
    inputs: str,
    measure: Segment,
    earlier: str,
) -> Segment:
    """The segment's marker is a `Learned`, and it holds each leaf's crowding, and each copy's original.

    `inputs` is the key of the search and the records. A large collection keeps what the segment `earlier`
    has learned, while its measure stays and the leaves and their records are much the same.
    """
    counts = _counts(records) | {"": len(gallery.leaves)}
    basis = job.key("learn", measure.about["trained"], measure.about["members"])
    key, about = job.key("learn", inputs, measure.about["known"]), {"basis": basis, "counts": counts}
    before = job.inventory.segments.get(earlier)
    may_keep = key not in job.inventory and len(gallery.leaves) >= job.config.method.sample
    if may_keep and before and before.about.get("basis") == basis:
        if not _are_alike(before.about["counts"], counts):
            job.note(
                "The leaves or their catalogue have changed, so the evidence's weights are learned again."
            )
        elif before.about["inputs"] == inputs:
            return before
        else:
            about = before.about
            key = job.key("learn", inputs, about | {"inputs": ""})
    work = partial(_learn, key, gallery, searched, kinds_left_out(job, records), about | {"inputs": inputs})
    return job.ensure("compare", "learn", key, work)


def _counts(records: Arrays) -> dict[str, int]:
    """For how many leaves each field is known, and how many values each field of text takes."""
    known = {name: int(np.count_nonzero(pd.notna(each) & (each != ""))) for name, each in records.items()}
    return known | {
        f"values of {name}": len(set(each)) for name, each in records.items() if each.dtype == object
    }


def _are_alike(then: dict[str, int], now: dict[str, int]) -> bool:
    return then.keys() == now.keys() and all(
        abs(now[name] - then[name]) <= KEPT_WITHIN * then[name] for name in now
    )


def _learn(
    key: str, gallery: Gallery, searched: Sequence[str], without: Sequence[str], about: dict[str, Any]
) -> Output:
    segments = [Segment.open(gallery.location, path) for path in searched]
    duplicates = np.concatenate([each.read("duplicates") for each in segments])
    duplicates = with_originals(duplicates, gallery.leaves.letters)
    known = Constraints.known(len(gallery.leaves), gallery.measure, duplicates)
    records = read_records(Segment.open(gallery.location, gallery.records_path))
    to_evidence = Calibration(*gallery.measure["to_evidence"].tolist())
    # Weights can be added only to a score that is itself a log-likelihood ratio, as the papers' are not.
    kinds = {name: kind.expected for name, kind in graded_kinds(records).items()}
    used = {*ALLOWANCES, *kinds} - set(without) if to_evidence == AS_IT_IS else set()
    heads = _heads(segments, known.original, gallery, Crowd.name in used)
    leaves, scores, crowds = map(np.concatenate, zip(*heads, strict=True))
    arrays = {"duplicates": duplicates} | ({"crowding": crowds} if Crowd.name in used else {})
    if "calibration" in about:
        return Output([key], arrays, about)

    first, second, hand, is_listed = _pairs(known, leaves, scores)
    expected = {name: list(each) for name, each in kinds.items() if name in used}
    levels = Weigher(Learned(calibration=to_evidence, levels=expected), records).levels(first, second)
    # A kind that no pair shows would only fill the store with zeros.
    levels = {name: each for name, each in levels.items() if each.max(initial=-1) >= 0}
    hand = to_evidence.log_odds(hand) + crowd_weight(crowds[first], crowds[second])
    if Caution.name in used:
        hand += caution_weight(records, first, second, hand)
    sample = Sample(first, hand, levels, known.of(first, second), is_listed, int(known.is_original.sum()))
    learned = learn(sample, to_evidence, {name: expected[name] for name in levels}, OtherBook.name in used)
    learned.heeds_cautions = Caution.name in used
    said = learned.model_dump(mode="json", exclude=set() if Partners.name in used else {"lone_pairs"})
    return Output([key], arrays, said | about)


def _heads(
    searched: Sequence[Segment], original: np.ndarray, gallery: Gallery, with_crowds: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The leaves and scores at the heads of each segment's lists, without copies, and their crowding."""
    start = 0
    for segment in searched:
        lists = Ranking(*map(segment.read, ("leaves", "scores")))
        queries, start = start + np.arange(len(lists.leaves)), start + len(lists.leaves)
        lists = without_copies(lists, queries, original, gallery.leaves.shelf)
        crowds = np.zeros(len(queries), np.float32)
        if with_crowds:
            own = take(gallery.rows(), slice(queries[0], start))
            crowds = crowding(own, lists, gallery.rows_at, len(original))
        yield lists.leaves[:, :HEAD].copy(), lists.scores[:, :HEAD].copy(), crowds


def _pairs(known: Constraints, leaves: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """The pairs to learn from: their two leaves, their score, and whether they are from a sampled list."""
    rng = np.random.default_rng(0)
    is_sampled = rng.permutation(len(leaves)) < MOST_QUERIES
    # Known pairs are few and sure, so those of every list count.
    queries = np.flatnonzero(known.is_original & (is_sampled | known.involves(np.arange(len(leaves)))))
    rows, ranks = np.nonzero(leaves[queries] != NONE)
    first, second = queries[rows], leaves[queries[rows], ranks]
    flags = known.of(first, second)
    kept = (is_sampled[first] | (flags > 0)) & (flags & DUPLICATE == 0)
    return first[kept], second[kept], scores[first, ranks][kept], is_sampled[first][kept]
