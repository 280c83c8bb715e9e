"""A Numba type of 16 float32 SIMD lanes that stays in vector registers.

Numba vectorizes loops but keeps their accumulators in memory. With this type a Gaussian is evaluated on 16
frames at full multiply-add throughput. LLVM splits the vector on CPUs with narrower registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hondarki_asr.decoder.decodable import SCORE_WINDOW_FRAMES

SIMD_WIDTH = SCORE_WINDOW_FRAMES
_LLVM_VECTOR_TYPE = ir.VectorType(ir.FloatType(), SIMD_WIDTH)


class _SimdVectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_simd_vector_type = _SimdVectorType()
register_model(_SimdVectorType)(
    lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _LLVM_VECTOR_TYPE)
)


def _build_vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    indices = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, array_type, array, indices), _LLVM_VECTOR_TYPE.as_pointer()
    )


def _is_float_matrix(numba_type: Any) -> bool:
    return isinstance(numba_type, types.Array) and (numba_type.dtype, numba_type.ndim, numba_type.layout) == (
        types.float32,
        2,
        "C",
    )


@intrinsic
def load_vector(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Load matrix[row, column : column + SIMD_WIDTH], without bounds checking."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_build_vector_pointer(context, builder, signature, arguments), align=4)

    return (_simd_vector_type(matrix, row, column), generate_code) if _is_float_matrix(matrix) else None


@intrinsic
def store_vector(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _build_vector_pointer(context, builder, signature, arguments), align=4)

    return (
        (types.none(matrix, row, column, _simd_vector_type), generate_code)
        if _is_float_matrix(matrix)
        else None
    )


@intrinsic
def broadcast_scalar(_: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.insert_element(_LLVM_VECTOR_TYPE(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), SIMD_WIDTH)(None))

    return _simd_vector_type(types.float32), generate_code


def _register_binary_operator(
    function: Callable[..., Any], emit_instruction: Callable[[Any, Any, Any], Any]
) -> None:
    type_callable(function)(
        lambda _: lambda left, right: _simd_vector_type if left == right == _simd_vector_type else None
    )
    lower_builtin(function, _simd_vector_type, _simd_vector_type)(
        lambda context, builder, signature, operands: emit_instruction(builder, *operands)
    )


def compute_maximum(left: Any, right: Any) -> Any:
    raise NotImplementedError("compute_maximum can be called only from Numba-compiled code")


# "contract" allows fused multiply-add instructions.
_register_binary_operator(
    operator.add, lambda builder, left, right: builder.fadd(left, right, flags=["contract"])
)
_register_binary_operator(
    operator.sub, lambda builder, left, right: builder.fsub(left, right, flags=["contract"])
)
_register_binary_operator(
    operator.mul, lambda builder, left, right: builder.fmul(left, right, flags=["contract"])
)
_register_binary_operator(operator.truediv, lambda builder, left, right: builder.fdiv(left, right))
_register_binary_operator(
    compute_maximum,
    lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right),
)
