"""A collection of the sample data: its truth, runs on parts of it, and the scorer's figures."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import gdask

TORN = ("torn-latin", "torn-hebrew")


@dataclass(frozen=True)
class Scored:
    folder: Path
    work: Path  # every run shares one store there, so that each photograph is prepared once
    data: Path | None = None  # the folder of sample data, if the collection is made elsewhere
    top: int | None = None  # how much of each list is scored; the scorer holds it all in memory

    @cached_property
    def truth(self) -> pd.DataFrame:
        """By shelfmark."""
        return pd.read_csv(self.folder / "truth.csv").groupby("shelfmark").first()

    @property
    def manuscripts(self) -> pd.Series:
        return self.truth["manuscript"]

    def shuffled_joins(self, seed: int) -> list[list[str]]:
        """Each manuscript's shelfmarks; the manuscripts of one leaf come last."""
        rng = np.random.default_rng(seed)
        joins = [
            rng.permutation(rows.index).tolist() for _, rows in self.manuscripts.groupby(self.manuscripts)
        ]
        return sorted((joins[n] for n in rng.permutation(len(joins))), key=lambda join: len(join) == 1)

    def catalogue(self, shelfmarks=None) -> Path:
        table = pd.read_csv(self.folder / "catalogue.csv", dtype=str)
        table = table if shelfmarks is None else table[table["shelfmark"].isin(shelfmarks)]
        # The same names of images as in the whole collection, so that the store knows them.
        self.work.mkdir(parents=True, exist_ok=True)
        for images in {Path(image).parent for image in table["image"]}:
            if not (link := self.work / images).exists():
                link.parent.mkdir(exist_ok=True)
                link.symlink_to((self.folder / images).resolve())
        table.to_csv(path := self.work / "catalogue.csv", index=False)
        return path

    def run(self, client, shelfmarks=None, joins="", settings=()):
        config = gdask.Config().overridden(settings)
        return gdask.run(
            self.catalogue(shelfmarks), self.work / "store", config, joins, client, drop_missing=True
        )

    def scored(self, results, shelfmarks=None) -> dict[str, float]:
        """What tools/score.py says, of these shelfmarks alone."""
        self.work.mkdir(parents=True, exist_ok=True)
        names = ("matches", "groups", "images", "scribes")
        *tables, scribes = [self.work / f"{name}.csv" for name in names]
        for table in (*tables, scribes):
            results.export(table.stem, table, self.top if table.stem == "matches" else None)
        scorer = (self.data or self.folder.parent).parent / "tools" / "score.py"
        options = ["--catalogue", self.catalogue(shelfmarks)]
        if "scribe" in self.truth and shelfmarks is None:  # The scorer takes only the whole table of scribes.
            options += ["--scribes", scribes]
        command = [sys.executable, scorer, self.folder / "truth.csv", *tables, *options]
        return json.loads(subprocess.check_output(command))

    def known_halves(self) -> Iterator[tuple[Path, list[str]]]:
        """Twice: a file with the joins of half of the manuscripts, and the other half's shelfmarks."""
        halves = [self.shuffled_joins(0)[start::2] for start in (0, 1)]
        for known, other in (halves, halves[::-1]):
            joins = pd.DataFrame({"join": [" + ".join(join) for join in known if len(join) > 1]})
            joins.to_csv(path := self.work / "known.csv", index=False)
            yield path, [mark for join in other for mark in join]

    def matches(self, results) -> pd.DataFrame:
        matches = results.table("matches", top=self.top)
        return matches.assign(
            true=matches["query"].map(self.manuscripts) == matches["shelfmark"].map(self.manuscripts)
        )
