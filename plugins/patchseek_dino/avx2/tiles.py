"""The innermost loop of a matrix product, in LLVM's vector instructions.

Both operands are arrays of 32-bit words, each holding four 8-bit or two 16-bit values.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE_ROWS = 6
TILE_COLUMNS = 16
BLOCK_WORDS = 32  # 8-bit words that share a scale and are summed in 16 bits

_INDEX, _WORD = ir.IntType(64), ir.IntType(32)
_BYTES = ir.VectorType(ir.IntType(8), 32)
_SHORTS = ir.VectorType(ir.IntType(16), 16)
_WORDS = ir.VectorType(_WORD, 8)
_FLOATS = ir.VectorType(ir.FloatType(), 8)
_FUSED = ("contract",)
# Twelve sums, two weight vectors, one input and one product fill the sixteen registers.
_HALVES = (0, 8)
_CELLS = [(row, half) for row in range(TILE_ROWS) for half in _HALVES]


class _Emitter:
    """Shorthand for emitting vector code over C-contiguous arrays. Nothing checks bounds."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def plus(self, index: Any, step: int) -> Any:
        return self.builder.add(index, _INDEX(step))

    def size(self, array: Any, axis: int) -> Any:
        return self.builder.extract_value(array.shape, axis)

    def pointer(self, array: Any, *indices: Any) -> Any:
        offset = _INDEX(0)
        for axis, index in enumerate(indices):
            offset = self.builder.add(self.builder.mul(offset, self.size(array, axis)), index)
        return self.builder.gep(array.data, [offset])

    def vector(self, kind: Any, array: Any, *indices: Any) -> Any:
        pointer = self.builder.bitcast(self.pointer(array, *indices), kind.as_pointer())
        return self.builder.load(pointer, align=1)

    def store(self, vector: Any, array: Any, *indices: Any) -> None:
        pointer = self.builder.bitcast(self.pointer(array, *indices), vector.type.as_pointer())
        self.builder.store(vector, pointer, align=1)

    def repeated(self, kind: Any, array: Any, *indices: Any) -> Any:
        """One 32-bit element in all eight places."""
        element = self.builder.load(self.pointer(array, *indices))
        zeros = ir.VectorType(element.type, 8)(None)
        first = self.builder.insert_element(zeros, element, _WORD(0))
        return self.builder.bitcast(self.builder.shuffle_vector(first, zeros, _WORDS(None)), kind)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def pair_products(self, left: Any, right: Any) -> Any:
        """Multiply, and add neighbours into elements of twice the width."""
        name, kind = ("ub.sw", _SHORTS) if left.type == _BYTES else ("wd", _WORDS)
        function = cgutils.get_or_insert_function(
            self.builder.module,
            ir.FunctionType(kind, [left.type, right.type]),
            f"llvm.x86.avx2.pmadd.{name}",
        )
        return self.builder.call(function, [left, right])

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(left, right, flags=_FUSED), addend, flags=_FUSED)


def _tile(eight_bit: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Emitter(context, builder, signature, arguments)
        words, row_scales, panels, starts, column_scales, bias, out, top, panel = code.arguments
        rows = [code.plus(top, row) for row in range(TILE_ROWS)]
        operand, partial = (_BYTES, _SHORTS) if eight_bit else (_SHORTS, _WORDS)
        block_words = _INDEX(BLOCK_WORDS) if eight_bit else code.size(words, 1)

        totals = {cell: code.variable(_FLOATS(None)) for cell in _CELLS}
        with cgutils.for_range(builder, code.size(row_scales, 1)) as block:
            sums = {
                (row, half): code.variable(
                    code.vector(partial, starts, panel, block.index, _INDEX(half))
                    if eight_bit
                    else partial(None)
                )
                for row, half in _CELLS
            }
            with cgutils.for_range(builder, block_words) as step:
                depth = builder.add(builder.mul(block.index, block_words), step.index)
                weights = {
                    h: code.vector(operand, panels, panel, depth, _INDEX(h)) for h in _HALVES
                }
                for (row, half), running in sums.items():
                    inputs = code.repeated(operand, words, rows[row], depth)
                    products = code.pair_products(inputs, weights[half])
                    builder.store(builder.add(builder.load(running), products), running)
            for (row, half), total in totals.items():
                exact = builder.load(sums[row, half])
                if eight_bit:
                    exact = code.pair_products(exact, _SHORTS([1] * 16))
                scale = code.repeated(_FLOATS, row_scales, rows[row], block.index)
                value = builder.sitofp(exact, _FLOATS)
                builder.store(code.multiply_add(value, scale, builder.load(total)), total)

        for (row, half), total in totals.items():
            column = code.plus(builder.mul(panel, _INDEX(TILE_COLUMNS)), half)
            scale, shift = (code.vector(_FLOATS, array, column) for array in (column_scales, bias))
            code.store(code.multiply_add(builder.load(total), scale, shift), out, rows[row], column)

    @intrinsic
    def tile(  # type: ignore[no-untyped-def]
        _, words, row_scales, panels, starts, column_scales, bias, out, top, panel
    ):
        arrays = words, row_scales, panels, starts, column_scales, bias, out
        if all(array.layout == "C" for array in arrays):
            return types.void(*arrays, types.int64, types.int64), emit
        return None

    return tile


tile_8_bit = _tile(eight_bit=True)
tile_16_bit = _tile(eight_bit=False)
