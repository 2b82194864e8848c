"""Stable sorts of millions of integers, several times quicker than NumPy's stable `argsort`."""

import numpy as np


def stable_order(keys: np.ndarray) -> np.ndarray:
    """The positions that sort these integers, none of them negative, keeping equal ones in order.

    NumPy sorts values with vector instructions, so each position rides in the low bits of its key. A key
    that leaves no room for it is sorted a digit at a time.
    """
    positions = np.arange(len(keys))
    position_bits = len(keys).bit_length()
    digit_bits, order = 63 - position_bits, positions
    for shift in range(0, int(keys.max(initial=0)).bit_length(), digit_bits):
        packed = (keys[order] if shift else keys).astype(np.int64)
        packed >>= shift
        packed &= (1 << digit_bits) - 1
        packed <<= position_bits
        packed |= positions
        packed.sort()
        packed &= (1 << position_bits) - 1
        order = order[packed] if shift else packed
    return order


def first_mentions(keys: np.ndarray) -> np.ndarray:
    """The rising positions at which each of these integers, none of them negative, first appears."""
    order, is_first = stable_order(keys), np.zeros(len(keys), bool)
    is_first[order[np.diff(keys[order], prepend=-1) != 0]] = True
    return np.flatnonzero(is_first)
