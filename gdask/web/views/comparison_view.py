"""The comparison of one pair: its photographs, its neighbours in a list, and why the two match."""

import numpy as np

from gdask.errors import InputError
from gdask.matching.ranking import NONE
from gdask.results.evidence import Observation, stored_weighings
from gdask.web.models import Comparison, Evidence, Explanation, Layout, Spot
from gdask.web.request_context import RequestContext
from gdask.web.scored_pairs import ScoredPairs
from gdask.web.selection import NotFoundError
from gdask.web.views.explanation import Mark, can_attribute_score, explain
from gdask.web.views.photo_view import PhotoView, stored_photo_view
from gdask.web.views.review_queues import discovered
from gdask.web.views.spanning_links import spanning_links

ROUNDING = 0.01
KEPT_EXPLANATIONS = 256


def comparison(context: RequestContext) -> Comparison:
    """The selected pair, or the first of the selected list.

    A pair that the filter hides, such as one just judged, keeps its place between those that it shows.
    """
    selection, run_index = context.selection, context.run_index
    if selection.join and selection.members:
        pairs = spanning_links(context)
    else:
        pairs = context.matches if selection.has_query else discovered(context)
    passes = context.filter_mask(pairs)
    if selection.b:
        a, b = _named_pair(context)
    elif passes.any():
        a, b = int(pairs.first[passes.argmax()]), int(pairs.second[passes.argmax()])
    else:
        raise NotFoundError("This list has no pair left to compare.")

    at = next(iter(np.flatnonzero((pairs.first == a) & (pairs.second == b)).tolist()), NONE)
    before, after = np.flatnonzero(passes[: max(at, 0)]), np.flatnonzero(passes[at + 1 :]) + at + 1
    unlisted = at == NONE
    pair = (
        ScoredPairs(*map(np.array, ([a], [b], [context.stored_score(a, b)], [0])))
        if unlisted
        else pairs[[at]]
    )

    def url(rows: np.ndarray) -> str | None:
        names = [run_index.name(leaf) for row in rows for leaf in (pairs.first[row], pairs.second[row])]
        return selection.comparison_url((names[0], names[1])) if names else None

    return Comparison(
        pair=context.pair_models(pair)[0],
        layouts_a=_layouts(context, a),
        layouts_b=_layouts(context, b),
        position=None if unlisted else len(before) + 1,
        total=len(before) + len(after) + (not unlisted),
        previous=url(before[-1:]),
        next=url(after[:1]),
        evidence=[
            Evidence(**each._asdict())
            for each in _observations(context, int(a), int(b), pair.scored["score"][0])
        ],
    )


def _layouts(context: RequestContext, leaf: int) -> list[Layout | None]:
    if context.upload and leaf == NONE:
        return [view.layout() for view in context.upload.views]
    records = context.run_index.records_of(leaf)
    views = (stored_photo_view(context.run_index, record, leaf) for record in records)
    scales = context.workbench.tables.scales_of(records)
    return [view.layout(scale) if view else None for view, scale in zip(views, scales, strict=True)]


def _observations(context: RequestContext, a: int, b: int, score: float) -> list[Observation]:
    """The evidence behind the score that the page shows, if it is kept."""
    if a == NONE:
        return (context.candidates.unstored or {}).get((a, b), [])
    both = (
        stored_weighings(context.reader, range(query, query + 1)).get((query, match))
        for query, match in ((a, b), (b, a))
    )
    # Each leaf's list has its own weight for the group.
    return next(
        (found for found in both if found and abs(sum(each.weight for each in found) - score) < ROUNDING), []
    )


def kept_explanation(context: RequestContext) -> Explanation | None:
    """The selected pair's explanation, if it is among the last that were made."""
    return context.workbench.explanations.get((context.selection.photograph, *_named_pair(context)))


def explanation(context: RequestContext) -> Explanation:
    """The places on the selected pair that add most to its score, with crops of them.

    Only one thread at a time may call it.
    """
    if kept := kept_explanation(context):  # Another reader asked for it while this one waited.
        return kept
    ours, theirs = (_photo_views(context, leaf) for leaf in _named_pair(context))
    first, second = ([view.writings if view else [] for view in views] for views in (ours, theirs))
    marks = explain(context.reader, first, second)
    places = zip(_spots(ours, [a for a, _ in marks]), _spots(theirs, [b for _, b in marks]), strict=True)
    made = Explanation(by_score=can_attribute_score(context.reader), places=list(places))
    workbench, key = context.workbench, (context.selection.photograph, *_named_pair(context))
    workbench.explanations = dict([*workbench.explanations.items(), (key, made)][-KEPT_EXPLANATIONS:])
    return made


def _named_pair(context: RequestContext) -> tuple[int, int]:
    selection = context.selection
    if not selection.b or not (selection.a or context.upload):
        raise InputError("This address does not say which two leaves to compare.")
    return context.number(selection.a, selection.a_leaf), context.number(selection.b, selection.b_leaf)


def _photo_views(context: RequestContext, leaf: int) -> list[PhotoView | None]:
    if context.upload and leaf == NONE:
        return list(context.upload.views)
    return [
        stored_photo_view(context.run_index, record, leaf) for record in context.run_index.records_of(leaf)
    ]


def _spots(views: list[PhotoView | None], marks: list[Mark]) -> list[Spot]:
    by_side = [
        iter(view.spots([mark for mark in marks if mark.side == side]) if view else ())
        for side, view in enumerate(views)
    ]
    return [next(by_side[mark.side]) for mark in marks]
