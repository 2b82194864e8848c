"""Figures on real photographs, crowds and pieces, and what each kind of evidence adds.

python -m benchmarks.evidence DATA WORK [COLLECTION ...]
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.scored import Scored
from gdask.pipeline.execution.cluster import Cluster

COLLECTIONS = ("real", "crowds", "pieces")
COMPARED = ["top1", "map", "tpr", "sure_precision", "sure_recall", "loners_grouped"]
COMPARED += ["group_precision", "group_f1", "pair_f1", "proposed", "false", "expected_false"]


def proposals(collection: Scored, matches: pd.DataFrame, shelfmarks: pd.Index) -> dict[str, float]:
    """Count the pairs of these shelfmarks that reach a probability of a half."""
    matches = matches[matches["query"].isin(shelfmarks) & matches["shelfmark"].isin(shelfmarks)]
    ends = matches[["query", "shelfmark"]]
    pairs = matches.groupby([ends.min(axis=1), ends.max(axis=1)])[["probability", "true"]].max()
    proposed, sizes = pairs[pairs["probability"] >= 0.5], collection.manuscripts[shelfmarks].value_counts()
    return {
        "proposed": len(proposed),
        "false": (~proposed["true"]).sum(),
        "expected_false": (1 - proposed["probability"]).sum(),
        "pair_f1": 2 * proposed["true"].sum() / max(len(proposed) + (sizes * (sizes - 1)).sum() / 2, 1),
    }


def measured(collection: Scored, results, shelfmarks=None) -> dict[str, float]:
    among = collection.manuscripts.index if shelfmarks is None else pd.Index(shelfmarks)
    return collection.scored(results, shelfmarks) | proposals(collection, collection.matches(results), among)


def by_library(collection: Scored, results, libraries: pd.Series) -> pd.DataFrame:
    """The precision and recall of proposed pairs, within one library and across two."""
    matches = collection.matches(results).query("probability >= 0.5").drop_duplicates(["query", "shelfmark"])
    across = matches["query"].map(libraries) != matches["shelfmark"].map(libraries)
    in_all, in_one = (
        (sizes * (sizes - 1)).sum()
        for sizes in (
            collection.manuscripts.value_counts(),
            libraries.groupby(collection.manuscripts).value_counts(),
        )
    )
    right = matches["true"].groupby(across.map({False: "one library", True: "two libraries"}))
    true = pd.Series({"one library": in_one, "two libraries": in_all - in_one})
    return pd.DataFrame({"precision": right.mean(), "recall": right.sum() / true})


def measure(collection: Scored, client) -> None:
    results = collection.run(client)
    rows = {"all": measured(collection, results)}
    print(f"\n{collection.folder.name}\n{rows['all']}", flush=True)
    catalogue = pd.read_csv(collection.folder / "catalogue.csv").groupby("shelfmark").first()
    if "library" in catalogue:
        print(by_library(collection, results, catalogue["library"]).round(3))
    shown = results.table("evidence")["kind"].unique()
    kinds = [kind for kind in shown if kind not in ("hand", "group", "edges")]
    changes = {f"without {kind}": [f"compare.without=['{kind}']"] for kind in kinds}
    changes |= {"without group": ["compare.neighbours=false"], "without edges": ["edges.fit=false"]}
    changes["hand and group"] = [f"compare.without={kinds}", "edges.fit=false"]
    for name, settings in changes.items():
        rows[name] = measured(collection, collection.run(client, settings=settings))
    results, halves = collection.run(client), []
    before = [measured(collection, results, tested) for _, tested in collection.known_halves()]
    for joins, tested in collection.known_halves():
        halves.append(measured(collection, collection.run(client, joins=joins), tested))
    rows |= {"half": pd.DataFrame(before).mean(), "half, the other known": pd.DataFrame(halves).mean()}
    print(pd.DataFrame(rows).T[COMPARED].round(3).to_string(), flush=True)
    collection.run(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("collections", nargs="*", default=COLLECTIONS)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with Cluster(None, arguments.workers, print) as cluster:
        for name in arguments.collections:
            measure(Scored(arguments.data / name, arguments.work / name), cluster.connect())


if __name__ == "__main__":
    main()
