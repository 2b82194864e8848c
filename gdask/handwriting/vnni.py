"""A numba intrinsic that multiplies one tile of int8 matrices with the AVX-512 VNNI instruction."""

from typing import Any

import numba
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


def _tile_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
    """Emit the LLVM IR of `add_tile`, which keeps the whole tile of sums in registers."""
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
def add_tile(typing: Any, rows: Any, columns: Any, sums: Any, in_rows: Any, in_sums: Any) -> Any:
    """Add to sums[r, c] the bytes of rows[r, w] times those of columns[w, c], over all words w.

    The tile starts at the flat offsets `in_rows` and `in_sums`. Call it only if HAS_VNNI.
    """
    return numba.void(rows, columns, sums, in_rows, in_sums), _tile_code
