"""What the pages show, as spreadsheets."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from gdask.annotations.export import relation_table
from gdask.annotations.relations import Relation, RelationKind
from gdask.matching.constraints import JOIN, NO_JOIN
from gdask.web.models import Answer, JoinAnswer, Leaf, Pair
from gdask.web.run_index import RunIndex
from gdask.web.workbench import Workbench

PAIR_COLUMNS = ["rank", "query", "query_leaf", "score", "probability", "confidence", "known", "verdicts"]
KINDS: dict[int, RelationKind] = {JOIN: "same manuscript", NO_JOIN: "no"}


def verdict_sheet(bench: Workbench, with_known: bool) -> pd.DataFrame:
    """A table that `run --joins` accepts."""
    relations = [verdict.relation() for verdict in bench.verdicts.all()]
    if with_known:
        judged = {frozenset(each.leaves) for each in relations if each.kind in KINDS.values()}
        relations += [each for each in _known(bench.holdings) if frozenset(each.leaves) not in judged]
    return relation_table(relations)


def answer_sheet(holdings: RunIndex, answer: Answer) -> pd.DataFrame:
    """A row for each leaf that the page shows, in its order."""
    role = "member" if isinstance(answer, JoinAnswer) else "query"
    rows = [{"shown as": role} | _named(leaf) for leaf in answer.leaves + answer.more_leaves]
    leaves = answer.leaves + answer.more_leaves
    sections = [(f"group {n}", group.members) for n, group in enumerate(answer.groups, 1)]
    sections += [(f"other group {n}", group.members) for n, group in enumerate(answer.other_groups, 1)]
    for section, pairs in [*sections, ("match", answer.matches)]:
        rows += [{"shown as": section} | _named(pair.b) | _judged(pair) for pair in pairs]
        leaves += [pair.b for pair in pairs]
    table = pd.DataFrame(rows, columns=["shown as", "shelfmark", "leaf", *PAIR_COLUMNS])
    return _with_catalogue(holdings, table.astype({"rank": "Int64"}), leaves)


def join_sheet(holdings: RunIndex, name: str, standing: str, members: list[Leaf]) -> pd.DataFrame:
    table = pd.DataFrame([{"join": name, "standing": standing} | _named(leaf) for leaf in members])
    return _with_catalogue(holdings, table, members)


def _named(leaf: Leaf) -> dict[str, Any]:
    return {"shelfmark": leaf.shelfmark or leaf.title, "leaf": leaf.leaf}


def _judged(pair: Pair) -> dict[str, Any]:
    query, query_leaf = _named(pair.a).values()
    verdicts = "; ".join(f"{each.verdict} ({each.name})" for each in pair.verdicts)
    return vars(pair) | {"query": query, "query_leaf": query_leaf, "verdicts": verdicts}


def _with_catalogue(holdings: RunIndex, table: pd.DataFrame, leaves: list[Leaf]) -> pd.DataFrame:
    ours = {
        name: [
            "; ".join(dict.fromkeys(filter(None, (getattr(s, name) for s in leaf.sides)))) for leaf in leaves
        ]
        for name in ("credit", "rights", "link")
    }
    table = table.assign(**ours, run=holdings.run.id, run_date=holdings.run.date)
    for name in holdings.columns:
        values = [leaf.library if name == "library" else leaf.catalogue.get(name, "") for leaf in leaves]
        table[f"catalogue {name}" if name in table else name] = values
    return table


def _known(holdings: RunIndex) -> Iterator[Relation]:
    constraints, run = holdings.reader.constraints.flags.tocoo(), holdings.run
    for a, b, flags in zip(
        constraints.row.tolist(), constraints.col.tolist(), constraints.data.tolist(), strict=True
    ):
        if a < b and (kind := KINDS.get(flags & JOIN or flags & NO_JOIN)):
            yield Relation((holdings.name(a), holdings.name(b)), kind, f"known to run {run.id}", run.date)
