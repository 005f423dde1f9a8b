"""NumPy's arrays, through the buffer protocol."""

from typing import Any

from .._native import HOST
from .base import Array, Buffer, Library, Shape


class NumPy(Library):
    def __init__(self, module: Any, array_class: type) -> None:
        if array_class not in (module.ndarray, module.memmap, module.recarray):
            raise TypeError(
                f"the class {array_class.__name__} may have a mask, unit or scale that its memory lacks; apply that, "
                "and pass np.asarray(a). A masked array's mask can go in mask=~np.ma.getmaskarray(a)"
            )
        super().__init__(module, array_class)
        self._has_attributes = array_class is module.recarray

    def home_of(self, array: Array) -> tuple[Library, int]:
        return self, HOST

    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        if array.flags.c_contiguous:
            return array, items * array.itemsize
        rows = self.module.asarray(array).reshape(count, items)
        if items > 1 and rows.strides[1] != rows.itemsize:
            rows = self.module.ascontiguousarray(rows)
        return rows, rows.strides[0]

    def place_of(self, buffer: Buffer) -> object:
        return buffer

    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer:
        return self.module.empty(shape, dtype)

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        # In a string, the default fill must give "" and not "0".
        if type(fill) is int and fill == 0:
            return self.module.zeros(shape, dtype)
        return self.module.full(shape, fill, dtype)

    def shorten(self, buffer: Buffer, length: int) -> Array:
        buffer.resize(length if buffer.ndim == 1 else (length, *buffer.shape[1:]), refcheck=False)
        return buffer

    def in_own_class(self, result: Array) -> Array:
        return result.view(self.module.recarray) if self._has_attributes else result
