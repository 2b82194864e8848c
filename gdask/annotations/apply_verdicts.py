"""Adds the undisputed verdicts to a run's known joins, and reports the disputed ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.current_verdicts import CurrentVerdicts, unmatched_note
from gdask.annotations.disputes import disputed
from gdask.annotations.known_joins import KnownJoins
from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.relations import LeafName, Relation, leaf_title
from gdask.annotations.verdict_file import VerdictFile
from gdask.wording import counted, some


def with_verdicts(known: KnownJoins, file: VerdictFile, finder: LeafFinder) -> KnownJoins:
    """The known joins and the file's verdicts together. A known join outweighs a verdict against it."""
    current = CurrentVerdicts(file, finder)
    current.refresh()
    verdicts = current.all()
    judged = [verdict.relation() for verdict in verdicts if not verdict.unmatched]
    marks = disputed([*judged, *_as_pairs(known, finder)])[: len(judged)]
    binding = [each for each, mark in zip(judged, marks, strict=True) if not mark and each.kind != "unsure"]
    notes = [f"{file.path.name}: {counted(len(binding), 'verdict')} in force.", unmatched_note(verdicts)]
    if any(marks):
        pairs = (
            " + ".join(map(leaf_title, each.leaves)) for each, mark in zip(judged, marks, strict=True) if mark
        )
        notes.append(f"In dispute, and so left open: {some(list(dict.fromkeys(pairs)))}.")
    apart, same_scribe = (
        sorted({(each.leaves[0], each.leaves[1]) for each in binding if each.kind == kind})
        for kind in ("no", "same scribe")
    )
    return replace(
        known,
        joins=(*known.joins, *_joins(binding)),
        apart=(*known.apart, *apart),
        same_scribe=(*known.same_scribe, *same_scribe),
        notes=(*known.notes, *filter(None, notes)),
    )


def _joins(relations: Sequence[Relation]) -> list[tuple[LeafName, ...]]:
    joined = [each.leaves for each in relations if each.kind == "same manuscript"]
    sets = DisjointSet(leaf for pair in joined for leaf in pair)
    for pair in joined:
        sets.merge(*pair)
    return sorted(tuple(sorted(members)) for members in sets.subsets())


def _as_pairs(known: KnownJoins, finder: LeafFinder) -> Iterator[Relation]:
    """The known joins and non-joins as verdicts name them: a shelfmark of one leaf by that leaf."""
    parted = *known.apart, *known.same_scribe
    named = {shelfmark for names in (*known.joins, *parted) for shelfmark, _ in names}
    images, leaves = finder.images, defaultdict(set)
    for shelfmark, leaf in images.loc[images["shelfmark"].isin(named), ["shelfmark", "leaf"]].to_numpy():
        leaves[shelfmark].add(leaf)

    def leaf_of(name: LeafName) -> LeafName:
        return (name[0], min(leaves[name[0]])) if len(leaves[name[0]]) == 1 else name

    yield from (Relation(pair) for join in known.joins for pair in pairwise(map(leaf_of, join)))
    yield from (Relation(tuple(map(leaf_of, pair)), "no") for pair in parted)
