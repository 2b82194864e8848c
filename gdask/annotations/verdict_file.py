"""The SQLite file that holds scholars' verdicts. Nothing is overwritten, so anything can be undone."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from gdask.annotations.leaf_identity import ANCHOR_JSON
from gdask.annotations.relations import Anchor
from gdask.annotations.verdicts import Judgement, Verdict, person
from gdask.errors import GdaskError, InputError

FORMAT = 1
APPLICATION = int.from_bytes(b"gdsk")
WAIT_SECONDS = 30
SUFFIX = ".verdicts.sqlite"
PAIR = "shelfmark_a, leaf_a, shelfmark_b, leaf_b"
# Each change to a row is numbered, so that a reader can ask for what is new.
NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM verdicts)"
SCHEMA = (
    """CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY,
        shelfmark_a TEXT NOT NULL, leaf_a TEXT NOT NULL, shelfmark_b TEXT NOT NULL, leaf_b TEXT NOT NULL,
        verdict TEXT NOT NULL, name TEXT NOT NULL, note TEXT NOT NULL, date TEXT NOT NULL,
        withdrawn TEXT, revision INTEGER NOT NULL UNIQUE
    )""",
    f"CREATE INDEX by_first ON verdicts ({PAIR})",
    "CREATE INDEX by_second ON verdicts (shelfmark_b)",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)
# A table of its own, which a file may lack and an earlier gdask ignores, so the format is still 1.
ANCHORS = """anchors (
    id INTEGER PRIMARY KEY REFERENCES verdicts, anchor_a TEXT NOT NULL, anchor_b TEXT NOT NULL
)"""
# Likewise: the verdicts that "They fit" gave on the light table.
PHYSICAL_JOINS = "physical_joins (id INTEGER PRIMARY KEY REFERENCES verdicts, arrangement TEXT NOT NULL)"
# Likewise: who withdrew a verdict, where they said.
WITHDRAWALS = "withdrawals (id INTEGER PRIMARY KEY REFERENCES verdicts, withdrawn_by TEXT NOT NULL)"


def default_path(store: str) -> Path:
    """The path of the verdicts file of the store at this URL, unless the user names another.

    It lies beside the store, so that deleting the store spares it. A bucket's lies in the current folder.
    """
    _, remote, path = store.partition("://")
    return Path((re.sub(r"[^\w.]+", "-", path) if remote else store) + SUFFIX)


class StoredVerdict(NamedTuple):
    """A row of the file: a verdict under the names that it was given, and the photographs behind them."""

    verdict: Verdict
    anchors: tuple[Anchor, Anchor] | None
    withdrawn: bool


class VerdictFile:
    """Records, withdraws and reads verdicts. Any number of threads and processes may share the file."""

    def __init__(self, path: Path, writable: bool) -> None:
        self.path, self._writable = path.expanduser().absolute(), writable
        self._mode = "rwc" if writable else "ro"
        try:
            with self.connected() as database:
                if writable:
                    database.execute("BEGIN IMMEDIATE")
                if not self._is_made(database) and writable:
                    for statement in SCHEMA:
                        database.execute(statement)
                if writable:
                    database.execute(f"CREATE TABLE IF NOT EXISTS {ANCHORS}")
        except GdaskError as error:
            raise InputError(f"{error} Name another file with --verdicts.") from error
        # If the file is moved away from now on, no empty one takes its place.
        self._mode = self._mode.removesuffix("c")

    def add(self, judgement: Judgement, anchors: tuple[Anchor, Anchor], arrangement: str = "") -> Verdict:
        """Record a verdict, with the anchors of its two leaves and any arrangement in which they fit."""
        with self.connected() as database:
            verdict = insert_verdict(database, judgement, anchors)
            if arrangement:
                database.execute(f"CREATE TABLE IF NOT EXISTS {PHYSICAL_JOINS}")
                database.execute("INSERT INTO physical_joins VALUES (?, ?)", (verdict.id, arrangement))
        return verdict.model_copy(update={"arrangement": arrangement or None})

    def add_anchors(self, anchors: Mapping[int, tuple[Anchor, Anchor]]) -> None:
        """Record anchors for the verdicts with these ids that have none, unless the file is read-only."""
        if anchors and self._writable:
            with self.connected() as database:
                _insert_anchors(database, anchors)

    def withdraw(self, number: int, by: str = "") -> StoredVerdict | None:
        """Mark the verdict with this id as withdrawn, perhaps `by` someone, and return it if there is one."""
        with self.connected() as database:
            withdraw_verdict(database, number, by)
        return next(map(_stored, self._select("id = ?", number)), None)

    def withdrawn_by_others(self) -> list[tuple[Verdict, str, str]]:
        """The verdicts that someone else than their maker withdrew, newest first, with who and when."""
        query = """SELECT * FROM verdicts JOIN withdrawals USING (id)
            WHERE person(name) != person(withdrawn_by) ORDER BY revision DESC"""
        with self.connected() as database:
            rows = database.execute(query).fetchall() if has_table(database, "withdrawals") else []
        return [(Verdict(**row), row["withdrawn_by"], row["withdrawn"]) for row in rows]

    def is_empty(self) -> bool:
        """Whether nothing was ever recorded in it."""
        with self.connected() as database:
            kinds = "verdicts", "corrections", "arrangements", "join_edits"
            tables = (each for each in kinds if has_table(database, each))
            return not any(database.execute(f"SELECT 1 FROM {each} LIMIT 1").fetchall() for each in tables)

    def changes(self, since: int) -> tuple[int, list[StoredVerdict]]:
        """The last revision, and the verdicts that were given or withdrawn after revision `since`."""
        rows = self._select("revision > ?", since)
        return max((row["revision"] for row in rows), default=since), list(map(_stored, rows))

    def _select(self, condition: str, value: int) -> list[sqlite3.Row]:
        with self.connected() as database:
            if not self._is_made(database):
                return []
            held = (table for table in ("anchors", "physical_joins") if has_table(database, table))
            joins = " ".join(f"LEFT JOIN {table} USING (id)" for table in held)
            query = f"SELECT * FROM verdicts {joins} WHERE {condition}"
            return database.execute(query, (value,)).fetchall()

    def _is_made(self, database: sqlite3.Connection) -> bool:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION:
            raise GdaskError(f"{self.path}: this database holds something other than gdask's verdicts.")
        if version > FORMAT:
            raise GdaskError(
                f"{self.path}: these verdicts have format {version}, and this gdask reads up to {FORMAT}. "
                "Upgrade gdask."
            )
        return bool(tables)

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use. With SQLite's own journal, what is committed is in the one file."""
        address = f"{self.path.as_uri()}?mode={self._mode}"
        if not self._writable and not self.path.exists():
            address = ":memory:"
        try:
            with closing(sqlite3.connect(address, timeout=WAIT_SECONDS, uri=True)) as database, database:
                database.row_factory = sqlite3.Row
                database.create_function("person", 1, person)
                yield database
        except sqlite3.Error as error:
            raise GdaskError(f"{self.path}: cannot hold verdicts: {error}.") from error


