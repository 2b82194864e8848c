"""Scholars' verdicts, in a SQLite file of their own. Nothing is overwritten, so anything can be undone."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from gdask.annotations.relations import Judgement, PairName, Verdict
from gdask.errors import GdaskError, InputError

FORMAT = 1
APPLICATION = int.from_bytes(b"gdsk")
WAIT_SECONDS = 30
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


class Verdicts:
    """A person's last verdict on a pair stands, until it is withdrawn and the one before it stands again."""

    def __init__(self, path: Path, writable: bool) -> None:
        self.path, self._writable = path.expanduser().absolute(), writable
        try:
            with self._connected() as database:
                if writable:
                    database.execute("BEGIN IMMEDIATE")
                if not self._is_made(database) and writable:
                    for statement in SCHEMA:
                        database.execute(statement)
        except GdaskError as error:
            raise InputError(f"{error} Name another file with --verdicts.") from error

    def add(self, judgement: Judgement) -> Verdict:
        a, b = sorted([(judgement.shelfmark_a, judgement.leaf_a), (judgement.shelfmark_b, judgement.leaf_b)])
        with self._connected() as database:
            row = database.execute(
                f"INSERT INTO verdicts ({PAIR}, verdict, name, note, date, revision) "
                f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, {NEXT_REVISION}) RETURNING *",
                (*a, *b, judgement.verdict, judgement.name, judgement.note, _now()),
            ).fetchall()[0]
        return Verdict(**row)

    def withdraw(self, number: int) -> Verdict | None:
        with self._connected() as database:
            rows = database.execute(
                f"UPDATE verdicts SET withdrawn = coalesce(withdrawn, ?), revision = {NEXT_REVISION} "
                "WHERE id = ? RETURNING *",
                (_now(), number),
            ).fetchall()
        return Verdict(**rows[0]) if rows else None

    def standing(self, shelfmarks: Iterable[str] | None = None) -> list[Verdict]:
        """All, or those that concern these shelfmarks, oldest first."""
        among = "(SELECT value FROM json_each(?1))"
        where = "" if shelfmarks is None else f"AND (shelfmark_a IN {among} OR shelfmark_b IN {among})"
        # Beside max(), SQLite takes the other columns from the row that holds the maximum.
        rows = self._select(
            f"SELECT *, max(id) FROM verdicts WHERE withdrawn IS NULL {where} "
            f"GROUP BY {PAIR}, name ORDER BY id",
            *([] if shelfmarks is None else [json.dumps(list(shelfmarks))]),
        )
        return [Verdict(**row) for row in rows]

    def changes(self, since: int) -> tuple[int, dict[PairName, set[str]]]:
        """The last revision, and what stands on each pair that was judged or undone after `since`."""
        rows = self._select(
            f"SELECT {PAIR}, name, verdict, withdrawn, revision FROM verdicts "
            f"WHERE ({PAIR}) IN (SELECT {PAIR} FROM verdicts WHERE revision > ?) ORDER BY id",
            since,
        )
        pairs: dict[PairName, dict[str, str]] = {}
        for a, a_leaf, b, b_leaf, name, verdict, withdrawn, _ in rows:
            by_name = pairs.setdefault(((a, a_leaf), (b, b_leaf)), {})
            if not withdrawn:
                by_name[name] = verdict
        revision = max((row["revision"] for row in rows), default=since)
        return revision, {pair: set(by_name.values()) for pair, by_name in pairs.items()}

    def _select(self, query: str, *values: str | int) -> list[sqlite3.Row]:
        with self._connected() as database:
            return database.execute(query, values).fetchall() if self._is_made(database) else []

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
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use. With SQLite's own journal, what is committed is in the one file."""
        address = f"{self.path.as_uri()}?mode={'rwc' if self._writable else 'ro'}"
        if not self._writable and not self.path.exists():
            address = ":memory:"
        try:
            with closing(sqlite3.connect(address, timeout=WAIT_SECONDS, uri=True)) as database, database:
                database.row_factory = sqlite3.Row
                yield database
        except sqlite3.Error as error:
            raise GdaskError(f"{self.path}: cannot hold verdicts: {error}.") from error


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
