"""Fit the reference dictionary on real photographs, and write it and its credits. It takes a minute.

    python -m training.dictionary DATA

DATA holds the sample collections. A new dictionary changes descriptions, so raise the version of the store's
model step with it.
"""

import argparse
from importlib.resources import files
from math import cos, radians
from pathlib import Path

import numpy as np
import pandas as pd

from gdask.arrays import Arrays
from gdask.handwriting.settings import MethodSettings
from gdask.handwriting.vlad import fit_dictionary
from gdask.handwriting.vlad_method import sample_descriptors
from gdask.handwriting.way_up import upright
from gdask.imaging.prepare import trace
from gdask.imaging.settings import PrepareSettings
from gdask.preparation import read_named
from training.photographs import LICENCES, is_held_out


def usable(folder: Path) -> pd.DataFrame:
    """The truth and credit of the written photographs that may be trained on."""
    table = pd.read_csv(folder / "truth.csv").merge(pd.read_csv(folder / "credits.csv"))
    allowed = table["licence"].isin(LICENCES) & ~table["manuscript"].map(is_held_out)
    return table[allowed & (table["written"] == 1) & table["angle"].notna()]


def fit(folder: Path, photographs: pd.DataFrame) -> Arrays:
    """Fit the dictionary, to which each script gives as many descriptors."""
    counts, sampled = photographs["script"].value_counts(), []
    for row in photographs.itertuples():
        found = trace(
            read_named(str(folder / row.image)).photograph.pixels, PrepareSettings(), {}
        ).prepared.writings
        if writings := [upright(each, cos(radians(row.angle - each.angle)) < 0) for each in found[:1]]:
            sampled.append(sample_descriptors(writings, len(counts) * counts[row.script]))
    return fit_dictionary(np.concatenate(sampled), MethodSettings().words)


def main() -> None:
    """Parse the command line, and fit."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder, out = parser.parse_args().data / "real", Path(str(files("gdask.handwriting.reference")))
    photographs = usable(folder)
    np.savez(out / "dictionary.npz", allow_pickle=False, **fit(folder, photographs))
    credits = photographs[["manuscript", "repo", "licence", "credit"]].drop_duplicates("manuscript")
    credits.sort_values("manuscript").to_csv(out / "credits.csv", index=False)
    print(photographs["script"].value_counts().to_string())


if __name__ == "__main__":
    main()
