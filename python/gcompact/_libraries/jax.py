"""JAX's arrays. They can't be written to, so results are made in memory of ours and handed over by DLPack."""

import sys
from dataclasses import dataclass
from math import prod
from typing import Any

from .._native import HOST, Memory, Plan, read_dlpack
from .base import Array, Buffer, Library, Shape, is_worth_copying

_DLPACK_CPU, _DLPACK_CUDA = 1, 2
# By a type's name without its width.
_DLPACK_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}


@dataclass
class _Result:
    memory: Memory
    shape: Shape
    dtype: Any
    gpu: int

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, 0) if self.gpu == HOST else (_DLPACK_CUDA, self.gpu)

    def __dlpack__(self, **_: object) -> object:
        """The work is done by now, so there is no stream to order."""
        code = _DLPACK_CODES.get(self.dtype.name.rstrip("0123456789"), _DLPACK_CODES["uint"])
        return self.memory.hand_over(self.shape, code, 8 * self.dtype.itemsize)


class Jax(Library):
    orders_by_stream = False

    def type_named(self, name: str) -> Any:
        return self.module.numpy.dtype(name)

    def gpu_of(self, array: Array) -> int:
        if isinstance(array, self.module.core.Tracer):
            raise TypeError("a traced JAX array has no values yet; call gcompact outside jit, grad and vmap")
        if not isinstance(array.dtype, self.module.numpy.dtype) or self.module.dtypes.itemsize_bits(array.dtype) % 8:
            raise TypeError(f"an array of {array.dtype} can't be read; convert it to a type of whole bytes")
        if len(array.devices()) != 1:
            raise ValueError("the array is spread over several devices; pass one shard at a time")
        kind, number = array.__dlpack_device__()
        if kind not in (_DLPACK_CPU, _DLPACK_CUDA):
            raise TypeError(f"an array on {array.device} can't be read; move it to the CPU or a CUDA device")
        return HOST if kind == _DLPACK_CPU else int(number)

    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        _, is_in_c_order = read_dlpack(array.block_until_ready().__dlpack__())
        return array if is_in_c_order else array.reshape(-1).block_until_ready(), items * array.itemsize

    def place_of(self, buffer: Buffer) -> object:
        return buffer.memory.address() if isinstance(buffer, _Result) else read_dlpack(buffer.__dlpack__())[0]

    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer:
        return _Result(Memory(prod(shape) * dtype.itemsize, gpu), shape, dtype, gpu)

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        """Keeps every element of an array whose stride is 0, which needs no second copy of the result."""
        result, count = self.empty(shape, dtype, gpu), prod(shape)
        item = self.module.numpy.asarray(
            bytearray(sys.modules["numpy"].full((), fill, dtype).tobytes()), self.uint8, device=self._device(gpu)
        )
        plan = Plan()
        plan.add_rows(dtype.itemsize)
        plan.add_output(0, 0)
        plan.compile("true", False, gpu, None)
        workspace = Memory(plan.workspace_size(count), gpu)
        on_gpu = () if gpu == HOST else (0, workspace.address(), 0)
        plan.run(count, [self.place_of(item.block_until_ready())], [0], [self.place_of(result)], [count], 0, *on_gpu)
        return result

    def shorten(self, buffer: Buffer, length: int) -> Array:
        allocated = prod(buffer.shape) * buffer.dtype.itemsize
        buffer.shape = (length, *buffer.shape[1:])
        result = self.finish(buffer)
        return result.copy() if is_worth_copying(result.nbytes, allocated) else result

    def finish(self, buffer: Buffer) -> Array:
        """JAX narrows int64 here, unless 64-bit types are on."""
        dtype = self.module.dtypes.canonicalize_dtype(buffer.dtype)
        if prod(buffer.shape) == 0:
            return self.module.numpy.empty(buffer.shape, dtype, device=self._device(buffer.gpu))
        result = self.module.dlpack.from_dlpack(buffer)
        return result if result.dtype == dtype else result.view(dtype)

    def check_positions(self, count: int) -> None:
        if count >= 2**31 and self.module.dtypes.canonicalize_dtype(self.int64) != self.int64:
            raise OverflowError(f"positions among {count} elements don't fit JAX's int32; turn on jax_enable_x64")

    def _device(self, gpu: int) -> Any:
        devices = self.module.local_devices(backend="cpu" if gpu == HOST else "cuda")
        return next(device for device in devices if gpu in (HOST, device.local_hardware_id))
