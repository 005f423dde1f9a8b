"""What gcompact needs of an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Array: TypeAlias = Any
# Memory for a result or a workspace. In most libraries it is just an array.
Buffer: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]
# The adapter that makes an array's results, and the array's GPU, type and shape.
Form: TypeAlias = tuple["Library", int, Any, Shape]

SLIGHT_WASTE = 16 << 10


class Steps(NamedTuple):
    """A library's `empty` for each of some types, `place_of`, `shorten` and `stream`, in their quickest form.

    A shape is given length by length.
    """

    makers: tuple[Callable[..., Buffer], ...]
    place_of: Callable[[Buffer], object]
    trim: Callable[..., Array]
    stream: Callable[[int], int]


class Library(ABC):
    """`gpu` is always CUDA's number for a device, or HOST."""

    # Older ones lack something that the adapter needs.
    oldest_version = (0, 0)

    # Whether the library's allocator knows of the stream, so that a call may return before its work is done.
    orders_by_stream = True

    # Where results go, in a library that has several devices for one `gpu`.
    device: Any = None

    # Arrays of just this class may have `dense_places`.
    plain_class: Any = None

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

    def steps(self, dtypes: list[Any], gpu: int) -> Steps:
        def maker(dtype: Any) -> Callable[..., Buffer]:
            return lambda *shape: self.empty(shape, dtype, gpu)

        return Steps(
            tuple(map(maker, dtypes)), self.place_of, lambda buffer, *shape: self.shorten(buffer, shape), self.stream
        )

    def dense_places(self, arrays: list[Array], forms: list[Any]) -> list[object] | None:
        """None unless the arrays are plain, dense, and of one length. Appends their forms but for that length."""
        places = []
        for array in arrays:
            if type(array) is not self.plain_class or not array.flags.c_contiguous:
                return None
            _, gpu, dtype, shape = self.form_of(array)
            if not shape or shape[0] != len(arrays[0]):
                return None
            forms += self, gpu, dtype, shape[1:]
            places.append(self.place_of(array))
        return places

    @abstractmethod
    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer: ...

    @abstractmethod
    def shorten(self, buffer: Buffer, shape: Shape) -> Array:
        """The result, which is the first rows of the buffer."""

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

    def check_untraced(self) -> None:  # noqa: B027
        """Raises TypeError if a tracer would miss what the call writes."""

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
    spare = allocated - used
    return spare > SLIGHT_WASTE and spare > used // 4 and used <= 12 << 20
