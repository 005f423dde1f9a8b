"""A call's arrays and arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _parameters
from ._jobs import Form, Job, cached_job
from ._libraries import Array, library_of


def _form_of(array: Array) -> Form:
    library, gpu = library_of(array.__class__).home_of(array)
    return library, gpu, array.dtype, array.shape


def _in_order(names: Sequence[str]) -> tuple[str, ...]:
    if isinstance(names, set | frozenset):
        raise TypeError("a set has no order; give `names` as a list, or as 'x,y,z'")
    return tuple(names)


class Selection:
    """Which elements of some arrays are kept."""

    def __init__(
        self,
        data: Any,
        predicate: str | None,
        mask: Array | None,
        invert: bool,
        rows: bool,
        names: str | Sequence[str] | None,
        params: Mapping[str, Any] | None,
        threads: int | None,
        kernel: str | None,
    ) -> None:
        if predicate is not None and not isinstance(predicate, str):
            given = type(predicate).__name__
            raise TypeError(f"the predicate must be a string such as 'x > 0', not {given}; give an array as mask=")
        if threads is not None and threads < 1:
            raise ValueError(f"`threads` is {threads}; give 1 or more, or None for one for each CPU")
        is_dict = isinstance(data, dict)
        self.is_several = is_dict or isinstance(data, (tuple, list))
        self.arrays: list[Array] = list(data.values() if is_dict else data) if self.is_several else [data]
        if not self.arrays:
            raise ValueError(f"the {type(data).__name__} holds no arrays")
        self.data, self.invert, self.threads = data, bool(invert), threads or 0
        self.inputs = self.arrays if mask is None else [*self.arrays, mask]

        forms = self._forms = tuple(map(_form_of, self.arrays))
        self.library = forms[0][0]
        parameters = () if params is None else _parameters.freeze(params, self.library)
        self._find_job = Job if parameters and _parameters.has_long_lists(parameters) else cached_job
        self._arguments = (
            forms,
            None if mask is None else _form_of(mask),
            tuple(data) if is_dict else None,
            predicate,
            self.is_several or bool(rows),
            names if names is None or isinstance(names, str) else _in_order(names),
            parameters,
            kernel,
        )

    def job(self, *outputs: int) -> Job:
        return self._find_job(outputs, self.invert, *self._arguments)

    def in_container(self, results: list[Array]) -> Any:
        """A result for each array, held as the arrays were."""
        if not self.is_several:
            return self.library.in_own_class(results[0])
        results = [form[0].in_own_class(result) for form, result in zip(self._forms, results, strict=True)]
        if isinstance(self.data, dict):
            container = self.data.copy()
            container.update(zip(self.data, results, strict=True))
            return container
        return self.data._make(results) if hasattr(self.data, "_make") else type(self.data)(results)
