"""PyTorch's tensors, on the CPU or a GPU."""

from functools import cache
from operator import attrgetter
from typing import Any

from .._native import HOST
from .base import Array, Buffer, Library, Shape, is_worth_copying

_requires_grad = attrgetter("requires_grad")


class Torch(Library):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self._device = cache(lambda gpu: module.device("cpu") if gpu == HOST else module.device("cuda", gpu))

    def type_named(self, name: str) -> Any:
        return getattr(self.module, name)

    def gpu_of(self, array: Array) -> int:
        if array.layout is not self.module.strided or array.is_quantized or array.is_nested:
            raise TypeError("a sparse, quantized or nested tensor can't be read; pass its values as a plain tensor")
        if array.is_cuda:
            return int(array.get_device())
        if not array.is_cpu:
            raise TypeError(f"a tensor on {array.device} can't be read; move it to the CPU or a CUDA device")
        return HOST

    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        # Memory holds other values than such a tensor has.
        if array.is_neg() or array.is_conj():
            array = array.resolve_neg().resolve_conj()
        if array.is_contiguous():
            return array, items * array.itemsize
        rows = array.reshape(count, items)
        if items > 1 and rows.stride(1) != 1:
            rows = rows.contiguous()
        return rows, rows.stride(0) * rows.itemsize

    def place_of(self, buffer: Buffer) -> object:
        return buffer.data_ptr()

    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer:
        sizes = shape or [shape]  # they are parsed faster one by one
        return self.module.empty(*sizes, dtype=dtype, device=self._device(gpu))

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        return self.module.full(shape, fill, dtype=dtype, device=self._device(gpu))

    def shorten(self, buffer: Buffer, length: int) -> Array:
        allocated, (_, *row_shape) = buffer.nbytes, buffer.shape
        buffer.resize_(length, *row_shape)
        return buffer.clone() if is_worth_copying(buffer.nbytes, allocated) else buffer

    def stream(self, gpu: int) -> int:
        # As Triton and torch.compile ask. The public way makes an object, and takes longer than a small run.
        return int(self.module._C._cuda_getCurrentRawStream(gpu))

    def needs_gradient(self, arrays: list[Array]) -> bool:
        return any(map(_requires_grad, arrays)) and self.module.is_grad_enabled()

    def gather(self, rows: Array, indices: Array, count: Array | None, fill: Any) -> Array:
        """Those rows, by operations that have gradients. With a count, rows from there on are `fill`."""
        if count is None:
            return rows.index_select(0, indices)
        if len(rows) == 0:
            return self.module.cat([rows, rows.new_full((len(indices), *rows.shape[1:]), fill)])
        is_padding = self.module.arange(len(indices), device=rows.device) >= count
        return rows.index_select(0, indices).masked_fill_(is_padding.view(-1, *[1] * (rows.ndim - 1)), fill)
