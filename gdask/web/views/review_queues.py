"""Builds the lists to review, best first: discoveries and joins."""

import numpy as np

from gdask.matching.ranking import NONE
from gdask.web.models import Discoveries, Join, Joins, Overview
from gdask.web.request_context import RequestContext
from gdask.web.scored_pairs import ScoredPairs
from gdask.web.selection import paged
from gdask.web.views.join_members import member_title, people
from gdask.web.workbench import Workbench

PAIRS_A_PAGE, JOINS_A_PAGE = 24, 12


def discovered(context: RequestContext) -> ScoredPairs:
    """All of the run's discoveries that cross what the selection asks for."""
    pairs, scored = context.run_index.discovered(context.selection.across)
    return ScoredPairs.ranked(pairs[:, 0], pairs[:, 1], scored)


def discoveries(context: RequestContext) -> Discoveries:
    """One page of the discoveries that pass the filter."""
    pairs = discovered(context)
    shown_rows = np.flatnonzero(context.filter_mask(pairs))
    span, page = paged(len(shown_rows), context.selection.page, PAIRS_A_PAGE)
    return Discoveries(pairs=context.pair_models(pairs[shown_rows[span]]), page=page)


def joins(context: RequestContext) -> Joins:
    """One page of the joins that pass the filter."""
    run_index, selection, index = context.run_index, context.selection, context.workbench.joins
    rows = index.rows(context.conditions, selection.standing, selection.hides_judged)
    span, page = paged(len(rows), selection.page, JOINS_A_PAGE)
    shown = list(map(index.at, rows[span].tolist()))
    leaves = run_index.leaves(member.number for join in shown for member in join.members)
    listed = [
        Join(
            id=join.id,
            standing=join.standing,
            review=join.review,
            members=[leaves[member.number] for member in join.written],
            join_title=join.title,
            confirmed_by=people(join.confirming),
            sources=list(dict.fromkeys(each.cited for each in join.stated)),
            others=[
                member_title(context.workbench, each.name) for each in join.members if each.number == NONE
            ],
            suggested=len(join.suggested),
        )
        for join in shown
    ]
    return Joins(joins=listed, page=page)


def overview(workbench: Workbench) -> Overview:
    """The run's counts, for the home page."""
    run_index = workbench.run_index
    return Overview(
        run=run_index.run,
        images=run_index.reader.run.images,
        shelfmarks=run_index.shelfmarks,
        leaves=len(run_index.details),
        proposed_joins=len(workbench.joins.rows(standing="proposed")),
        known_joins=len(workbench.joins.rows(standing="known")),
        judged_pairs=len(workbench.verdicts.judged_pairs().pairs),
        scribes=len(run_index.scribes.prolific),
        reliability=run_index.reader.run.reliability,
        doubtful_images=int((run_index.images["caution"] != "").sum()),
    )
