"""Writes relations between pairs of leaves as a table that `gdask run --joins` reads."""

from collections.abc import Sequence

import pandas as pd

from gdask.annotations.disputes import disputed
from gdask.annotations.relations import Relation

COLUMNS = ["shelfmark_a", "leaf_a", "shelfmark_b", "leaf_b", "verdict", "name", "note", "date"]


def relation_table(pairs: Sequence[Relation]) -> pd.DataFrame:
    """A row for each pair. A disputed one is given as "unsure", so that a run accepts the table."""
    rows = []
    for pair, is_disputed in zip(pairs, disputed(pairs), strict=True):
        kind, note = pair.kind, pair.note
        if is_disputed:
            kind, note = "unsure", f'Judged "{kind}", but disputed. {note}'.strip()
        rows.append((*pair.leaves[0], *pair.leaves[1], kind, pair.who, note, pair.when))
    return pd.DataFrame(rows, columns=COLUMNS, dtype="str")
