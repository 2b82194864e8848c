"""Keeps the corrections made in the workbench in the verdicts file. An image's last entry stands."""

import json
from dataclasses import dataclass

from gdask.annotations.corrections import ImageCorrection
from gdask.annotations.verdict_file import VerdictFile, has_table, now

# A table of its own, which a file may lack and an earlier gdask ignores, so the format is still 1.
TABLE = """corrections (
    id INTEGER PRIMARY KEY, image TEXT NOT NULL, settings TEXT NOT NULL,
    name TEXT NOT NULL, date TEXT NOT NULL
)"""


@dataclass(frozen=True)
class LoggedCorrection:
    """A correction, with who made it and when."""

    correction: ImageCorrection
    name: str
    date: str


def log_correction(file: VerdictFile, correction: ImageCorrection, name: str) -> None:
    """Record an image's correction in place of its last. One that sets nothing withdraws that."""
    with file.connected() as database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {TABLE}")
        database.execute(
            "INSERT INTO corrections (image, settings, name, date) VALUES (?, ?, ?, ?)",
            (correction.image, json.dumps(correction.values), name, now()),
        )


def logged_corrections(file: VerdictFile) -> dict[str, LoggedCorrection]:
    """The corrections that stand, by image."""
    with file.connected() as database:
        if not has_table(database, "corrections"):
            return {}
        rows = database.execute("SELECT *, max(id) FROM corrections GROUP BY image").fetchall()
    standing = {}
    for row in rows:
        if values := json.loads(row["settings"]):
            region = tuple(values.pop("region", ())) or None
            where = f"{file.path.name}, the correction of {row['image']}"
            correction = ImageCorrection(row["image"], region=region, where=where, **values)
            standing[row["image"]] = LoggedCorrection(correction, row["name"], row["date"])
    return standing
