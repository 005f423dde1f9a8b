"""Notices torch.compile and torch.export, which can't follow our work on addresses."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def constant(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """As torch.compiler.assume_constant_result: the compiler calls the function, and doesn't trace it.

    It stores the result among the compiled function's globals, under the function's name, which so must be no one's.
    """
    function.__code__ = function.__code__.replace(co_name=f"gcompact_constant_{function.__name__}")
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


@constant
def _is_imported(name: str) -> bool:
    return name in sys.modules


class Traced:
    """Stands for a call's data while it is traced."""

    def __init__(self, data: Any, runs: Any) -> None:
        self.data, self.runs = data, runs


@constant
def can_have_operators() -> bool:
    # This is compared as a version, not as a string.
    return _is_imported("torch") and bool(sys.modules["torch"].__version__ >= "2.8")


def _trace(function: Callable[..., Any], data: Any, *arguments: Any, **options: Any) -> Any:
    """Where no operator can stand for it, a call ends one graph and runs as it is before the next."""
    import torch  # noqa: PLC0415

    arrays = list(data.values()) if isinstance(data, dict) else data if isinstance(data, (tuple, list)) else [data]
    if can_have_operators() and len(arrays) > 0 and isinstance(arrays[0], torch.Tensor):
        # The compiler runs an import, and doesn't trace it.
        from gcompact import _tracing  # noqa: PLC0415

        if options.get("size") is not None or _tracing.allows_unknown_lengths():
            return function(Traced(data, _tracing), *arguments, **options)
        _tracing.run_calls_untraced()
    return torch._dynamo.disable(function)(data, *arguments, **options)


def traceable(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @wraps(function)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        if _is_imported("torch._dynamo"):
            import torch  # noqa: PLC0415

            if torch._dynamo.is_compiling():
                result: _Result = _trace(function, *arguments, **options)
                return result
        return function(*arguments, **options)

    return call
