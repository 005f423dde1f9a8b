"""The C library, as include/gcompact.h describes it."""

from typing import Any

HOST: int  # in place of a GPU's number
SPARE_WORKSPACE: int  # in bytes
version: str

class PredicateError(ValueError): ...

class Plan:
    def add_rows(self, row_size: int, /) -> None: ...
    def add_field(self, name: str, type: str | None, offset: int, /) -> None: ...
    def add_mask(self, type: str, /) -> None: ...
    def add_table(self, name: str, type: str, /) -> None: ...
    def add_scalar(self, name: str, type: str, /) -> None: ...
    def add_output(self, kind: int, detail: int, /) -> None: ...
    def set_integer(self, name: str, value: int, /) -> None: ...
    def set_unsigned(self, name: str, value: int, /) -> None: ...
    def set_float(self, name: str, value: float, /) -> None: ...
    def set_list(self, name: str, type: str, values: bytes, /) -> None: ...
    def set_precision(self, name: str, type: str, /) -> None: ...
    def compile(self, predicate: str | None, invert: bool, gpu: int, kernel: str | None, /) -> None: ...
    def kernel(self) -> str | None: ...
    def uses_position(self) -> bool: ...
    def workspace_size(self, count: int, /) -> int: ...
    def run(
        self,
        count: int,
        arrays: list[object],
        strides: list[int] | None,
        outputs: list[object],
        capacities: list[int],
        threads: int,
        extras: tuple[list[tuple[object, int, int]], tuple[int, ...], object, int, int] | None,
        stream: int = ...,
        workspace: object = ...,
        kept: object = ...,
        waits_only_for_count: bool = ...,
        pads_with_zeros: bool = ...,
        /,
    ) -> int:
        """Returns the number kept. Memory is given by its place: an address, or an object with a buffer.

        A place may be paired with an offset in bytes. Without strides, the arrays are dense.
        The extras are each table's place, length and stride; the shape; the boundaries' place or 0; boundary_step; and
        offsets_below.
        The last five are for a GPU. With an address for `kept`, the run is only enqueued, and the count goes there.
        With None for the workspace, a run that is waited for borrows a spare one.
        """

    def keep(
        self, count: int, arrays: list[object], room: int, recipe: tuple[Any, ...], /
    ) -> tuple[list[Any], int] | None:
        """Makes results of `room` rows by a recipe, runs on dense arrays, and trims the results if they were too long.

        Returns those and the number kept, or None if the spare workspace is too small.
        """

class Memory:
    def __new__(cls, size: int, gpu: int, /) -> Memory: ...
    def address(self) -> int: ...
    def hand_over(self, shape: tuple[int, ...], type_code: int, type_bits: int, /) -> object:
        """A DLPack capsule, which then owns the memory."""

def read_dlpack(capsule: object, /) -> tuple[int, bool]:
    """The first item's address, and whether the items are dense in C order."""
