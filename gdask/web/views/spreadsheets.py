"""Builds the tables that the workbench offers for download."""

from typing import Any

import pandas as pd

from gdask.annotations.export import known_table, verdict_table
from gdask.annotations.overruling import overruled
from gdask.web.join_models import JoinAnswer, JoinMember
from gdask.web.models import Answer, Leaf, Pair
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
MEMBER_COLUMNS = ["basis", "confirmed_by", "known_from", "statement"]


def verdict_sheet(workbench: Workbench, with_known: bool) -> pd.DataFrame:
    """The verdicts, and perhaps the known joins that they leave standing, as a table for `run --joins`."""
    verdicts = workbench.verdicts.all()
    table = verdict_table([verdict.relation() for verdict in verdicts])
    if not with_known:
        return table
    judged, run = [each.relation() for each in verdicts if not each.unmatched], workbench.run_index.run
    known = overruled(workbench.joins.known.relations, judged, workbench.verdicts.finder.leaves)
    return pd.concat(
        [table.assign(source=""), known_table(known, f"known to run {run.id}", run.date)], ignore_index=True
    )


def answer_sheet(run_index: RunIndex, answer: Answer) -> pd.DataFrame:
    """A row for each leaf that the page shows, in its order."""
    leaves: list[Leaf | None] = [*answer.leaves, *answer.more_leaves]
    rows = [{"shown as": "query"} | _name_columns(leaf) for leaf in answer.leaves + answer.more_leaves]
    further = []
    if isinstance(answer, JoinAnswer):
        leaves, further = [member.held for member in answer.members], MEMBER_COLUMNS
        rows = [{"shown as": "member"} | _member_columns(member) for member in answer.members]
    sections = [(f"group {n}", group.members) for n, group in enumerate(answer.groups, 1)]
    sections += [(f"other group {n}", group.members) for n, group in enumerate(answer.other_groups, 1)]
    for section, pairs in [*sections, ("match", answer.matches)]:
        rows += [{"shown as": section} | _name_columns(pair.b) | _pair_columns(pair) for pair in pairs]
        leaves += [pair.b for pair in pairs]
    table = pd.DataFrame(rows, columns=["shown as", "shelfmark", "leaf", *PAIR_COLUMNS, *further])
    return _with_catalogue(run_index, table.astype({"rank": "Int64"}), leaves)


def join_sheet(run_index: RunIndex, join: JoinAnswer) -> pd.DataFrame:
    """A row for each member of a join, in order, with those that the collection lacks."""
    shared = {"review": join.review, "join_title": join.join_title, "join_note": join.note}
    rows = [
        {"join": join.id, "standing": join.standing}
        | _member_columns(member)
        | {"position": position, "in_collection": "yes" if member.held else "no"}
        | shared
        for position, member in enumerate(join.members, 1)
    ]
    return _with_catalogue(run_index, pd.DataFrame(rows), [member.held for member in join.members])


def _member_columns(member: JoinMember) -> dict[str, Any]:
    values = member.basis, "; ".join(member.confirmed_by), "; ".join(member.sources), member.statement
    return {"shelfmark": member.shelfmark, "leaf": member.leaf} | dict(
        zip(MEMBER_COLUMNS, values, strict=True)
    )


def _name_columns(leaf: Leaf) -> dict[str, Any]:
    return {"shelfmark": leaf.shelfmark or leaf.title, "leaf": leaf.leaf}


def _pair_columns(pair: Pair) -> dict[str, Any]:
    query, query_leaf = _name_columns(pair.a).values()
    verdicts = "; ".join(f"{each.verdict} ({each.name})" for each in pair.verdicts)
    return vars(pair) | {"query": query, "query_leaf": query_leaf, "verdicts": verdicts}


def _with_catalogue(run_index: RunIndex, table: pd.DataFrame, held: list[Leaf | None]) -> pd.DataFrame:
    leaves = [leaf or Leaf(shelfmark="", leaf="", title="", url="", sides=[]) for leaf in held]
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
