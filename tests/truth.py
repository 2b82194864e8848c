"""The planted truth of a synthetic collection, and parts of it as catalogues."""

from itertools import permutations

import pandas as pd


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def true_joins(collection):
    """Lists of shelfmarks, the largest first."""
    joins = [join.split(" + ") for join in read(collection / "joins.csv")["join"]]
    return sorted(joins, key=len, reverse=True)


def loners(collection):
    joined = {shelfmark for join in true_joins(collection) for shelfmark in join}
    return sorted(set(read(collection / "catalogue.csv")["shelfmark"]) - joined)


def pairs_of(joins):
    return {pair for join in joins for pair in permutations(join, 2)}


def proposed_joins(results):
    return [set(join) for join in results.table("joins").groupby("join")["shelfmark"].unique()]


def catalogue_of(collection, shelfmarks=None):
    """With absolute paths, so that it can be changed and saved anywhere."""
    catalogue = read(collection / "catalogue.csv")
    catalogue["image"] = [str(collection / image) for image in catalogue["image"]]
    return catalogue if shelfmarks is None else catalogue[catalogue["shelfmark"].isin(shelfmarks)]


def saved(table, path):
    table.to_csv(path, index=False)
    return path
