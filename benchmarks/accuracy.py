"""The default method on the torn collections, whole and in parts. The same command resumes.

python -m benchmarks.accuracy DATA WORK
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from benchmarks.torn import NAMES, Torn
from gdask.matching.calibration import MOST_PARTNERS
from gdask.pipeline.execution.cluster import Cluster

SPARSE_DRAWS, SMALL_DRAWS = 4, 6
GENIZAH = 250_000
TAIL = 0.002  # the share of strangers' scores that the extrapolation is fitted to
FLOOR = 1e-6  # the least probability that a table can show


def sparse(joins: list[list[str]]) -> list[str]:
    """A ninth of the manuscripts give two leaves and the rest one: a fifth of leaves have a partner."""
    return [mark for n, join in enumerate(joins) for mark in join[: 2 if n < round(len(joins) / 9) else 1]]


def twenty(joins: list[list[str]]) -> list[str]:
    """Two joins of three, two of two, and loners."""
    return [mark for n, join in enumerate(joins) for mark in join[: (3, 3, 2, 2, 1)[min(n, 4)]]][:20]


def measured(torn: Torn, results, shelfmarks=None) -> dict[str, float]:
    matches = torn.matches(results)
    manuscripts = torn.manuscripts if shelfmarks is None else torn.manuscripts[shelfmarks]
    matches = matches[matches["query"].isin(manuscripts.index) & matches["shelfmark"].isin(manuscripts.index)]
    sizes = manuscripts.value_counts()
    true, likely = (sizes * (sizes - 1)).sum(), matches[matches["probability"] > 0.5]
    given = matches["probability"].where(matches["true"], 1 - matches["probability"]).clip(FLOOR)
    unlisted = true - matches["true"].sum()
    figures = torn.scored(results, shelfmarks)
    if not (matches["probability"] >= 0.9).any():
        figures.pop("sure_precision", None)
    figures["log_loss_a_query"] = -(np.log(given).sum() + unlisted * np.log(FLOOR)) / len(manuscripts)
    return figures | ({"pair_f1": 2 * likely["true"].sum() / (len(likely) + true)} if true else {})


def at_full_size(torn: Torn, results) -> dict[str, float]:
    """Strangers' scores fall off exponentially; the prior is the most that gdask allows at that size."""
    matches, leaves = torn.matches(results), len(torn.manuscripts)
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


def measure(torn: Torn, client) -> None:
    whole = torn.run(client)
    columns, extrapolated = {"whole": measured(torn, whole)}, at_full_size(torn, whole)

    halves = [torn.shuffled_joins(0)[start::2] for start in (0, 1)]
    before, after = [], []
    for known, other in (halves, halves[::-1]):
        joins, tested = torn.work / "known.csv", [mark for join in other for mark in join]
        pd.DataFrame({"join": [" + ".join(join) for join in known if len(join) > 1]}).to_csv(
            joins, index=False
        )
        before.append(measured(torn, whole, tested))
        after.append(measured(torn, torn.run(client, joins=joins), tested))
    columns |= {"half": mean_of(before), "half, trained": mean_of(after)}

    loners = pd.read_csv(torn.folder / "no-joins.csv")["shelfmark"].unique().tolist()
    columns["no joins"] = measured(torn, torn.run(client, loners), loners)
    for choose, draws in ((sparse, SPARSE_DRAWS), (twenty, SMALL_DRAWS)):
        parts = [choose(torn.shuffled_joins(seed)) for seed in range(draws)]
        columns[choose.__name__] = mean_of([measured(torn, torn.run(client, part), part) for part in parts])
        if choose is sparse:
            alone = [
                measured(torn, torn.run(client, part, settings=["compare.neighbours=false"]), part)
                for part in parts
            ]
            columns["sparse, no neighbours"] = mean_of(alone)
    print(f"\n{torn.folder.name}\n{pd.DataFrame(columns).round(3).to_string(na_rep='')}")
    print(
        f"At {GENIZAH:,} leaves:",
        {name: round(float(value), 2) for name, value in extrapolated.items()},
        flush=True,
    )
    torn.run(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    with Cluster(None, None, print) as cluster:
        for name in NAMES:
            measure(Torn(arguments.data / name, arguments.work / name), cluster.connect())


if __name__ == "__main__":
    main()
