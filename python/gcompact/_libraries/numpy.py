"""NumPy's arrays, through the buffer protocol."""

from typing import Any

from .._native import HOST
from .base import Array, Buffer, Form, Library, Shape, Steps, take_or_fill

# From 32 MiB on, glibc always maps a block anew.
_MOST_REUSED = 31 << 20


def _is_one_of_a_kind(dtype: Any) -> bool:
    """An equal type won't do: it may have other metadata, or belong to an array whose fields are then renamed."""
    return bool(dtype.names or dtype.metadata)


class NumPy(Library):
    _most_given_back = 0

    def __init__(self, module: Any, array_class: type) -> None:
        if array_class not in (module.ndarray, module.memmap, module.recarray):
            raise TypeError(
                f"the class {array_class.__name__} may have a mask, unit or scale that its memory lacks; apply that, "
                "and pass np.asarray(a). A masked array's mask can go in mask=~np.ma.getmaskarray(a)"
            )
        super().__init__(module, array_class)
        self.plain_class = module.ndarray

    def form_of(self, array: Array) -> Form:
        return self, HOST, array.dtype, array.shape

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
        """glibc maps fresh pages for each block that is larger than any it has had back, and ours come back shortened.

        Clearing those takes longer than a run, so one block of each new size is given back whole.
        """
        buffer = self.module.empty(shape, dtype)
        if not self._most_given_back < buffer.nbytes <= _MOST_REUSED:
            return buffer
        self._most_given_back = buffer.nbytes
        del buffer
        return self.module.empty(shape, dtype)

    def steps(self, dtypes: list[Any], gpu: int) -> Steps:
        def trim(buffer: Buffer, *shape: int) -> Array:
            buffer.resize(shape, refcheck=False)
            return buffer

        return super().steps(dtypes, gpu)._replace(place_of=self.module.asanyarray, trim=trim)

    def dense_places(self, arrays: list[Array], forms: list[Any]) -> list[object] | None:
        for array in arrays:
            if type(array) is not self.plain_class or not array.flags.c_contiguous:
                return None
            if not (shape := array.shape) or shape[0] != len(arrays[0]) or _is_one_of_a_kind(array.dtype):
                return None
            forms += self, array.dtype, shape[1:]
        return arrays

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        # In a string, the default fill must give "" and not "0".
        if type(fill) is int and fill == 0:
            return self.module.zeros(shape, dtype)
        # np.full would spread a record's fields over the rows.
        buffer = self.module.empty(shape, dtype)
        buffer[...] = fill
        return buffer

    def shorten(self, buffer: Buffer, shape: Shape) -> Array:
        buffer.resize(shape, refcheck=False)
        return buffer

    def in_class_of(self, array: Array, result: Array) -> Array:
        if result.dtype is not array.dtype and _is_one_of_a_kind(array.dtype):
            result = result.view(array.dtype)
        return result.view(self.module.recarray) if type(array) is self.module.recarray else result

    def gather(self, array: Array, axis: int, positions: Array, fill: Any) -> Array:
        filling = None if fill is None else self.full((), array.dtype, HOST, fill)
        taken = take_or_fill(self.module, self.module.asarray(array), axis, positions, filling)
        return taken.astype(array.dtype, copy=False)

    def convert(self, array: Array, dtype: Any) -> Array:
        return self.module.require(array, dtype, ["C", "A"])
