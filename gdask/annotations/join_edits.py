"""Keeps the joins that scholars build in the verdicts file. Each edit is a row that is never changed."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from gdask.annotations.relations import Anchor
from gdask.annotations.verdict_file import VerdictFile, has_table, insert_verdict, now, withdraw_verdict
from gdask.annotations.verdicts import Judgement
from gdask.errors import InputError

# A table of its own, which a file may lack and an earlier gdask ignores, so the format is still 1.
TABLE = """join_edits (
    id INTEGER PRIMARY KEY, join_id TEXT NOT NULL, name TEXT NOT NULL, date TEXT NOT NULL,
    what TEXT NOT NULL, outcome TEXT NOT NULL, verdicts TEXT NOT NULL, undoes INTEGER
)"""
CHANGED = "Not recorded: this join has changed since the page was opened. Reload it, and try again."


class ListedMember(BaseModel, frozen=True):
    """A member of a built join. Its anchor has no photographs if it had no writing, or was not held."""

    anchor: Anchor
    # Otherwise it stays only while a verdict or a known join links it to another member.
    is_kept: bool
    added_by: str = ""


class BuiltJoin(BaseModel, frozen=True):
    """A join as an edit left it. It binds no run; the verdicts that its edits gave do."""

    title: str = ""
    note: str = ""
    members: tuple[ListedMember, ...] = ()  # in order
    absorbed: tuple[str, ...] = ()  # the ids of the built joins that were merged into it


@dataclass(frozen=True)
class JoinEdit:
    """One change to a join: who made it, what it left, and the ids of the verdicts that it gave."""

    id: int
    join_id: str
    name: str
    date: str
    what: str  # in words: "added T-S 12.1"
    outcome: BuiltJoin
    verdicts: tuple[int, ...]
    undoes: int | None


def record_edit(
    file: VerdictFile,
    join_id: str,
    after: int,
    name: str,
    what: str,
    outcome: BuiltJoin,
    verdicts: Sequence[tuple[Judgement, tuple[Anchor, Anchor]]],
) -> None:
    """Record an edit and its verdicts, all or none. Refused if the join has an edit later than `after`."""
    with file.connected() as database:
        _begin(database, join_id, after)
        given = [insert_verdict(database, *each).id for each in verdicts]
        _insert(database, join_id, name, what, outcome, given, None)


def undo_edit(file: VerdictFile, edit: JoinEdit, after: int, name: str) -> None:
    """Record that an edit is undone, and withdraw the verdicts that it gave."""
    with file.connected() as database:
        _begin(database, edit.join_id, after)
        for number in edit.verdicts:
            withdraw_verdict(database, number, name)
        _insert(database, edit.join_id, name, f"undid “{edit.what}”", BuiltJoin(), [], edit.id)


def edits_after(file: VerdictFile, number: int) -> list[JoinEdit]:
    """The edits with a higher id, oldest first."""
    with file.connected() as database:
        query = "SELECT * FROM join_edits WHERE id > ? ORDER BY id"
        rows = database.execute(query, (number,)).fetchall() if has_table(database, "join_edits") else []
    return [
        JoinEdit(
            **{name: row[name] for name in ("id", "join_id", "name", "date", "what")},
            outcome=BuiltJoin.model_validate_json(row["outcome"]),
            verdicts=tuple(json.loads(row["verdicts"])),
            undoes=row["undoes"],
        )
        for row in rows
    ]


def standing_edits(edits: Sequence[JoinEdit]) -> list[JoinEdit]:
    """The edits that neither are undone nor undo another."""
    undone = {edit.undoes for edit in edits}
    return [edit for edit in edits if edit.undoes is None and edit.id not in undone]


def _begin(database: sqlite3.Connection, join_id: str, after: int) -> None:
    database.execute("BEGIN IMMEDIATE")
    database.execute(f"CREATE TABLE IF NOT EXISTS {TABLE}")
    if database.execute("SELECT 1 FROM join_edits WHERE id > ? AND join_id = ?", (after, join_id)).fetchall():
        raise InputError(CHANGED)


def _insert(
    database: sqlite3.Connection,
    join_id: str,
    name: str,
    what: str,
    outcome: BuiltJoin,
    verdicts: list[int],
    undoes: int | None,
) -> None:
    database.execute(
        "INSERT INTO join_edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (join_id, name, now(), what, outcome.model_dump_json(), json.dumps(verdicts), undoes),
    )
