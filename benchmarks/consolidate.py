"""Compare gdask.consolidate with HiGHS on the same linear programme, and time the rest of the grouping.

Usage: python benchmarks/consolidate.py DATA

DATA/graphs holds graphs.npz (matrices of log-odds) and reference.csv (graph, lp_optimum, greedy_value).
Exits with status 1 if a target is missed. Times are CPU time, after compilation.
"""

import argparse
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog

from gdask.grouping.consolidate import consolidate
from gdask.grouping.groups import query_groups
from gdask.grouping.joins import partition

MAX_BOUND_EXCESS, MAX_VALUE_SHORTFALL, MIN_SPEEDUP = 0.5, 0.1, 15  # per cent, per cent, times
VIOLATION = 1e-6
CUTS_A_VERTEX = (
    2000  # about the quickest of 500 to 16,000; taking every violated triangle is three times slower
)
REPEATS = 5
VERTICES = 401  # a query and its candidates
LEAVES, STRANGERS = 250_000, 5_000_000  # a collection, and the pairs listed between its joins


def highs_optimum(log_odds):
    """The relaxation's optimum by cutting planes.

    Only links in a violated triangle become variables; the others follow their sign.
    """
    weights = np.triu(log_odds.astype(float), 1).ravel()
    links = (weights > 0).astype(float)
    cuts = np.empty((0, 3), int)
    rng = np.random.default_rng(0)
    while len(found := violated(links.reshape(log_odds.shape), rng)):
        cuts = np.concatenate([cuts, found])
        variables, columns = np.unique(cuts.ravel(), return_inverse=True)
        rows = sparse.csr_array((np.tile([1, 1, -1], len(cuts)), columns, np.arange(0, cuts.size + 1, 3)))
        links[variables] = linprog(-weights[variables], rows, np.ones(len(cuts)), bounds=(0, 1)).x
    return weights @ links


def violated(upper, rng):
    """Rows (a, b, c) of links with a + b − c > 1: for each vertex where a and b meet, the worst ones."""
    links = upper + upper.T
    found = []
    for apex, row in enumerate(links):
        near = np.flatnonzero(row > VIOLATION)
        excess = np.triu(row[near, None] + row[near] - links[np.ix_(near, near)] - 1, 1)
        i, j = np.nonzero(excess > VIOLATION)
        worst = np.lexsort((rng.random(len(i)), -excess[i, j]))[:CUTS_A_VERTEX]
        i, j = near[i[worst]], near[j[worst]]
        ends = np.array([[np.full_like(i, apex), np.full_like(i, apex), i], [i, j, j]])
        found.append((ends.min(axis=0) * len(links) + ends.max(axis=0)).T)
    return np.concatenate(found)


def timed(function, graph, repeats=REPEATS):
    """The function's result, and its mean time in milliseconds."""
    start = time.process_time()
    for _ in range(repeats):
        result = function(graph)
    return result, 1000 * (time.process_time() - start) / repeats


def against_highs(graphs, greedy_values):
    rows = {}
    for name, graph in graphs.items():
        result, ours = timed(consolidate, graph)
        optimum, theirs = timed(highs_optimum, graph, repeats=1)
        rows[name] = {
            "LP optimum": optimum,
            "bound over LP %": 100 * (result.bound / optimum - 1),
            "value over greedy %": 100 * (result.value / greedy_values[name] - 1),
            "gdask ms": ours,
            "HiGHS ms": theirs,
        }
    return pd.DataFrame(rows).T


def planted(labels, within, between, noise):
    graph = np.where(labels[:, None] == labels, within, between)
    upper = np.triu(graph + np.random.default_rng(0).normal(0, noise, graph.shape), 1)
    return (upper + upper.T).astype(np.float32)


def simulated_queries():
    vertices = np.arange(VERTICES)
    graphs = {
        "no joins": planted(vertices, 0, -9, 1),
        "100 joins of 4": planted(vertices // 4, 5, -9, 2),
        "a join of 60, 12% of its links repulsive": planted(np.maximum(vertices, 59), 3, -9, 2.5),
        "a join of 401": planted(vertices * 0, 9, 0, 1),
        "a join of 401, 12% of its links repulsive": planted(vertices * 0, 3, 0, 2.5),
        "pure noise": planted(vertices, 0, 0, 1),
    }
    rows = {
        name: {
            "consolidate ms": timed(consolidate, graph)[1],
            "query_groups ms": timed(query_groups, graph)[1],
        }
        for name, graph in graphs.items()
    }
    return pd.DataFrame(rows).T


def simulated_collection():
    """Joins of 1 to 64, tied into one giant component by false attractive links."""
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(LEAVES), rng.zipf(2.5, LEAVES).clip(max=64))[:LEAVES]
    inside = [np.flatnonzero(truth[gap:] == truth[:-gap]) * (LEAVES + 1) + gap for gap in range(1, 64)]
    ends = np.sort(rng.integers(LEAVES, size=(2, STRANGERS)), axis=0)
    pairs = np.unique(np.concatenate([*inside, (ends[0] * LEAVES + ends[1])[ends[0] != ends[1]]]))
    first, second = (end.astype(np.int32) for end in np.divmod(rng.permutation(pairs), LEAVES))
    log_odds = rng.normal(np.where(truth[first] == truth[second], 4, -3), 2).astype(np.float32)

    def value(labels):
        together, sizes = labels[first] == labels[second], np.bincount(labels)
        return log_odds[together].sum(dtype=float) - 6 * ((sizes * (sizes - 1) // 2).sum() - together.sum())

    tracemalloc.start()
    labels, ms = timed(lambda weights: partition(LEAVES, first, second, weights, -6), log_odds, repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        f"partition of {LEAVES:,} leaves and {len(pairs):,} pairs: {ms / 1000:.1f} s, {peak / 1e6:.0f} MB, "
        f"value {value(labels):,.0f} against the planted joins' {value(truth):,.0f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "graphs"
    graphs = {name: graph.astype(np.float32) for name, graph in np.load(folder / "graphs.npz").items()}
    reference = pd.read_csv(folder / "reference.csv", index_col="graph")
    for graph in graphs.values():  # compiles the kernels and warms the allocator
        query_groups(graph)
    partition(2, [0], [1], [1], -1)

    table = against_highs(graphs, reference["greedy_value"])
    np.testing.assert_allclose(table["LP optimum"], reference["lp_optimum"][table.index], atol=0.02)
    speedup = table["HiGHS ms"].sum() / table["gdask ms"].sum()
    print(table.round(3).to_string(), f"\n\n{speedup:.0f} times faster than HiGHS in total\n")
    print(simulated_queries().round(2).to_string())
    print(f"\n{simulated_collection()}")
    met = (
        table["bound over LP %"].max() <= MAX_BOUND_EXCESS
        and table["value over greedy %"].min() >= -MAX_VALUE_SHORTFALL
        and speedup >= MIN_SPEEDUP
    )
    sys.exit(0 if met else "A target was missed.")


if __name__ == "__main__":
    main()
