"""A run's accuracy against a table of the truth, from its public tables alone."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

LEVEL_DEGREES = 5


def accuracy(results, truth_file):
    """Figures from 0 to 1. The truth has a row a photograph: image, shelfmark, manuscript, and any angle."""
    truth = pd.read_csv(truth_file)
    manuscripts = truth.groupby("shelfmark")["manuscript"].first()
    images = truth.merge(results.table("images"), on="image", suffixes=("", "_found"))
    known = images.dropna(subset="angle")
    error = (known["angle_found"] - known["angle"] + 180) % 360 - 180
    figures = {
        "writing found": (images["status"] == "ok").mean(),
        "upright": (error.abs() < LEVEL_DEGREES).mean(),
    } | match_accuracy(results.table("matches"), manuscripts)
    return {name: round(float(value), 3) for name, value in figures.items()}


def match_accuracy(matches, manuscripts):
    """Figures of ranking, and of the pairs with a probability of 0.5 or more.

    A true pair that the table leaves out counts as missed. A shelfmark counts by its best leaf.
    """
    matches = matches.sort_values("score", ascending=False, kind="stable")
    matches = matches.drop_duplicates(["query", "shelfmark"])
    true = matches["query"].map(manuscripts) == matches["shelfmark"].map(manuscripts)
    partners = manuscripts.map(manuscripts.value_counts()) - 1
    queries, pairs = np.count_nonzero(partners), partners.sum()
    by_query = true.groupby(matches["query"])
    precision = (by_query.cumsum() / (by_query.cumcount() + 1))[true]
    proposed = true[matches["probability"] >= 0.5]
    return {
        "top-1": by_query.first().sum() / queries,
        "mAP": (precision / matches.loc[true, "query"].map(partners)).sum() / queries,
        # One list of all pairs, so that scores must mean the same for every query.
        "pair AP": average_precision_score(true, matches["score"]) * true.sum() / pairs,
        "precision": proposed.sum() / max(len(proposed), 1),
        "recall": proposed.sum() / pairs,
    }


def below_floors(figures, floors):
    """The names of the figures that fall short. One that is NaN does."""
    return [name for name, floor in floors.items() if not figures[name] >= floor]
