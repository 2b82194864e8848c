"""Prints the result of `gdask query` as text."""

from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from gdask.cli.printing import print_table, show
from gdask.results.columns import Records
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


class Printed(NamedTuple):
    """A query's answer, with the rows of three tables."""

    query: str
    groups: Records
    matches: Records
    evidence: Records
    notes: tuple[str, ...]


def print_answer(answer: Printed, is_filtered: bool) -> None:
    """Print a query's notes, groups and ranked matches, and the evidence on the first."""
    show(answer.query)
    for note in answer.notes:
        show(note)
    if answer.matches:
        _print_groups(answer, is_filtered)
        _print_matches(answer.matches)
        _print_evidence(answer)


def _print_groups(answer: Printed, is_filtered: bool) -> None:
    ranks = {match["shelfmark"]: match["rank"] for match in answer.matches}
    named = {member["shelfmark"] for member in answer.groups} | {match["query"] for match in answer.matches}
    asked = {each for each in named if f" + {each} + " in f" + {answer.query} + "}
    own, others = [], []
    for number, rows in groupby(answer.groups, itemgetter("group")):
        members = list(rows)
        first, shelfmarks = members[0], {member["shelfmark"] for member in members}
        if shelfmarks <= asked and len(asked) > 1:  # What was asked is no find.
            continue
        line = f"  {number}. " + " + ".join(
            _name(each["shelfmark"], each["leaf"], each["known"]) for each in members
        )
        if (first["shelfmark"], first["leaf"]) == (first["query"], first["query_leaf"]):
            own.append(line)
        elif best := min((ranks[mark] for mark in shelfmarks if mark in ranks), default=0):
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


def _print_matches(rows: Records) -> None:
    matches: dict[str, list[Any]] = {name: [row[name] for row in rows] for name in rows[0]}
    columns = {
        "rank": list(map(str, matches["rank"])),
        "probability": list(map(_probability, matches["probability"])),
        "scribe": list(map(_probability, matches["same_scribe"])),
        "score": list(map("{:.2f}".format, matches["score"])),
        "shelfmark": list(map(_name, matches["shelfmark"], matches["leaf"])),
    }
    asked = list(map(_name, matches["query"], matches["query_leaf"]))
    if len(set(asked)) > 1 or not set(matches["query_leaf"]) <= {"", FIRST_LEAF}:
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


def _print_evidence(answer: Printed) -> None:
    best = answer.matches[0]
    seen = [each for each in answer.evidence if each["shelfmark"] == best["shelfmark"]]
    rows = []
    for each, bar in zip(seen, bars([each["weight"] for each in seen]), strict=True):
        weight, left, right = each["weight"], round(bar.left * WATERFALL), round(sum(bar) * WATERFALL)
        drawn = "." * left + ("+" if weight > 0 else "-") * (right - left) + "." * (WATERFALL - right)
        rows.append((f"{weight:+.2f}", drawn, f"{each['observed']}: {effect(weight, each['kind'])}"))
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
