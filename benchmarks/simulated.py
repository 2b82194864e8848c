"""Simulated rows of the default method, with planted joins and crowds of similar hands."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gdask.arrays import Arrays, stack
from gdask.handwriting.projection import SCRIPT_DIRECTIONS, Projected
from gdask.handwriting.score import summarise
from gdask.handwriting.settings import MethodSettings
from gdask.handwriting.thumbnails import SIDE, WRITINGS
from gdask.handwriting.vlad import DIMENSIONS
from gdask.pipeline.execution.tasks import Output
from gdask.store.leaves import THUMBNAILS

WIDTH = MethodSettings().words * DIMENSIONS
# Hands of one school lie along a few directions, so that their likeness takes every value up to a join's.
LEAVES_A_SCHOOL, SCHOOL_DIRECTIONS = 500, 6
# Shares of a leaf's variance, apart from the chance of its letters.
SCHOOL, STYLE, HAND, PAGE = 0.32, 0.35, 0.21, 0.12
TYPICALITY = 0.15
JOINED = 0.2  # the share of leaves that have a partner


@dataclass(frozen=True)
class Simulation:
    hands: np.ndarray  # of each leaf

    @classmethod
    def of(cls, leaves: int, joins: str | Path) -> "Simulation":
        """With joins of the sizes in that list of the Princeton Geniza Project."""
        rng, join_sizes = np.random.default_rng(0), pd.read_csv(joins)["shelfmark"].str.count(r"\+") + 1
        sizes = rng.choice(join_sizes, int(JOINED * leaves / np.mean(join_sizes)))
        sizes = np.concatenate([sizes, np.ones(leaves - sizes.sum(), int)])
        return cls(rng.permutation(np.repeat(np.arange(len(sizes)), sizes)))

    def segment(self, key: str, leaves: range) -> Output:
        return Output([key], stack([self._row(leaf) for leaf in leaves]), {"letters": [200] * len(leaves)})

    def _row(self, leaf: int) -> Arrays:
        hand = int(self.hands[leaf])
        school = hand % max(len(self.hands) // LEAVES_A_SCHOOL, 1)
        of_school, of_hand, of_leaf = (
            np.random.default_rng(each) for each in enumerate((school, hand, leaf))
        )
        style = of_hand.normal(size=SCHOOL_DIRECTIONS).astype(np.float32)
        centre, *directions = _directions(of_school, 1 + SCHOOL_DIRECTIONS)
        page, first, second = _directions(of_leaf, 3)
        signal = SCHOOL**0.5 * centre + STYLE**0.5 * (style / np.linalg.norm(style)) @ np.array(directions)
        signal += HAND**0.5 * _directions(of_hand, 1)[0] + PAGE**0.5 * page
        reliability = of_leaf.uniform(0.3, 0.85)
        halves = signal + (2 / reliability - 2) ** 0.5 * np.stack([first, second])
        script = np.tile(of_school.normal(0, 0.06, SCRIPT_DIRECTIONS), (3, 1))
        row = summarise(Projected(np.vstack([halves.mean(axis=0), halves]), script), MethodSettings().sample)
        thumbnails = of_leaf.integers(0, 8, (WRITINGS, SIDE, SIDE), np.uint8) * np.uint8(32)
        return row | {"typicality": np.array(TYPICALITY, np.float32), THUMBNAILS: thumbnails}


def _directions(rng: np.random.Generator, count: int) -> np.ndarray:
    """Of about unit length. Random bytes are several times quicker than normal numbers."""
    values = np.frombuffer(rng.bytes(count * WIDTH), np.int8).reshape(count, WIDTH)
    return (values + np.float32(0.5)) / np.float32(256 * (WIDTH / 12) ** 0.5)
