"""The torn collections of the sample data: their truth, runs on parts of them, and the scorer's figures."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import gdask

NAMES = ("torn-latin", "torn-hebrew")


@dataclass(frozen=True)
class Torn:
    folder: Path
    work: Path  # every run shares one store there, so that each photograph is prepared once

    @cached_property
    def manuscripts(self) -> pd.Series:
        """By shelfmark."""
        return pd.read_csv(self.folder / "truth.csv").groupby("shelfmark")["manuscript"].first()

    def shuffled_joins(self, seed: int) -> list[list[str]]:
        """Each manuscript's shelfmarks; the manuscripts of one leaf come last."""
        rng = np.random.default_rng(seed)
        joins = [
            rng.permutation(rows.index).tolist() for _, rows in self.manuscripts.groupby(self.manuscripts)
        ]
        return sorted((joins[n] for n in rng.permutation(len(joins))), key=lambda join: len(join) == 1)

    def catalogue(self, shelfmarks=None) -> Path:
        table = pd.read_csv(self.folder / "catalogue.csv")
        table = table if shelfmarks is None else table[table["shelfmark"].isin(shelfmarks)]
        # The same names of images as in the whole collection, so that the store knows them.
        self.work.mkdir(parents=True, exist_ok=True)
        if not (link := self.work / "images").exists():
            link.symlink_to(self.folder.resolve() / "images")
        table.to_csv(path := self.work / "catalogue.csv", index=False)
        return path

    def run(self, client, shelfmarks=None, joins="", settings=()):
        config = gdask.Config().overridden(settings)
        return gdask.run(
            self.catalogue(shelfmarks), self.work / "store", config, joins, client, drop_missing=True
        )

    def scored(self, results, shelfmarks=None) -> dict[str, float]:
        """What tools/score.py says, of these shelfmarks alone."""
        tables = [self.work / f"{name}.csv" for name in ("matches", "groups", "images")]
        for table in tables:
            results.export(table.stem, table)
        command = [
            sys.executable,
            self.folder.parents[1] / "tools" / "score.py",
            self.folder / "truth.csv",
            *tables,
        ]
        return json.loads(subprocess.check_output([*command, "--catalogue", self.catalogue(shelfmarks)]))

    def matches(self, results) -> pd.DataFrame:
        matches = results.table("matches")
        return matches.assign(
            true=matches["query"].map(self.manuscripts) == matches["shelfmark"].map(self.manuscripts)
        )
