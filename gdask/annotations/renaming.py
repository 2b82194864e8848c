"""Updates the names in a table of known joins, when its leaves have since been renamed."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.relations import Anchor, LeafName, Relation, RelationList, leaf_title
from gdask.annotations.spellings import spellings
from gdask.catalogue.settings import CollectionSettings
from gdask.wording import counted, some

LISTED = 50


def anchored(
    given: RelationList | None,
    remembered: RelationList,
    earlier: LeafFinder | None,
    settings: CollectionSettings,
) -> RelationList:
    """The list that a run uses, with anchors for the names that come from before it.

    Those are all the names of a remembered list, and those of dated rows, which the workbench exported.
    Any other list that is `given` speaks of the collection as it now is.
    """
    if given is None:
        if remembered.anchors is not None:
            return remembered
        return _with_anchors(remembered, _anchors(remembered.relations, earlier, settings))
    dated, dated_before = ([each for each in one.relations if each.when] for one in (given, remembered))
    if remembered.anchors is not None and _content(dated) == _content(dated_before):
        # The same export again is as old as it was the first time.
        names = {name for relation in dated for name in relation.leaves}
        return _with_anchors(given, {name: anchor for name, anchor in remembered.anchors if name in names})
    return _with_anchors(given, _anchors(dated, earlier, settings))


def with_vanished_names(
    stated: RelationList, remembered: RelationList, images: pd.DataFrame, settings: CollectionSettings
) -> RelationList:
    """The list, with the remembered anchors of its names that the catalogue `images` no longer has.

    Repeating a command with its `--joins` file then loses no join to a renaming.
    """
    used = {name for relation in stated.relations for name in relation.leaves}
    anchors = dict(stated.anchors or ())
    before = {
        name: anchor for name, anchor in remembered.anchors or () if name in used and name not in anchors
    }
    if not before:
        return stated
    held = set(images["shelfmark"].unique())
    spelled, _ = spellings(stated.relations, held, settings)
    listed = {*zip(images["shelfmark"], images["leaf"], strict=True), *((each, "") for each in held)}
    vanished = {name: anchor for name, anchor in before.items() if (spelled[name[0]], name[1]) not in listed}
    return _with_anchors(stated, anchors | vanished)


def follow(
    stated: RelationList, finder: LeafFinder, settings: CollectionSettings
) -> tuple[RelationList, RelationList, list[str]]:
    """The list to remember, with fresh anchors; the list in this run's names; and notes on the difference.

    A leaf that matches nothing is left out of its relation. A shelfmark without a leaf stays as stated.
    """
    held = set(finder.images["shelfmark"].unique())
    spelled, _ = spellings(stated.relations, held, settings)
    anchors = dict(stated.anchors or ())
    present: dict[LeafName, LeafName | None] = {}
    renamed = []
    matched = (relation for relation in stated.relations if relation.kind != "unmatched")
    for name in dict.fromkeys(name for relation in matched for name in relation.leaves):
        literal = spelled[name[0]], name[1]
        found = finder.find(anchors[name]) if name in anchors else None
        is_lost = name in anchors and not found and name[1]
        if not is_lost and (anchor := finder.anchor(found or literal)):
            anchors[name], present[name] = anchor, name if anchor.name == literal else anchor.name
        else:
            # Joins still merge through a shelfmark that the collection never had.
            present[name] = None if is_lost or (name[1] and literal[0] in held) else name
        if found and found != literal:
            renamed.append(f"{leaf_title(name)} is now {leaf_title(found)}")

    relations, unmatched = [], []
    for relation in stated.relations:
        found_names = () if relation.kind == "unmatched" else map(present.get, relation.leaves)
        leaves = tuple(filter(None, found_names))
        if len(leaves) < len(relation.leaves):
            unmatched.append(f"row {relation.row} ({' + '.join(map(leaf_title, relation.leaves[:LISTED]))})")
        if len(leaves) > 1:
            relations.append(replace(relation, leaves=leaves))
    notes = [f"Followed {counted(len(renamed), 'changed name')}: {some(renamed, LISTED)}."] * bool(renamed)
    if unmatched:
        notes.append(
            f"In {counted(len(unmatched), 'row')}, a leaf matches no writing in the collection, "
            f"and binds nothing: {some(unmatched, LISTED)}."
        )
    return _with_anchors(stated, anchors), stated.model_copy(update={"relations": tuple(relations)}), notes


def _anchors(
    relations: Iterable[Relation], earlier: LeafFinder | None, settings: CollectionSettings
) -> dict[LeafName, Anchor]:
    """What each name stood for in the run before, or failing that in one before it."""
    relations = list(relations)
    if not earlier or not relations:
        return {}
    shelfmarks = {*earlier.images["shelfmark"].unique(), *(shelfmark for shelfmark, _ in earlier.former)}
    spelled, _ = spellings(relations, shelfmarks, settings)
    names = {name: (spelled[name[0]], name[1]) for relation in relations for name in relation.leaves}
    found = {stated: earlier.anchor(name) or earlier.former.get(name) for stated, name in names.items()}
    return {name: anchor for name, anchor in found.items() if anchor}


def _with_anchors(stated: RelationList, anchors: dict[LeafName, Anchor]) -> RelationList:
    return stated.model_copy(update={"anchors": tuple(sorted(anchors.items()))})


def _content(relations: Iterable[Relation]) -> list[Relation]:
    return [replace(relation, source="", row=0) for relation in relations]
