"""The default method on the torn collections, whole and in parts. The same command resumes.

python -m benchmarks.accuracy DATA WORK
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from benchmarks.scored import TORN, Scored
from gdask.matching.learning import MOST_PARTNERS
from gdask.pipeline.execution.cluster import Cluster

SPARSE_DRAWS, SMALL_DRAWS, SINGLE_DRAWS = 4, 6, 4
GENIZAH = 250_000
TAIL = 0.002  # the share of strangers' scores that the extrapolation is fitted to
FLOOR = 1e-6  # the least probability that a table can show


def sparse(joins: list[list[str]]) -> list[str]:
    """A ninth of the manuscripts give two leaves and the rest one: a fifth of leaves have a partner."""
    return [mark for n, join in enumerate(joins) for mark in join[: 2 if n < round(len(joins) / 9) else 1]]


def twenty(joins: list[list[str]]) -> list[str]:
    """Two joins of three, two of two, and loners."""
    return [mark for n, join in enumerate(joins) for mark in join[: (3, 3, 2, 2, 1)[min(n, 4)]]][:20]


def measured(collection: Scored, results, shelfmarks=None) -> dict[str, float]:
    matches = collection.matches(results)
    manuscripts = collection.manuscripts if shelfmarks is None else collection.manuscripts[shelfmarks]
    matches = matches[matches["query"].isin(manuscripts.index) & matches["shelfmark"].isin(manuscripts.index)]
    sizes = manuscripts.value_counts()
    true, likely = (sizes * (sizes - 1)).sum(), matches[matches["probability"] > 0.5]
    given = matches["probability"].where(matches["true"], 1 - matches["probability"]).clip(FLOOR)
    unlisted = true - matches["true"].sum()
    figures = collection.scored(results, shelfmarks)
    if not (matches["probability"] >= 0.9).any():
        figures.pop("sure_precision", None)
    figures["log_loss_a_query"] = -(np.log(given).sum() + unlisted * np.log(FLOOR)) / len(manuscripts)
    return figures | ({"pair_f1": 2 * likely["true"].sum() / (len(likely) + true)} if true else {})


def at_full_size(collection: Scored, results) -> dict[str, float]:
    """Strangers' scores fall off exponentially; the prior is the most that gdask allows at that size."""
    matches, leaves = collection.matches(results), len(collection.manuscripts)
    strangers = np.sort(matches.loc[~matches["true"], "score"])[::-1][: int(TAIL * leaves**2)]
    scale, figures = (strangers - strangers[-1]).mean(), {}
    for probability in (0.5, 0.9):
        needed = logit(probability) - logit(MOST_PARTNERS / GENIZAH)
        figures[f"false partners at {probability}"] = (
            GENIZAH * TAIL * np.exp(-(needed - strangers[-1]) / scale)
        )
        figures[f"true pairs kept at {probability}"] = (matches.loc[matches["true"], "score"] > needed).mean()
    return figures


def mean_of(draws: list[dict[str, float]]) -> dict[str, float]:
    return pd.DataFrame(draws).mean().to_dict()


def measure(collection: Scored, client) -> None:
    # These two weights depend on the prior, which falls as a collection grows.
    without = ["compare.without=['scribe', 'partners']"]
    extrapolated = at_full_size(collection, collection.run(client, settings=without))
    whole = collection.run(client)
    columns = {"whole": measured(collection, whole)}

    before, after = [], []
    for joins, tested in collection.known_halves():
        before.append(measured(collection, whole, tested))
        after.append(measured(collection, collection.run(client, joins=joins), tested))
    columns |= {"half": mean_of(before), "half, trained": mean_of(after)}

    loners = pd.read_csv(collection.folder / "no-joins.csv")["shelfmark"].unique().tolist()
    columns["no joins"] = measured(collection, collection.run(client, loners), loners)
    largest = sorted(collection.shuffled_joins(0), key=len)[-SINGLE_DRAWS:]
    columns["one manuscript"] = mean_of(
        [measured(collection, collection.run(client, part), part) | {"leaves": len(part)} for part in largest]
    )
    for choose, draws in ((sparse, SPARSE_DRAWS), (twenty, SMALL_DRAWS)):
        parts = [choose(collection.shuffled_joins(seed)) for seed in range(draws)]
        columns[choose.__name__] = mean_of(
            [measured(collection, collection.run(client, part), part) for part in parts]
        )
        if choose is sparse:
            alone = [
                measured(
                    collection, collection.run(client, part, settings=["compare.neighbours=false"]), part
                )
                for part in parts
            ]
            columns["sparse, no neighbours"] = mean_of(alone)
    print(f"\n{collection.folder.name}\n{pd.DataFrame(columns).round(3).to_string(na_rep='')}")
    print(
        f"At {GENIZAH:,} leaves:",
        {name: round(float(value), 2) for name, value in extrapolated.items()},
        flush=True,
    )
    collection.run(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with Cluster(None, arguments.workers, print) as cluster:
        for name in TORN:
            measure(Scored(arguments.data / name, arguments.work / name), cluster.connect())


if __name__ == "__main__":
    main()
