"""Builds the tables that the workbench offers for download."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from gdask.annotations.export import relation_table
from gdask.annotations.relations import Relation, RelationKind
from gdask.matching.constraints import JOIN, NO_JOIN, SAME_SCRIBE
from gdask.web.models import Answer, JoinAnswer, Leaf, Pair
from gdask.web.run_index import RunIndex
from gdask.web.workbench import Workbench

PAIR_COLUMNS = [
    "rank",
    "query",
    "query_leaf",
    "score",
    "probability",
    "confidence",
    "known",
    "verdicts",
    "same_scribe",
]
KINDS: dict[int, RelationKind] = {JOIN: "same manuscript", SAME_SCRIBE: "same scribe", NO_JOIN: "no"}


def verdict_sheet(workbench: Workbench, with_known: bool) -> pd.DataFrame:
    """The verdicts, and perhaps the run's known joins, as a table that `run --joins` accepts."""
    relations = [verdict.relation() for verdict in workbench.verdicts.all()]
    if with_known:
        judged = {frozenset(each.leaves) for each in relations if each.kind in KINDS.values()}
        relations += [
            each for each in _known_relations(workbench.run_index) if frozenset(each.leaves) not in judged
        ]
    return relation_table(relations)


def answer_sheet(run_index: RunIndex, answer: Answer) -> pd.DataFrame:
    """A row for each leaf that the page shows, in its order."""
    role = "member" if isinstance(answer, JoinAnswer) else "query"
    rows = [{"shown as": role} | _name_columns(leaf) for leaf in answer.leaves + answer.more_leaves]
    leaves = answer.leaves + answer.more_leaves
    sections = [(f"group {n}", group.members) for n, group in enumerate(answer.groups, 1)]
    sections += [(f"other group {n}", group.members) for n, group in enumerate(answer.other_groups, 1)]
    for section, pairs in [*sections, ("match", answer.matches)]:
        rows += [{"shown as": section} | _name_columns(pair.b) | _pair_columns(pair) for pair in pairs]
        leaves += [pair.b for pair in pairs]
    table = pd.DataFrame(rows, columns=["shown as", "shelfmark", "leaf", *PAIR_COLUMNS])
    return _with_catalogue(run_index, table.astype({"rank": "Int64"}), leaves)


def join_sheet(run_index: RunIndex, name: str, standing: str, members: list[Leaf]) -> pd.DataFrame:
    """A row for each member of a join."""
    table = pd.DataFrame([{"join": name, "standing": standing} | _name_columns(leaf) for leaf in members])
    return _with_catalogue(run_index, table, members)


def _name_columns(leaf: Leaf) -> dict[str, Any]:
    return {"shelfmark": leaf.shelfmark or leaf.title, "leaf": leaf.leaf}


def _pair_columns(pair: Pair) -> dict[str, Any]:
    query, query_leaf = _name_columns(pair.a).values()
    verdicts = "; ".join(f"{each.verdict} ({each.name})" for each in pair.verdicts)
    return vars(pair) | {"query": query, "query_leaf": query_leaf, "verdicts": verdicts}


def _with_catalogue(run_index: RunIndex, table: pd.DataFrame, leaves: list[Leaf]) -> pd.DataFrame:
    ours = {
        name: [
            "; ".join(dict.fromkeys(filter(None, (getattr(s, name) for s in leaf.sides)))) for leaf in leaves
        ]
        for name in ("credit", "rights", "link")
    }
    table = table.assign(**ours, run=run_index.run.id, run_date=run_index.run.date)
    for name in run_index.columns:
        values = [leaf.library if name == "library" else leaf.catalogue.get(name, "") for leaf in leaves]
        table[f"catalogue {name}" if name in table else name] = values
    return table


def _known_relations(run_index: RunIndex) -> Iterator[Relation]:
    constraints, run = run_index.reader.constraints.flags.tocoo(), run_index.run
    for a, b, flags in zip(
        constraints.row.tolist(), constraints.col.tolist(), constraints.data.tolist(), strict=True
    ):
        if a < b and (kind := KINDS.get(flags & JOIN or flags & SAME_SCRIBE or flags & NO_JOIN)):
            yield Relation((run_index.name(a), run_index.name(b)), kind, f"known to run {run.id}", run.date)
