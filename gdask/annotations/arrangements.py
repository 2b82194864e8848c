"""Keeps the light table's arrangements in the verdicts file. Each is saved once, and never changed."""

import secrets
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

from gdask.annotations.relations import Anchor
from gdask.annotations.verdict_file import PAIR, VerdictFile, has_table, now

# A table of its own, which a file may lack and an earlier gdask ignores, so the format is still 1.
TABLE = """arrangements (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, note TEXT NOT NULL, date TEXT NOT NULL,
    they_fit INTEGER NOT NULL, pieces TEXT NOT NULL, withdrawn TEXT
)"""
# The arrangements that have a verdict which its maker has since withdrawn or changed.
RETRACTED = f"""SELECT arrangement FROM physical_joins JOIN verdicts AS given USING (id)
    WHERE withdrawn IS NOT NULL OR 'same manuscript' != (
        SELECT verdict FROM verdicts
        WHERE ({PAIR}) = (given.shelfmark_a, given.leaf_a, given.shelfmark_b, given.leaf_b)
        AND person(name) = person(given.name) AND withdrawn IS NULL ORDER BY id DESC LIMIT 1
    )"""


class ArrangedPiece(NamedTuple):
    """Where a piece lay. Its outline serves to place it again if its photograph is replaced."""

    anchor: Anchor
    digest: str  # of the photograph to which the pose applies
    pose: list[float]  # "a b c d e f", from that photograph's full-size pixels to the table
    outlines: list[list[list[float]]]  # of (x, y) on the table


PIECES_JSON = TypeAdapter(list[ArrangedPiece])


class Arrangement(BaseModel):
    """Who laid some pieces together, and when."""

    id: str
    name: str
    note: str
    date: str
    they_fit: bool = Field(description="Whether its maker holds that the pieces which touch are one sheet.")
    withdrawn: bool


def save_arrangement(
    file: VerdictFile, pieces: Sequence[ArrangedPiece], name: str, note: str, they_fit: bool
) -> str:
    """Record an arrangement, from its lowest piece to its topmost, and return its id."""
    # Random, so that an address never leads to another file's arrangement.
    key = f"A{secrets.token_hex(5)}"
    with file.connected() as database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {TABLE}")
        database.execute(
            "INSERT INTO arrangements VALUES (?, ?, ?, ?, ?, ?, NULL)",
            (key, name, note, now(), they_fit, PIECES_JSON.dump_json(list(pieces)).decode()),
        )
    return key


def withdraw_arrangement(file: VerdictFile, key: str, by: str = "") -> None:
    """Mark an arrangement as withdrawn, with the verdicts that it gave. Its address still opens."""
    with file.connected() as database:
        database.execute(
            "UPDATE arrangements SET withdrawn = coalesce(withdrawn, ?) WHERE id = ?", (now(), key)
        )
        given = _select(
            database, "physical_joins", "SELECT id FROM physical_joins WHERE arrangement = ?", key
        )
    for row in given:
        file.withdraw(row["id"], by)


def arrangements(file: VerdictFile) -> list[Arrangement]:
    """All arrangements, newest first."""
    query = """SELECT id, name, note, date, they_fit, withdrawn IS NOT NULL AS withdrawn
        FROM arrangements ORDER BY rowid DESC"""
    with file.connected() as database:
        rows = _select(database, "arrangements", query)
        retracted = {row["arrangement"] for row in _select(database, "physical_joins", RETRACTED)}
    listed = [Arrangement(**row) for row in rows]
    for each in listed:
        each.they_fit &= not each.withdrawn and each.id not in retracted
    return listed


def arranged_pieces(file: VerdictFile, key: str) -> list[ArrangedPiece]:
    """The pieces of an arrangement that the file holds."""
    with file.connected() as database:
        (pieces,) = database.execute("SELECT pieces FROM arrangements WHERE id = ?", (key,)).fetchone()
    return PIECES_JSON.validate_json(pieces)


def _select(database: sqlite3.Connection, table: str, query: str, *values: str) -> list[sqlite3.Row]:
    return database.execute(query, values).fetchall() if has_table(database, table) else []
