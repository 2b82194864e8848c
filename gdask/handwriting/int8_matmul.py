"""Exact products of int8 vectors, by the processor's quickest way. All ways give the same numbers."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# AVX-512 VNNI multiplies four times as many bytes an instruction as floats. NumPy has no way to it.
HAS_VNNI = "+avx512vnni" in cpu_target.target_context.codegen().magic_tuple()[2]
# A tile of the result fills 24 of the 32 vector registers.
TILE_ROWS, TILE_VECTORS, LANES = 6, 4, 16
TILE_COLUMNS = TILE_VECTORS * LANES
# Bytes of each vector at a time, so that a tile's columns stay in the first cache.
DEPTH = 256
# With fewer rows, rearranging or widening the others would cost more than the product.
FEW_ROWS = 8
# Strips of columns for each reading of the rows, which do not fit in the second cache.
STRIPS = 4


def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Float32 `first @ second.T`. No vector may be longer than 4,096, so that every sum is exact."""
    if len(first) < FEW_ROWS:
        return _row_by_row(first, second)
    if HAS_VNNI and not first.shape[1] % DEPTH:
        return _by_tiles(
            np.ascontiguousarray(first).view(np.uint32), np.ascontiguousarray(second).view(np.uint32)
        )
    return first.astype(np.float32) @ second.astype(np.float32).T


@numba.njit(cache=True, nogil=True)
def _row_by_row(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    result = np.empty((len(first), len(second)), np.float32)
    for column in range(len(second)):
        for row in range(len(first)):
            total = np.int32(0)
            for index in range(first.shape[1]):
                total = np.int32(total + np.int32(first[row, index]) * np.int32(second[column, index]))
            result[row, column] = total
    return result


@numba.njit(cache=True, nogil=True)
def _by_tiles(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Four bytes to a word. The instruction wants one side unsigned, so `second` is raised by 128."""
    words, steps = DEPTH // 4, first.shape[1] * 4 // DEPTH
    height = -(-len(first) // TILE_ROWS) * TILE_ROWS
    rows = np.zeros((steps, height, words), np.uint32)
    excess = np.zeros(len(first), np.int32)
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
                    _add_tile(rows, columns, sums, tile[0], tile[1])  # type: ignore[call-arg]
        for strip, start in enumerate(range(group, stop, TILE_COLUMNS)):
            for row in range(len(first)):
                for column in range(min(TILE_COLUMNS, len(second) - start)):
                    result[row, start + column] = np.int32(np.int32(sums[strip, row, column]) - excess[row])
    return result


@numba.njit(cache=True, nogil=True)
def _aligned(size: int) -> np.ndarray:
    """A load across two cache lines would take twice as long."""
    room = np.zeros(size + LANES, np.uint32)
    start = (LANES - np.int64(room.ctypes.data) // 4 % LANES) % LANES
    return room[start : start + size]


def _tile_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
    word, words = ir.IntType(32), DEPTH // 4
    vector = ir.VectorType(word, LANES)
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(vector, [vector] * 3), "llvm.x86.avx512.vpdpbusd.512"
    )
    rows, columns, sums = (
        context.make_array(kind)(context, builder, value).data
        for kind, value in zip(signature.args, arguments[:3], strict=False)
    )
    rows, sums = builder.gep(rows, [arguments[3]]), builder.gep(sums, [arguments[4]])

    def vector_at(start: Any, number: int) -> Any:
        return builder.bitcast(builder.gep(start, [word(number * LANES)]), vector.as_pointer())

    places = [vector_at(sums, number) for number in range(TILE_ROWS * TILE_VECTORS)]
    registers = [cgutils.alloca_once_value(builder, builder.load(place, align=4)) for place in places]
    with cgutils.for_range(builder, word(words), intp=word) as loop:
        line = builder.gep(columns, [builder.mul(loop.index, word(TILE_COLUMNS))])
        theirs = [builder.load(vector_at(line, number), align=4) for number in range(TILE_VECTORS)]
        for row in range(TILE_ROWS):
            ours = builder.load(builder.gep(rows, [builder.add(loop.index, word(row * words))]))
            spread = builder.shuffle_vector(
                builder.insert_element(vector(None), ours, word(0)), vector(None), vector(None)
            )
            for other, register in zip(theirs, registers[row * TILE_VECTORS :], strict=False):
                builder.store(builder.call(multiply_add, [builder.load(register), other, spread]), register)
    for register, place in zip(registers, places, strict=True):
        builder.store(builder.load(register), place, align=4)
    return context.get_dummy_value()


@intrinsic
def _add_tile(typing: Any, rows: Any, columns: Any, sums: Any, in_rows: Any, in_sums: Any) -> Any:
    """sums[r, c] += the bytes of rows[r, w] times those of columns[w, c], over all w; from the offsets."""
    return numba.void(rows, columns, sums, in_rows, in_sums), _tile_code
