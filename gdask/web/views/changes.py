"""Builds the list of what is new among the joins since the run before."""

import numpy as np

from gdask.matching.ranking import NONE
from gdask.results.changes import KINDS
from gdask.web.browse_models import JoinChange, JoinChanges
from gdask.web.models import RunName
from gdask.web.selection import ChangeFilter, paged
from gdask.web.workbench import Workbench

CHANGES_A_PAGE, LEAVES_SHOWN = 8, 6


def changes(workbench: Workbench, chosen: ChangeFilter) -> JoinChanges:
    """One page of the changes that pass the filter."""
    leaf_filter, index = workbench.run_index.filter, workbench.run_index.changes
    passes = leaf_filter.sets_passing(
        chosen.conditions(leaf_filter), index.rows, index.leaves, len(index.table)
    )
    counts = np.bincount(index.kinds[passes], minlength=len(KINDS)).tolist()
    rows = np.flatnonzero(passes & (index.kinds == KINDS.index(chosen.change)) if chosen.change else passes)
    span, page = paged(len(rows), chosen.page, CHANGES_A_PAGE)
    return JoinChanges(
        since=RunName(**index.since) if index.since else None,
        added_shelfmarks=index.since.get("added", 0),
        removed_shelfmarks=index.since.get("removed", 0),
        counts=dict(zip(KINDS, counts, strict=True)),
        changes=_changes(workbench, rows[span].tolist()),
        page=page,
    )


def _changes(workbench: Workbench, rows: list[int]) -> list[JoinChange]:
    run_index = workbench.run_index
    workbench.joins.refresh()
    stored = run_index.changes.table.take(rows).to_dict("records")
    earlier = [list(run_index.changes.earlier_members(row)) for row in rows]
    present = [
        run_index.join_leaves[run_index.join_numbers[each["join"]]] if each["join"] else np.zeros(0, int)
        for each in stored
    ]
    joins = [workbench.joins.around(numbers) if len(numbers) else None for numbers in present]
    parts = []
    for members, numbers in zip(earlier, present, strict=True):
        before, now = {number for _, number in members} - {NONE}, set(numbers.tolist())
        parts.append(
            {"added": sorted(now - before), "kept": sorted(now & before), "left": sorted(before - now)}
        )
    leaves = run_index.leaves(
        n for each in parts for numbers in each.values() for n in numbers[:LEAVES_SHOWN]
    )
    return [
        JoinChange(
            change=row["change"],
            join=row["join"] or None,
            earlier_join=row["earlier_join"] or None,
            standing=join.standing if join else None,
            review=join.review if join else "",
            **{name: [leaves[n] for n in each[:LEAVES_SHOWN]] for name, each in its_parts.items()},
            more_leaves=sum(len(each[LEAVES_SHOWN:]) for each in its_parts.values()),
            missing=list(dict.fromkeys(shelfmark for shelfmark, number in members if number == NONE)),
        )
        for row, members, join, its_parts in zip(stored, earlier, joins, parts, strict=True)
    ]
