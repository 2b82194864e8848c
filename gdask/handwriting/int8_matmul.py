"""Exact matrix products of int8 vectors.

Three kernels suit different shapes and processors, and all give the same numbers.
"""

import numpy as np

from gdask.handwriting.vnni import DEPTH, HAS_VNNI, LANES, TILE_COLUMNS, TILE_ROWS, add_tile
from gdask.kernels import inner, kernel, zeros

# With fewer rows, rearranging or widening the others would cost more than the product.
FEW_ROWS = 8
# With fewer columns, floats take less time than compiling the tiles would.
FEW_COLUMNS = 128
# Strips of columns for each reading of the rows, which do not fit in the second cache.
STRIPS = 4


def matmul_int8(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return `first @ second.T` as float32.

    No vector's Euclidean length may exceed 4,096, so that every sum is exact.
    """
    if len(first) < FEW_ROWS:
        return _row_by_row(first, second)
    if HAS_VNNI and len(second) >= FEW_COLUMNS and not first.shape[1] % DEPTH:
        return _by_tiles(
            np.ascontiguousarray(first).view(np.uint32), np.ascontiguousarray(second).view(np.uint32)
        )
    return first.astype(np.float32) @ second.astype(np.float32).T


@kernel()
def _row_by_row(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    result = np.empty((len(first), len(second)), np.float32)
    for column in range(len(second)):
        for row in range(len(first)):
            result[row, column] = dot_int8(first[row], second[column])
    return result


@inner()
def dot_int8(first: np.ndarray, second: np.ndarray) -> np.int32:
    """The product of two vectors."""
    total = np.int32(0)
    for index in range(len(first)):
        total = np.int32(total + np.int32(first[index]) * np.int32(second[index]))
    return total


@kernel()
def _by_tiles(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Multiply with VNNI, four bytes to a word. It wants one side unsigned, so `second` is raised by 128."""
    words, steps = DEPTH // 4, first.shape[1] * 4 // DEPTH
    height = -(-len(first) // TILE_ROWS) * TILE_ROWS
    rows = zeros((steps, height, words), np.uint32)
    excess = zeros(len(first), np.int32)
    for row in range(len(first)):
        values, total = first[row].view(np.int8), np.int32(0)
        for index in range(len(values)):
            total = np.int32(total + values[index])
        excess[row] = 128 * total
        for step in range(steps):
            for word in range(words):
                rows[step, row, word] = first[row, step * words + word]

    result = np.empty((len(first), len(second)), np.float32)
    columns = _aligned(words * TILE_COLUMNS).reshape(words, TILE_COLUMNS)
    sums = _aligned(STRIPS * height * TILE_COLUMNS).reshape(STRIPS, -1, TILE_COLUMNS)
    for group in range(0, len(second), STRIPS * TILE_COLUMNS):
        stop = min(group + STRIPS * TILE_COLUMNS, len(second))
        sums[:] = 0
        for step in range(steps):
            for strip, start in enumerate(range(group, stop, TILE_COLUMNS)):
                for column in range(min(TILE_COLUMNS, len(second) - start)):
                    source = second[start + column, step * words :]
                    for word in range(words):
                        columns[word, column] = source[word] ^ np.uint32(0x80808080)
                for top in range(0, len(first), TILE_ROWS):
                    tile = (step * height + top) * words, (strip * height + top) * TILE_COLUMNS
                    add_tile(rows, columns, sums, tile[0], tile[1])  # type: ignore[call-arg]
        for strip, start in enumerate(range(group, stop, TILE_COLUMNS)):
            for row in range(len(first)):
                for column in range(min(TILE_COLUMNS, len(second) - start)):
                    result[row, start + column] = np.int32(np.int32(sums[strip, row, column]) - excess[row])
    return result


@inner()
def _aligned(size: int) -> np.ndarray:
    """Allocate zeros at the start of a cache line: a load across two lines takes twice as long."""
    room = zeros(size + LANES, np.uint32)
    start = (LANES - np.int64(room.ctypes.data) // 4 % LANES) % LANES
    return room[start : start + size]
