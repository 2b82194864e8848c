"""Prints the result of `gdask query` as text."""

import pandas as pd

from gdask.cli.printing import print_table, show
from gdask.results.answers import QueryResult
from gdask.results.waterfall import bars, effect

OTHER_GROUPS_SHOWN = 3
WATERFALL = 20  # characters wide
# Most shelfmarks have only this leaf, so it goes without saying.
FIRST_LEAF = "1"
RESULT_COLUMNS = (
    "query",
    "query_leaf",
    "rank",
    "shelfmark",
    "leaf",
    "score",
    "probability",
    "known",
    "duplicate",
    "caution",
    "same_scribe",
)


def print_answer(answer: QueryResult, is_filtered: bool) -> None:
    """Print a query's notes, groups and ranked matches, and the evidence on the first."""
    show(answer.query)
    for note in answer.notes:
        show(note)
    if len(answer.matches):
        _print_groups(answer, is_filtered)
        _print_matches(answer.matches)
        _print_evidence(answer)


def _print_groups(answer: QueryResult, is_filtered: bool) -> None:
    ranks = dict(zip(answer.matches["shelfmark"], answer.matches["rank"], strict=True))
    named = {*answer.groups["shelfmark"], *answer.matches["query"]}
    asked = {each for each in named if f" + {each} + " in f" + {answer.query} + "}
    own, others = [], []
    for number, members in answer.groups.groupby("group"):
        if set(members["shelfmark"]) <= asked and len(asked) > 1:  # What was asked is no find.
            continue
        first = members.iloc[0]
        line = f"  {number}. " + " + ".join(
            map(_name, members["shelfmark"], members["leaf"], members["known"])
        )
        if (first["shelfmark"], first["leaf"]) == (first["query"], first["query_leaf"]):
            own.append(line)
        elif best := min((ranks[mark] for mark in members["shelfmark"] if mark in ranks), default=0):
            others.append((best, line))
    nothing = "No further leaf is likely to belong." if len(asked) > 1 else "No likely join was found."
    nothing = "No group of its own passes this filter." if is_filtered else nothing
    show("\n" + ("Its groups (proposed, unless marked as known)" if own else nothing))
    for line in own:
        show(line)
    if others:
        show("\nOther groups among its best matches")
        for _, line in sorted(others)[:OTHER_GROUPS_SHOWN]:
            show(line)


def _print_matches(matches: pd.DataFrame) -> None:
    columns = {"rank": matches["rank"].astype(str), "probability": matches["probability"].map(_probability)}
    columns |= {"scribe": matches["same_scribe"].map(_probability)}
    columns |= {"score": matches["score"].map("{:.2f}".format)}
    columns["shelfmark"] = list(map(_name, matches["shelfmark"], matches["leaf"]))
    asked = pd.Series(list(map(_name, matches["query"], matches["query_leaf"])))
    if asked.nunique() > 1 or not matches["query_leaf"].isin(("", FIRST_LEAF)).all():
        columns["matches"] = asked
    remarks = zip(matches["known"], matches["duplicate"], matches["caution"], strict=True)
    notes = [
        ", ".join(filter(None, (known and f"known: {known}", "duplicate" * copy, why)))
        for known, copy, why in remarks
    ]
    shown = {"note": notes} | {name: matches[name] for name in matches if name not in RESULT_COLUMNS}
    columns |= {name: values for name, values in shown.items() if any(values)}
    show()
    print_table(list(columns), zip(*columns.values(), strict=True), numeric=(0, 1, 2, 3))


def _print_evidence(answer: QueryResult) -> None:
    best = answer.matches.iloc[0]
    seen = answer.evidence[answer.evidence["shelfmark"] == best["shelfmark"]]
    rows = []
    for each, bar in zip(seen.to_dict("records"), bars(seen["weight"].tolist()), strict=True):
        weight, left, right = each["weight"], round(bar.left * WATERFALL), round(sum(bar) * WATERFALL)
        drawn = "." * left + ("+" if weight > 0 else "-") * (right - left) + "." * (WATERFALL - right)
        rows.append((f"{weight:+.2f}", drawn, f"{each['observed']}: {effect(weight)}"))
    if rows:
        show()
        print_table(
            ("weight", "", f"evidence on {_name(best['shelfmark'], best['leaf'])}"), rows, numeric=(0,)
        )


def _name(shelfmark: str, leaf: str, known: str = "") -> str:
    return (
        shelfmark
        + (f" [leaf {leaf}]" if leaf not in ("", FIRST_LEAF) else "")
        + (" (known)" if known else "")
    )


def _probability(value: float) -> str:
    return ">0.99" if value > 0.99 else "<0.01" if value < 0.01 else f"{value:.2f}"
