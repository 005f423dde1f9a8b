"""Keeps torch.compile out of our code, whose work on addresses it can't follow."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
# PyTorch 2.1 fails on a function that names sys.modules.
_imported = sys.modules.get


def outside_graphs(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """In a compiled function, a call ends one graph and runs as it is before the next."""

    @wraps(function)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        dynamo = _imported("torch._dynamo")
        untraced = dynamo.disable(function) if dynamo is not None and dynamo.is_compiling() else function
        return untraced(*arguments, **options)

    return call
