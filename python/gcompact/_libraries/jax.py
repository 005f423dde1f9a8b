"""JAX's arrays. They can't be written to, so results are made in memory of ours and handed over by DLPack."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any

from .._native import HOST, Memory, Plan, read_dlpack
from .base import Array, Buffer, Form, Library, Shape, is_worth_copying, take_or_fill

_DLPACK_CPU, _DLPACK_CUDA = 1, 2
# By a type's name without its width.
_DLPACK_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}


@dataclass
class _Result:
    memory: Memory
    shape: Shape
    dtype: Any
    gpu: int
    device: Any

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, self.device.local_hardware_id) if self.gpu == HOST else (_DLPACK_CUDA, self.gpu)

    def __dlpack__(self, **_: object) -> object:
        """The work is done by now, so there is no stream to order."""
        code = _DLPACK_CODES.get(self.dtype.name.rstrip("0123456789"), _DLPACK_CODES["uint"])
        return self.memory.hand_over(self.shape, code, 8 * self.dtype.itemsize)


def _has_whole_bytes(jnp: Any, dtype: Any) -> bool:
    if not isinstance(dtype, jnp.dtype):
        return False
    if jnp.issubdtype(dtype, jnp.integer):
        return bool(jnp.iinfo(dtype).bits % 8 == 0)
    return bool(jnp.finfo(dtype).bits % 8 == 0 if jnp.issubdtype(dtype, jnp.inexact) else dtype == jnp.bool)


class Jax(Library):
    oldest_version = (0, 8)
    orders_by_stream = False

    def __init__(self, module: Any, array_class: type, device: Any = None) -> None:
        super().__init__(module, array_class)
        # The mark tells it from the data's own int64, which must not be narrowed.
        self.position = module.numpy.dtype("int64", metadata={"is_position": True})
        self.device = device
        self._for_device = cache(lambda device: Jax(module, array_class, device))
        self._has_whole_bytes = cache(lambda dtype: _has_whole_bytes(module.numpy, dtype))

    def type_named(self, name: str) -> Any:
        return self.module.numpy.dtype(name)

    @contextmanager
    def _at_once(self, x64: bool = True) -> Iterator[None]:
        """A jitted function may call us on an array that it closes over. JAX narrows 64 bits unless they are on."""
        with self.module.ensure_compile_time_eval(), self.module.enable_x64(x64):
            yield

    def form_of(self, array: Array) -> Form:
        if isinstance(array, self.module.core.Tracer):
            raise TypeError("a traced JAX array has no values yet; call gcompact outside jit, grad and vmap")
        if not self._has_whole_bytes(array.dtype):
            raise TypeError(f"an array of {array.dtype} can't be read; convert it to a type of whole bytes")
        device, *others = array.devices()
        if others:
            raise ValueError("the array is spread over several devices; pass one shard at a time")
        kind, number = array.__dlpack_device__()
        if kind not in (_DLPACK_CPU, _DLPACK_CUDA):
            raise TypeError(f"an array on {device} can't be read; move it to the CPU or a CUDA device")
        return self._for_device(device), HOST if kind == _DLPACK_CPU else int(number), array.dtype, array.shape

    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        _, is_in_c_order = read_dlpack(array.block_until_ready().__dlpack__())
        if not is_in_c_order:
            with self._at_once():
                array = array.reshape(-1).block_until_ready()
        return array, items * array.itemsize

    def place_of(self, buffer: Buffer) -> object:
        return buffer.memory.address() if isinstance(buffer, _Result) else read_dlpack(buffer.__dlpack__())[0]

    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer:
        return _Result(Memory(prod(shape) * dtype.itemsize, gpu), shape, dtype, gpu, self.device)

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        """Keeps every element of an array whose stride is 0, which needs no second copy of the result."""
        result, count = self.empty(shape, dtype, gpu), prod(shape)
        item_bytes = bytearray(sys.modules["numpy"].full((), fill, dtype).tobytes())
        with self._at_once():
            item = self.module.numpy.asarray(item_bytes, self.uint8, device=self.device)
        plan = Plan()
        plan.add_rows(dtype.itemsize)
        plan.add_output(0, 0)
        plan.compile("true", False, gpu, None)
        workspace = Memory(plan.workspace_size(count), gpu)
        on_gpu = () if gpu == HOST else (0, workspace.address(), None, False, False)
        plan.run(
            count, [self.place_of(item.block_until_ready())], [0], [self.place_of(result)], [count], 0, None, *on_gpu
        )
        return result

    def shorten(self, buffer: Buffer, shape: Shape) -> Array:
        allocated = prod(buffer.shape) * buffer.dtype.itemsize
        buffer.shape = shape
        result = self.finish(buffer)
        if not is_worth_copying(result.nbytes, allocated):
            return result
        with self._at_once():
            return result.copy().block_until_ready()

    def finish(self, buffer: Buffer) -> Array:
        dtype = self.final_type(buffer.dtype)
        with self._at_once(x64=dtype == buffer.dtype):
            if prod(buffer.shape) == 0:
                return self.module.numpy.empty(buffer.shape, dtype, device=self.device)
            result = self.module.dlpack.from_dlpack(buffer)
            return result if result.dtype == dtype else result.view(dtype)

    def move_to_front(self, array: Array, start: int, axes: int) -> Array:
        with self._at_once():
            return super().move_to_front(array, start, axes)

    def gather(self, array: Array, axis: int, positions: Array, fill: Any) -> Array:
        with self._at_once():
            filling = None if fill is None else self.module.numpy.full((), fill, array.dtype, device=array.device)
            # JAX puts an empty result on its default device.
            return self.module.device_put(
                take_or_fill(self.module.numpy, array, axis, positions, filling), positions.device
            )

    def convert(self, array: Array, dtype: Any) -> Array:
        with self._at_once():
            return array.astype(dtype)

    def final_type(self, dtype: Any) -> Any:
        return self.module.dtypes.canonicalize_dtype(int) if dtype is self.position else dtype

    def float_size_for(self, dtype: Any) -> int:
        return int(self.module.dtypes.canonicalize_dtype(dtype).itemsize) if dtype.kind == "f" else 0

    def check_positions(self, count: int) -> None:
        if count >= 2**31 and self.final_type(self.position) != self.position:
            raise OverflowError(f"positions among {count} elements don't fit JAX's int32; turn on jax_enable_x64")
