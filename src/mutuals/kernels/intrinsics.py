"""Machine instructions that Numba does not expose. With the compiler off they are plain Python."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 64


def prefetch(array: NDArray[Any], index: Any) -> None:
    """Start loading `array[index]` into the cache. An index past the end is harmless."""


def popcount(bits: Any) -> int:
    return int(bits).bit_count()


def lowest_bit(bits: Any) -> int:
    """The position of the lowest set bit."""
    return (int(bits) & -int(bits)).bit_length() - 1


def lanes_above(array: NDArray[Any], start: Any, bar: int) -> Any:
    """Bit `b` says that `array[start + b]` is above `bar`, for `LANES` unsigned elements."""
    return numba.uint64(sum(1 << lane for lane in range(LANES) if array[start + lane] > bar))


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], index, types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, keep_close, data_cache = (cgutils.int32_t(setting) for setting in (0, 3, 1))
        builder.call(function, [address, for_reading, keep_close, data_cache])
        return context.get_dummy_value()

    return types.void(array, index), generate


def _popcount(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


def _lanes_above(typing_context: Any, array: Any, start: Any, bar: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_data_type(array.dtype), LANES)
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        lanes = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        limit = context.cast(builder, arguments[2], bar, array.dtype)
        in_first = builder.insert_element(vector(None), limit, cgutils.int32_t(0))
        in_all = builder.shuffle_vector(in_first, in_first, ir.VectorType(cgutils.int32_t, LANES)(None))
        return builder.bitcast(builder.icmp_unsigned(">", lanes, in_all), ir.IntType(LANES))

    return types.uint64(array, types.uint64, bar), generate


if not numba.config.DISABLE_JIT:
    globals().update(
        prefetch=intrinsic(_prefetch),
        popcount=intrinsic(_popcount),
        lowest_bit=intrinsic(_lowest_bit),
        lanes_above=intrinsic(_lanes_above),
    )
