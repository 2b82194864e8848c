"""Hashes of inputs and settings: the cache keys by which a store knows what it has computed."""

from __future__ import annotations

import hashlib
import json

import numpy as np

from gdask.deferred import pd

DIGITS = 24  # 96 bits: no two of a billion items will collide


def fingerprint(*parts: object) -> str:
    """A digest of anything that JSON can spell."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:DIGITS]


def table_digest(table: pd.DataFrame) -> str:
    """A digest of a table's names and values, a column at a time."""
    return fingerprint([(name, fingerprint(table[name].tolist())) for name in table])


def array_digests(arrays: dict[str, np.ndarray]) -> dict[str, str]:
    """A digest of each array's bytes."""
    return {name: hashlib.sha256(values.tobytes()).hexdigest() for name, values in arrays.items()}
