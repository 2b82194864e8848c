"""Joins a run's verdicts to its known joins, and reports those that are disputed or overrule one."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from gdask.annotations.current_verdicts import CurrentVerdicts, unmatched_note
from gdask.annotations.disputes import disputed
from gdask.annotations.known_joins import KnownJoins, resolve
from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.overruling import overruled, without_exported
from gdask.annotations.relations import LeafName, Relation, RelationList, leaf_title
from gdask.annotations.spellings import as_catalogued
from gdask.annotations.verdict_file import VerdictFile
from gdask.catalogue.settings import CollectionSettings
from gdask.wording import counted, some


def with_verdicts(
    stated: RelationList, file: VerdictFile, finder: LeafFinder, settings: CollectionSettings
) -> KnownJoins:
    """The known joins of a list in this run's names, and the file's verdicts, which overrule it."""
    current = CurrentVerdicts(file, finder)
    current.refresh()
    verdicts, held = current.all(), finder.images["shelfmark"].unique().tolist()
    judged = [verdict.relation() for verdict in verdicts if not verdict.unmatched]
    marks = disputed(judged)
    binding = [each for each, mark in zip(judged, marks, strict=True) if not mark and each.kind != "unsure"]
    listed = without_exported(as_catalogued(stated.relations, set(held), settings), current.history())
    left = overruled(listed, judged, finder.leaves)
    kept = stated.model_copy(update={"relations": tuple(each for each in left if len(each.leaves) > 1)})
    known = resolve(kept, held, settings) if stated.file else KnownJoins()

    notes = [f"{file.path.name}: {counted(len(binding), 'verdict')} in force.", unmatched_note(verdicts)]
    if pairs := [_titles(each.leaves) for each, mark in zip(judged, marks, strict=True) if mark]:
        notes.append(f"In dispute, and so left open: {some(list(dict.fromkeys(pairs)))}.")
    if rows := [
        f"{each.source}, row {each.row} ({_titles([leaf for leaf in each.leaves if leaf not in now.leaves])})"
        for each, now in zip(listed, left, strict=True)
        if each != now
    ]:
        notes.append(f"Overruled by verdicts: {some(rows)}.")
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


def _titles(leaves: Sequence[LeafName]) -> str:
    return " + ".join(map(leaf_title, leaves))


def _joins(relations: Sequence[Relation]) -> list[tuple[LeafName, ...]]:
    joined = [each.leaves for each in relations if each.kind == "same manuscript"]
    sets = DisjointSet(leaf for pair in joined for leaf in pair)
    for pair in joined:
        sets.merge(*pair)
    return sorted(tuple(sorted(members)) for members in sets.subsets())
