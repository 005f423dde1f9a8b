"""CuPy's arrays. It makes them on the current device, which need not be the data's."""

from typing import Any

from .base import Array, Buffer, Form, Library, Shape, is_worth_copying, take_or_fill


class CuPy(Library):
    def __init__(self, module: Any, array_class: type) -> None:
        if array_class is not module.ndarray:
            raise TypeError(
                f"the values of a {array_class.__name__} may not be those in its memory; if they are, pass "
                "a.view(type=cupy.ndarray)"
            )
        super().__init__(module, array_class)
        self.plain_class = module.ndarray

    def form_of(self, array: Array) -> Form:
        return self, array.device.id, array.dtype, array.shape

    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        if array.flags.c_contiguous:
            return array, items * array.itemsize
        with array.device:
            rows = array.reshape(count, items)
            if items > 1 and rows.strides[1] != rows.itemsize:
                rows = self.module.ascontiguousarray(rows)
        return rows, rows.strides[0]

    def place_of(self, buffer: Buffer) -> object:
        return buffer.data.ptr

    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer:
        with self.module.cuda.Device(gpu):
            return self.module.empty(shape, dtype)

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        with self.module.cuda.Device(gpu):
            return self.module.full(shape, fill, dtype)

    def shorten(self, buffer: Buffer, shape: Shape) -> Array:
        result = buffer[: shape[0]]
        if not is_worth_copying(result.nbytes, buffer.nbytes):
            return result
        with buffer.device:
            return result.copy()

    def gather(self, array: Array, axis: int, positions: Array, fill: Any) -> Array:
        with array.device:
            filling = None if fill is None else self.module.full((), fill, array.dtype)
            return take_or_fill(self.module, array, axis, positions, filling)

    def convert(self, array: Array, dtype: Any) -> Array:
        with array.device:
            return self.module.ascontiguousarray(array, dtype)

    def is_scalar_on(self, gpu: int, value: Any) -> bool:
        return (
            isinstance(value, self.module.ndarray)
            and value.ndim == 0
            and value.device.id == gpu
            and value.dtype != "uint64"
            and value.dtype.kind != "c"
        )

    def stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)
