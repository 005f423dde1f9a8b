"""What gcompact needs of an array library."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

Array: TypeAlias = Any
# Memory for a result or a workspace. In most libraries it is just an array.
Buffer: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
# The adapter that makes an array's results, and the array's GPU, type and shape.
Form: TypeAlias = tuple["Library", int, Any, Shape]


class Library(ABC):
    """`gpu` is always CUDA's number for a device, or HOST."""

    # Older ones lack something that the adapter needs.
    oldest_version = (0, 0)

    # Whether the library's allocator knows of the stream, so that a call may return before its work is done.
    orders_by_stream = True

    # Where results go, in a library that has several devices for one `gpu`.
    device: Any = None

    def __init__(self, module: Any, array_class: type) -> None:
        """Raises TypeError for a class whose values may not be those in its memory."""
        self.module = module
        # Positions and counts are written as `position`.
        self.bool, self.position, self.uint8 = map(self.type_named, ["bool", "int64", "uint8"])

    def type_named(self, name: str) -> Any:
        return self.module.dtype(name)

    @abstractmethod
    def form_of(self, array: Array) -> Form:
        """Raises TypeError if the array can't be read."""

    @abstractmethod
    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        """The array as `count` dense rows of `items`, and the bytes from each to the next. Copies only if it must."""

    @abstractmethod
    def place_of(self, buffer: Buffer) -> object:
        """An address, or an object with a buffer."""

    @abstractmethod
    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer: ...

    @abstractmethod
    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer: ...

    @abstractmethod
    def shorten(self, buffer: Buffer, length: int) -> Array:
        """The result, which is the first `length` rows of the buffer."""

    def finish(self, buffer: Buffer) -> Array:
        """The result, which is the whole buffer."""
        return buffer

    def in_class_of(self, array: Array, result: Array) -> Array:
        return result

    def move_to_front(self, array: Array, start: int, axes: int) -> Array:
        """A view with those axes first."""
        return array.transpose(*range(start, start + axes), *range(start), *range(start + axes, array.ndim))

    @abstractmethod
    def gather(self, array: Array, axis: int, positions: Array, fill: Any) -> Array:
        """The slices at those positions. Unless `fill` is None, it stands for the position -1."""

    @abstractmethod
    def convert(self, array: Array, dtype: Any) -> Array:
        """A dense array of that type: the same one, if it is already."""

    def is_scalar_on(self, gpu: int, value: Any) -> bool:
        """Whether a kernel can read it, as a parameter."""
        return False

    def final_type(self, dtype: Any) -> Any:
        """The type of the result that a buffer of `dtype` becomes."""
        return dtype

    def float_size_for(self, dtype: Any) -> int:
        """The bytes to which the library widens a float that meets a scalar of that NumPy type. NumPy 2's rule."""
        return int(dtype.itemsize if dtype.kind == "f" else min(2 * dtype.itemsize, 8))

    def stream(self, gpu: int) -> int:
        return 0

    def check_positions(self, count: int) -> None:  # noqa: B027
        """Raises OverflowError if the library's integers can't count that many elements."""

    def needs_gradient(self, arrays: list[Array], fill: Any = 0) -> bool:
        return False


def take_or_fill(module: Any, array: Array, axis: int, positions: Array, filling: Array | None) -> Array:
    """Library.gather, for a module with NumPy's functions. The filling is a 0-d array."""
    if filling is None:
        return module.take(array, positions, axis)
    if array.shape[axis] == 0:
        return module.tile(filling, (*array.shape[:axis], len(positions), *array.shape[axis + 1 :]))
    is_padding = (positions < 0).reshape(len(positions), *[1] * (array.ndim - axis - 1))
    return module.where(is_padding, filling, module.take(array, positions, axis))


def is_worth_copying(used: int, allocated: int) -> bool:
    """Whether a short result should leave its allocation, where that can't shrink.

    The copy must fit beside it within the 32 MiB that a call may hold beyond its result.
    """
    return allocated - used > max(used // 4, 16 << 10) and used <= 12 << 20
