"""Builds the columns of the result tables: leaves by name, with the catalogue's columns beside them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gdask.matching.constraints import DUPLICATE, JOIN, NO_JOIN
from gdask.matching.ranking import NONE
from gdask.results.columns import Columns, Detail, Texts
from gdask.results.reader import RunReader
from gdask.results.scored import SCORE_DIGITS, scored_columns

# Below this many letters a hand is hard to tell, and the score is held back.
FEW_LETTERS = 60
KNOWN = ("", "join", "no join")
CAUTION = ("", "little writing")


def match_rows(
    reader: RunReader, queries: np.ndarray, ranks: np.ndarray, leaves: np.ndarray, scored: np.ndarray
) -> Columns:
    """Rows of the `matches` table."""
    flags = reader.constraints.of(queries, leaves)
    scant = has_little_writing(reader, leaves) | has_little_writing(reader, queries)
    columns = query_names(queries) | {"rank": ranks.astype(np.int32)} | names(leaves)
    chances = scored_columns(scored)
    columns |= {
        "score": chances["score"],
        "probability": chances["probability"],
        "known": Texts(KNOWN, np.where(flags & JOIN, 1, flags & NO_JOIN)),
        "duplicate": flags & DUPLICATE > 0,
        "caution": Texts(CAUTION, scant.astype(np.int8)),
        "same_scribe": chances["same_scribe"],
    }
    return with_details(reader, columns, leaves)


def group_rows(reader: RunReader, queries: np.ndarray, members: np.ndarray, beliefs: np.ndarray) -> Columns:
    """Rows of the `groups` table."""
    groups, leaves = members.T
    columns = query_names(queries) | {"group": groups.astype(np.int32)} | names(leaves)
    columns["belief"] = beliefs.astype(float).round(SCORE_DIGITS)
    columns["known"] = Texts(KNOWN, reader.constraints.of(queries, leaves) & JOIN)
    return with_details(reader, columns, leaves)


def names(leaves: np.ndarray, suffix: str = "") -> Columns:
    """The leaves' `shelfmark` and `leaf` columns."""
    return {name + suffix: Detail(name, leaves) for name in ("shelfmark", "leaf")}


def with_details(reader: RunReader, columns: Mapping[str, Any], leaves: np.ndarray) -> Columns:
    """A table of `columns`, and then the leaves' library and the user's own columns."""
    details = {
        f"catalogue {name}" if name in columns else name: Detail(name, leaves)
        for name in reader.catalogue_columns
    }
    return {**columns, **details}


def has_little_writing(reader: RunReader, leaves: np.ndarray) -> np.ndarray:
    """Whether each leaf holds too few letters to judge a hand by."""
    if not reader.leaves:
        return np.zeros(len(leaves), bool)
    return (leaves != NONE) & (reader.leaves.letters[leaves] < FEW_LETTERS)


def query_names(queries: np.ndarray) -> Columns:
    """The `query` and `query_leaf` columns."""
    return {"query": Detail("shelfmark", queries), "query_leaf": Detail("leaf", queries)}
