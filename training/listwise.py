"""Trains small networks to pick the right placement from a pair's list, or none. NumPy and Adam."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdask.evidence.edges.judge import TAUGHT_SHARE

WIDTHS, MEMBERS = (64, 32, 1), 4
EPOCHS, PAIRS_A_BATCH, RATE, DECAY, NOISE = 10, 64, 3e-3, 0.1, 0.1


class Example(NamedTuple):
    """A pair's placements."""

    measures: np.ndarray
    chances: np.ndarray
    is_right: np.ndarray
    touches: bool  # even if no placement is right


def train_network(examples: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The arrays of `judge.npz`: MEMBERS networks, whose answers are averaged."""
    some = np.concatenate([each.measures for each in examples[::7]])
    mean, spread = some.mean(axis=0), some.std(axis=0) + 1e-2
    standard = [
        each._replace(measures=((each.measures - mean) / spread).astype(np.float32)) for each in examples
    ]
    members = [_trained(standard, rng) for _ in range(MEMBERS)]
    layers = [np.stack(each) for each in zip(*members, strict=True)]
    share = np.mean([each.touches for each in examples])
    layers[-1] += np.log(TAUGHT_SHARE / (1 - TAUGHT_SHARE) * (1 - share) / share)
    names = [f"{kind}_{depth}" for depth in range(len(WIDTHS)) for kind in ("weights", "biases")]
    return {"mean": mean, "spread": spread, **dict(zip(names, layers, strict=True))}


def _trained(examples: Sequence[Example], rng: np.random.Generator) -> list[np.ndarray]:
    layers = []
    for inputs, outputs in pairwise((examples[0].measures.shape[1], *WIDTHS)):
        layers += [
            rng.standard_normal((inputs, outputs), np.float32) / inputs**0.5,
            np.zeros((1, outputs), np.float32),
        ]
    layers[-1] -= 5
    first, second = ([np.zeros_like(each) for each in layers] for _ in range(2))
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // PAIRS_A_BATCH)
    for step, batch in enumerate(batches, 1):
        rate = RATE * min(step / 100, 1 - step / len(batches))
        for k, gradient in enumerate(_gradients(layers, [examples[each] for each in batch], rng)):
            first[k] += 0.1 * (gradient - first[k])
            second[k] += max(0.005, 1 / step) * (gradient**2 - second[k])
            layers[k] -= rate * (first[k] / (np.sqrt(second[k]) + 1e-8) + DECAY * layers[k] * (k % 2 == 0))
    return layers


def _gradients(layers: list[np.ndarray], batch: list[Example], rng: np.random.Generator) -> list[np.ndarray]:
    """Those of −log P(a right placement), or of −log P(none) for a pair that has no right one."""
    measures, chances, is_right = (np.concatenate(each) for each in list(zip(*batch, strict=True))[:3])
    pair = np.repeat(np.arange(len(batch)), [len(each.chances) for each in batch])
    values = [measures + NOISE * rng.standard_normal((len(batch), measures.shape[1]), np.float32)[pair]]
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        values.append(np.maximum(values[-1] @ weights + biases, 0))
    odds = np.exp(np.clip((values[-1] @ layers[-2] + layers[-1])[:, 0] + chances, -60, 60))
    of_right = odds * is_right
    error = odds / (1 + np.bincount(pair, odds))[pair] - of_right / (
        np.bincount(pair, of_right)[pair] + 1e-300
    )
    error, gradients = (error[:, None] / len(batch)).astype(np.float32), []
    error[np.abs(error) < 1e-12] = 0  # Denormal numbers are slow.
    for weights, inputs in zip(layers[-2::-2], values[::-1], strict=True):
        gradients = [inputs.T @ error, error.sum(axis=0, keepdims=True), *gradients]
        error = (error @ weights.T) * (inputs > 0) if inputs is not values[0] else error
    return gradients
