"""The innermost loop of a matrix product, in LLVM's vector instructions.

Both operands are arrays of 32-bit words, each holding four 8-bit or two 16-bit values.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from patchseek_dino.engines import x86_engine

HAS_VNNI = x86_engine() == "avx512"
LANES = 16 if HAS_VNNI else 8
TILE_ROWS = 6
TILE_COLUMNS = 2 * LANES
BLOCK_WORDS = 32  # 8-bit words that share a scale

_INDEX, _WORD = ir.IntType(64), ir.IntType(32)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_WORDS = ir.VectorType(_WORD, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_FUSED = ("contract",)
# Twelve sums, two weight vectors, one input and one product fill AVX2's sixteen registers.
_HALVES = (0, LANES)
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
        """One 32-bit element in every lane."""
        element = self.builder.load(self.pointer(array, *indices))
        zeros = ir.VectorType(element.type, LANES)(None)
        first = self.builder.insert_element(zeros, element, _WORD(0))
        return self.builder.bitcast(self.builder.shuffle_vector(first, zeros, _WORDS(None)), kind)

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def pair_products(self, left: Any, right: Any) -> Any:
        """Multiply, and add neighbours into elements of twice the width."""
        name, kind = ("ub.sw", _SHORTS) if left.type == _BYTES else ("wd", _WORDS)
        return self.instruction(f"avx2.pmadd.{name}", kind, left, right)

    def add_products(self, sums: Any, left: Any, right: Any) -> Any:
        if not HAS_VNNI:
            return self.builder.add(sums, self.pair_products(left, right))
        name = "vpdpbusd" if left.type == _BYTES else "vpdpwssd"
        operands = (self.builder.bitcast(operand, _WORDS) for operand in (left, right))
        return self.instruction(f"avx512.{name}.512", _WORDS, sums, *operands)

    def instruction(self, name: str, kind: Any, *operands: Any) -> Any:
        signature = ir.FunctionType(kind, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(
            self.builder.module, signature, f"llvm.x86.{name}"
        )
        return self.builder.call(function, operands)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(left, right, flags=_FUSED), addend, flags=_FUSED)


def _tile(eight_bit: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Emitter(context, builder, signature, arguments)
        words, row_scales, panels, starts, column_scales, bias, out, top, panel = code.arguments
        rows = [code.plus(top, row) for row in range(TILE_ROWS)]
        operand = _BYTES if eight_bit else _SHORTS
        partial = _SHORTS if eight_bit and not HAS_VNNI else _WORDS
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
                    added = code.add_products(builder.load(running), inputs, weights[half])
                    builder.store(added, running)
            for (row, half), total in totals.items():
                exact = builder.load(sums[row, half])
                if partial == _SHORTS:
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
