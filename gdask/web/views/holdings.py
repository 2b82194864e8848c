"""Builds the contact sheets of the collection, a library, a volume, a shelfmark or a search."""

from typing import Any, NamedTuple

import numpy as np

from gdask.web.browse_models import Holding, Holdings
from gdask.web.models import Leaf
from gdask.web.run_index import RunIndex
from gdask.web.selection import NotFoundError, Shelf, link, paged
from gdask.web.shelf_index import UNNAMED, Level

HOLDINGS_A_PAGE, NARROWER_SHOWN = 48, 12
UNNAMED_AS = {"library": "Library not stated", "volume": "Other shelfmarks"}


class Place(NamedTuple):
    """Where a shelfmark stands: its library and volume, and the shelfmarks before and after it there."""

    trail: list[Holding]
    previous: str
    next: str


def holdings(run_index: RunIndex, shelf: Shelf) -> Holdings:
    """One page of the first level at which the selection holds several things.

    A search or a filter goes straight to the shelfmarks.
    """
    index = run_index.shelves
    if shelf.shelfmark:
        return _leaves(run_index, run_index.find_shelfmark(shelf.shelfmark), shelf.page)
    levels = {"library": index.libraries, "volume": index.volumes}
    named = {kind: _find(level, kind, getattr(shelf, kind)) for kind, level in levels.items()}
    chosen = index.search(shelf.q) if shelf.q.strip() else index.is_named
    for kind, name in named.items():
        chosen = chosen & levels[kind].holds(name) if name else chosen
    leaves = index.leaf_counts
    if conditions := run_index.filter.parse(shelf.where):
        leaves = np.bincount(index.of_leaf[run_index.filter.passes(conditions)], minlength=len(leaves))
    numbers = np.flatnonzero(chosen & (leaves > 0))
    leaves, shelf = leaves[numbers], shelf.model_copy(update=named)
    sizes = {kind: np.bincount(level.of[numbers]) for kind, level in levels.items()}
    counts = {kind: int(np.count_nonzero(each)) for kind, each in sizes.items()}
    kind = next((kind for kind, count in counts.items() if count > 1), "")

    def group(place: int, covered: bool) -> Holding:
        name, inside = levels[kind].names[place], np.flatnonzero(places == place)
        own = numbers[inside]
        return Holding(
            **_titled(kind, name, shelf.url("/browse", **{kind: name}, page=1)),
            shelfmarks=len(own),
            leaves=int(leaves[inside].sum()),
            cover=covers[place] if covered else None,
        )

    narrower, places = [], levels[kind].of[numbers] if kind else numbers
    if kind and not (shelf.q.strip() or conditions):
        span, page = paged(counts[kind], shelf.page, HOLDINGS_A_PAGE)
        shown = np.flatnonzero(sizes[kind])[span]
        firsts = _first_pictured(numbers, places, index.is_pictured)[shown]
        covers = dict(zip(shown, _covers(run_index, firsts), strict=True))
        listed = [group(place, True) for place in shown]
    else:
        span, page = paged(len(numbers), shelf.page, HOLDINGS_A_PAGE)
        listed = _shelfmarks(run_index, numbers[span], leaves[span])
        if kind:
            largest = np.argsort(-sizes[kind], kind="stable")[: min(NARROWER_SHOWN, counts[kind])]
            narrower = [group(place, False) for place in largest]
    return Holdings(
        trail=_trail(**named),
        libraries=counts["library"],
        volumes=counts["volume"],
        shelfmarks=len(numbers),
        leaves=int(leaves.sum()),
        holdings=listed,
        narrower=narrower,
        page=page,
    )


def place_of(run_index: RunIndex, shelfmark: str) -> Place:
    """Where a shelfmark stands."""
    index, number = run_index.shelves, run_index.shelves.numbers[shelfmark]
    library, volume = (level.names[level.of[number]] for level in (index.libraries, index.volumes))
    beside = np.flatnonzero(index.libraries.holds(library) & index.volumes.holds(volume) & index.is_named)
    before, after = beside[beside < number][-1:], beside[beside > number][:1]
    previous, following = (index.names[each[0]] if len(each) else "" for each in (before, after))
    return Place(_trail(library if len(index.libraries.names) > 1 else "", volume), previous, following)


def _find(level: Level, kind: str, typed: str) -> str:
    if typed and not level.find(typed):
        raise NotFoundError(f'The collection has no {kind} "{typed}".')
    return typed and (level.find(typed) or "")


def _first_pictured(numbers: np.ndarray, places: np.ndarray, is_pictured: np.ndarray) -> np.ndarray:
    """For each library or volume, the first of these shelfmarks with a picture, or else just the first."""
    count = len(is_pictured)
    firsts = np.full(places.max() + 1, 2 * count)
    np.minimum.at(firsts, places, numbers + count * ~is_pictured[numbers])
    return firsts % count


def _covers(run_index: RunIndex, numbers: np.ndarray) -> list[Leaf]:
    """The first leaf of each of these shelfmarks."""
    leaves = run_index.leaves_of([run_index.shelves.names[number] for number in numbers], slice(1))
    return list({leaf.shelfmark: leaf for leaf in leaves}.values())


def _shelfmarks(run_index: RunIndex, numbers: np.ndarray, leaves: np.ndarray) -> list[Holding]:
    index = run_index.shelves
    names = [index.names[number] for number in numbers]
    paths = ["/browse" if count > 1 else "/fragment" for count in index.leaf_counts[numbers]]
    return [
        Holding(kind="shelfmark", name=name, url=link(path, shelfmark=name), leaves=count, cover=cover)
        for name, path, count, cover in zip(
            names, paths, leaves.tolist(), _covers(run_index, numbers), strict=True
        )
    ]


def _leaves(run_index: RunIndex, shelfmark: str, number: int) -> Holdings:
    count = run_index.shelves.leaf_count(shelfmark)
    span, page = paged(count, number, HOLDINGS_A_PAGE)
    own = Holding(kind="shelfmark", name=shelfmark, url=link("/fragment", shelfmark=shelfmark), leaves=count)
    leaves = run_index.leaves_of([shelfmark], span)
    return Holdings(
        trail=[*place_of(run_index, shelfmark).trail, own],
        libraries=1,
        volumes=1,
        shelfmarks=1,
        leaves=count,
        holdings=[Holding(kind="leaf", name=leaf.title, url=leaf.url, cover=leaf) for leaf in leaves],
        narrower=[],
        page=page,
    )


def _trail(library: str, volume: str) -> list[Holding]:
    trail = [Holding(kind="collection", name="The collection", url="/browse")]
    if library:
        trail.append(Holding(**_titled("library", library, link("/browse", library=library))))
    if volume:
        trail.append(Holding(**_titled("volume", volume, link("/browse", library=library, volume=volume))))
    return trail


def _titled(kind: str, name: str, url: str) -> dict[str, Any]:
    return {"kind": kind, "name": UNNAMED_AS[kind] if name == UNNAMED else name, "url": url}
