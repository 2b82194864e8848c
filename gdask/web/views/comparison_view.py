"""One pair of a list, with its neighbours in the list, and why the two match."""

import numpy as np

from gdask.errors import InputError
from gdask.matching.ranking import NONE
from gdask.web.models import Comparison, Explanation, Spot
from gdask.web.selection import NotFoundError
from gdask.web.views.explanation import Mark, explain, ties_score_to_places
from gdask.web.views.photo_view import PhotoView, stored_photo_view
from gdask.web.views.review_queues import discovered, links_of
from gdask.web.workbench import Enquiry, ScoredPairs


def comparison(enquiry: Enquiry) -> Comparison:
    """A pair that the filter hides, such as one just judged, keeps its place between those that it shows."""
    selection, holdings = enquiry.selection, enquiry.holdings
    if selection.join and selection.members:
        pairs = links_of(enquiry)
    else:
        pairs = enquiry.matches if selection.has_query else discovered(enquiry)
    passes = enquiry.passing(pairs)
    if selection.b:
        a, b = _named(enquiry)
    elif passes.any():
        a, b = int(pairs.first[passes.argmax()]), int(pairs.second[passes.argmax()])
    else:
        raise NotFoundError("This list has no pair left to compare.")

    at = next(iter(np.flatnonzero((pairs.first == a) & (pairs.second == b)).tolist()), NONE)
    before, after = np.flatnonzero(passes[: max(at, 0)]), np.flatnonzero(passes[at + 1 :]) + at + 1
    unlisted = at == NONE
    pair = (
        ScoredPairs(*map(np.array, ([a], [b], *zip(enquiry.stored_score(a, b)), [0])))
        if unlisted
        else pairs[[at]]
    )

    def url(rows: np.ndarray) -> str | None:
        names = [holdings.name(leaf) for row in rows for leaf in (pairs.first[row], pairs.second[row])]
        return selection.comparing((names[0], names[1])) if names else None

    return Comparison(
        pair=enquiry.described(pair)[0],
        layouts_a=[shot.layout() if shot else None for shot in _shots(enquiry, a)],
        layouts_b=[shot.layout() if shot else None for shot in _shots(enquiry, b)],
        position=None if unlisted else len(before) + 1,
        total=len(before) + len(after) + (not unlisted),
        previous=url(before[-1:]),
        next=url(after[:1]),
    )


def explanation(enquiry: Enquiry) -> Explanation:
    ours, theirs = (_shots(enquiry, leaf) for leaf in _named(enquiry))
    first, second = ([shot.writings if shot else [] for shot in shots] for shots in (ours, theirs))
    marks = explain(enquiry.reader, first, second)
    places = zip(_spots(ours, [a for a, _ in marks]), _spots(theirs, [b for _, b in marks]), strict=True)
    return Explanation(by_score=ties_score_to_places(enquiry.reader), places=list(places))


def _named(enquiry: Enquiry) -> tuple[int, int]:
    selection = enquiry.selection
    if not selection.b or not (selection.a or enquiry.upload):
        raise InputError("Name the pair with a, a_leaf, b and b_leaf.")
    return enquiry.number(selection.a, selection.a_leaf), enquiry.number(selection.b, selection.b_leaf)


def _shots(enquiry: Enquiry, leaf: int) -> list[PhotoView | None]:
    if enquiry.upload and leaf == NONE:
        return list(enquiry.upload.shots)
    return [stored_photo_view(enquiry.holdings, record) for record in enquiry.holdings.records_of(leaf)]


def _spots(shots: list[PhotoView | None], marks: list[Mark]) -> list[Spot]:
    by_side = [
        iter(shot.spots([mark for mark in marks if mark.side == side]) if shot else ())
        for side, shot in enumerate(shots)
    ]
    return [next(by_side[mark.side]) for mark in marks]
