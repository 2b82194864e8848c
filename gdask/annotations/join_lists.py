"""Reads several tables of known joins as one list, and reads a remembered list's tables again."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gdask.annotations.join_tables import fetch_table, parse_relations
from gdask.annotations.relations import RelationList
from gdask.errors import GdaskError
from gdask.io.locations import absolute, is_local, local_path, printable

# These name a descriptor of one process, even where a file lies behind it.
STREAMS = ("/dev/stdin", "/dev/fd/", "/proc/")


def read_lists(paths: Sequence[str], encoding: str) -> RelationList:
    """The relations of all these tables. Each goes by its file's name, numbered if two are alike."""
    lists, places = dict[str, RelationList](), []
    for place, path in {absolute(path): path for path in paths}.items():
        name = printable(path).rpartition("/")[2]
        name = f"{name} ({len(lists) + 1})" if name in lists else name
        lists[name] = parse_relations(fetch_table(path), path, encoding, name)
        # A pipe cannot be read twice.
        is_file = not place.startswith(STREAMS) and Path(local_path(place)).is_file()
        places.append((name, place if is_file or not is_local(place) else ""))
    return _together(lists, places)


def read_again(remembered: RelationList, encoding: str) -> tuple[RelationList | None, list[str]]:
    """The list as its tables now are, or None if they say the same; and notes on any that are gone."""
    lists, notes = {}, []
    for name, place in remembered.places:
        try:
            data = fetch_table(place) if place else None
        except GdaskError as error:
            data = None
            notes.append(f"{error} Its known joins are kept as they were last read.")
        own = tuple(each for each in remembered.relations if each.source == name)
        lists[name] = (
            RelationList(relations=own) if data is None else parse_relations(data, place, encoding, name)
        )
    fresh = _together(lists, remembered.places)
    return fresh if lists and fresh.relations != remembered.relations else None, notes


def _together(lists: Mapping[str, RelationList], places: Sequence[tuple[str, str]]) -> RelationList:
    return RelationList(
        file=" and ".join(lists),
        places=tuple(places),
        relations=tuple(relation for each in lists.values() for relation in each.relations),
        undecided=sum(each.undecided for each in lists.values()),
        lone_rows=tuple(
            f"{name}, row {row}" if len(lists) > 1 else row
            for name, each in lists.items()
            for row in each.lone_rows
        ),
    )
