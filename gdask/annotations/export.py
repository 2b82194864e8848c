"""Writes verdicts and known joins as a table of pairs that `gdask run --joins` reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

import pandas as pd

from gdask.annotations.disputes import disputed
from gdask.annotations.relations import Relation

COLUMNS = ["shelfmark_a", "leaf_a", "shelfmark_b", "leaf_b", "verdict", "name", "note", "date"]
# A larger join is written as a chain, since its pairs would swamp the table.
MOST_IN_PAIRS = 64


def verdict_table(judged: Sequence[Relation]) -> pd.DataFrame:
    """A row for each verdict. A disputed one is given as "unsure", so that it binds nothing."""
    rows = []
    for pair, is_disputed in zip(judged, disputed(judged), strict=True):
        kind, note = pair.kind, pair.note
        if is_disputed:
            kind, note = "unsure", f'Judged "{kind}", but disputed. {note}'.strip()
        rows.append((*pair.leaves[0], *pair.leaves[1], kind, pair.who, note, pair.when))
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str")


def known_table(known: Iterable[Relation], name: str, date: str) -> pd.DataFrame:
    """A row for each pair of each known relation, under one name and date, with its source."""
    return pd.DataFrame(_known_rows(known, name, date), columns=[*COLUMNS, "source"], dtype="str")


def _known_rows(known: Iterable[Relation], name: str, date: str) -> Iterator[tuple[str, ...]]:
    for each in known:
        is_chain = each.kind == "same manuscript" and len(each.leaves) > MOST_IN_PAIRS
        for a, b in pairwise(each.leaves) if is_chain else combinations(each.leaves, 2):
            yield *a, *b, each.kind, name, "", date, each.cited
