"""Finds stated shelfmarks in a collection, however they were typed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gdask.annotations.relations import Relation
from gdask.catalogue.names.shelfmarks import ShelfmarkIndex, aliasing, lookup_key
from gdask.catalogue.settings import CollectionSettings


def as_catalogued(
    relations: Sequence[Relation], held: set[str], settings: CollectionSettings
) -> list[Relation]:
    """The relations, with their shelfmarks as the catalogue spells them."""
    return respelled(relations, spellings(relations, held, settings)[0]) if relations else []


def respelled(relations: Iterable[Relation], spelled: dict[str, str]) -> list[Relation]:
    """The relations, with each shelfmark replaced by its spelling."""
    return [
        replace(each, leaves=tuple(dict.fromkeys((spelled[name], leaf) for name, leaf in each.leaves)))
        for each in relations
    ]


def spellings(
    relations: Iterable[Relation], held: set[str], settings: CollectionSettings
) -> tuple[dict[str, str], list[str]]:
    """`spellings_of` the shelfmarks that relations name."""
    return spellings_of((name for relation in relations for name, _ in relation.leaves), held, settings)


def spellings_of(
    stated: Iterable[str], held: set[str], settings: CollectionSettings
) -> tuple[dict[str, str], list[str]]:
    """Each stated shelfmark as catalogued, and a description of each that is ambiguous.

    The spellings of one that the collection lacks are given one of them, so that its joins still merge.
    """
    alias, index = aliasing(settings.aliases), ShelfmarkIndex(list(held))
    aliased = {new: old for old in sorted(held) if (new := alias(old)) != old}
    aliased_index = ShelfmarkIndex(list(aliased))
    spelled, ambiguous = {}, []
    missing: dict[str, str] = {}
    for typed in sorted(set(stated)):
        choices = [typed] if typed in held else index.choices(typed) or index.choices(alias(typed))
        choices = choices or [aliased[new] for new in aliased_index.choices(alias(typed))]
        if len(choices) > 1:
            ambiguous.append(f'"{typed}" ({" or ".join(choices)})')
        spelled[typed] = (
            choices[0] if len(choices) == 1 else missing.setdefault(lookup_key(alias(typed)), typed)
        )
    return spelled, ambiguous
