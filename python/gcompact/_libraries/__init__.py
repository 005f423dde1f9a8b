"""The array libraries. None is imported here: whoever has one of its arrays has imported it."""

import sys
from collections.abc import Mapping
from functools import lru_cache

from .base import Array, Buffer, Form, Library, Shape
from .cupy import CuPy
from .jax import Jax
from .numpy import NumPy
from .torch import Torch

__all__ = ["Array", "Buffer", "Form", "Library", "Shape", "Torch", "library_of"]

# Each library's module, its class of arrays, and our adapter.
_KNOWN: list[tuple[str, str, type[Library]]] = [
    ("numpy", "ndarray", NumPy),
    ("torch", "Tensor", Torch),
    ("cupy", "ndarray", CuPy),
    ("jax", "Array", Jax),
]


@lru_cache(maxsize=64)
def library_of(array_class: type) -> Library:
    for name, base, adapter in _KNOWN:
        module = sys.modules.get(name)
        if module and issubclass(array_class, getattr(module, base)):
            if tuple(map(int, module.__version__.split(".")[:2])) < adapter.oldest_version:
                oldest = ".".join(map(str, adapter.oldest_version))
                raise RuntimeError(f"{name} {module.__version__} is too old for gcompact; install {oldest} or later")
            return adapter(module, array_class)
    if any(base.__name__ == "Tracer" for base in array_class.__mro__):
        raise TypeError("a traced JAX array has no values yet; call gcompact outside jit, grad and vmap")
    remedy = "give several arrays in one flat dict" if issubclass(array_class, Mapping) else "try numpy.asarray"
    raise TypeError(f"expected an array of NumPy, PyTorch, CuPy or JAX, not {array_class.__name__}; {remedy}")