def has_table(database: sqlite3.Connection, name: str) -> bool:
    """Whether the file has one of the tables that are made on first use."""
    return bool(database.execute("SELECT * FROM pragma_table_info(?)", (name,)).fetchall())


def insert_verdict(
    database: sqlite3.Connection, judgement: Judgement, anchors: tuple[Anchor, Anchor]
) -> Verdict:
    """Record a verdict within an open transaction."""
    a, b = sorted(judgement.pair)
    number = database.execute(
        f"INSERT INTO verdicts ({PAIR}, verdict, name, note, date, revision) "
        f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, {NEXT_REVISION})",
        (*a, *b, judgement.verdict, judgement.name, judgement.note, now()),
    ).lastrowid
    # SQLite before 3.35 has no RETURNING.
    row = database.execute("SELECT * FROM verdicts WHERE id = ?", (number,)).fetchone()
    _insert_anchors(database, {row["id"]: anchors})
    return Verdict(**row)


def withdraw_verdict(database: sqlite3.Connection, number: int, by: str) -> None:
    """Mark a verdict as withdrawn within an open transaction."""
    database.execute(
        f"UPDATE verdicts SET withdrawn = coalesce(withdrawn, ?), revision = {NEXT_REVISION} WHERE id = ?",
        (now(), number),
    )
    if by:
        database.execute(f"CREATE TABLE IF NOT EXISTS {WITHDRAWALS}")
        database.execute(
            "INSERT OR IGNORE INTO withdrawals SELECT id, ? FROM verdicts WHERE id = ?", (by, number)
        )


def _insert_anchors(database: sqlite3.Connection, anchors: Mapping[int, tuple[Anchor, Anchor]]) -> None:
    rows = [
        (id, *(ANCHOR_JSON.dump_json(each).decode() for each in sorted(two))) for id, two in anchors.items()
    ]
    database.executemany("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?)", rows)


def _stored(row: sqlite3.Row) -> StoredVerdict:
    read, a, b = ANCHOR_JSON.validate_json, dict(row).get("anchor_a", ""), dict(row).get("anchor_b", "")
    return StoredVerdict(Verdict(**row), (read(a), read(b)) if a else None, bool(row["withdrawn"]))


def now() -> str:
    """The time as the file records it."""
    return datetime.now(UTC).isoformat(timespec="seconds")
