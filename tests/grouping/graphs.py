"""Graphs to test with, and slow but plainly right answers for them."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy.optimize import linprog


def symmetric(matrix):
    upper = np.triu(matrix, 1)
    return upper + upper.T


def random_graph(n, seed, mean=0.0, spread=2.0):
    return symmetric(np.random.default_rng(seed).normal(mean, spread, (n, n)))


def planted_graph(labels, seed=0, within=3.0, between=-4.0, noise=2.0):
    signal = symmetric(np.where(together(labels), within, between))
    return signal + random_graph(len(labels), seed, spread=noise)


def graph_of(n, links, others=-5.0):
    weights = symmetric(np.full((n, n), others))
    for (i, j), weight in links.items():
        weights[i, j] = weights[j, i] = weight
    return weights


def together(labels):
    return np.equal.outer(labels, labels)


def value_of(weights, labels):
    return np.triu(weights, 1)[together(labels)].sum()


@cache
def all_partitions(n):
    if n == 0:
        return [()]
    return [
        (*labels, last) for labels in all_partitions(n - 1) for last in range(max(labels, default=-1) + 2)
    ]


def best_value(weights):
    labels = np.array(all_partitions(len(weights)))
    return ((labels[:, :, None] == labels[:, None, :]) * np.triu(weights, 1)).sum(axis=(1, 2)).max()


def lp_optimum(weights):
    """The relaxation with every triangle's three inequalities written out."""
    pairs = {pair: column for column, pair in enumerate(combinations(range(len(weights)), 2))}
    rows = []
    for triangle in combinations(range(len(weights)), 3):
        columns = [pairs[pair] for pair in combinations(triangle, 2)]
        for broken in columns:
            rows.append(np.zeros(len(pairs)))
            rows[-1][columns] = 1
            rows[-1][broken] = -1
    return -linprog([-weights[pair] for pair in pairs], rows, np.ones(len(rows)), bounds=(0, 1)).fun


def enumerate_maximal_cliques(linked):
    vertices = range(len(linked))
    cliques = [
        set(members)
        for size in vertices
        for members in combinations(vertices, size + 1)
        if all(linked[pair] for pair in combinations(members, 2))
    ]
    return sorted(tuple(sorted(clique)) for clique in cliques if not any(clique < other for other in cliques))
