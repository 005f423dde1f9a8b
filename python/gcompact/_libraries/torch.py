"""PyTorch's tensors, on the CPU or a GPU."""

from functools import cache
from operator import attrgetter
from typing import Any

from .._native import HOST
from .base import Array, Buffer, Form, Library, Shape, is_worth_copying

_requires_grad = attrgetter("requires_grad")
# Other modes, such as a counter of FLOPs, only watch.
_TRACING_MODES = {"ProxyTorchDispatchMode", "FakeTensorMode", "FunctionalTensorMode"}


def _has_its_memory(tensor: Array) -> bool:
    """A storage can be freed or shrunk under its views, as sharded training does, and a lazy zero has none."""
    size = tensor.nbytes
    if size == 0:
        return True
    if not tensor.is_contiguous():
        last = sum([(length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride(), strict=True)])
        size = (last + 1) * tensor.itemsize
    try:
        storage = tensor.untyped_storage()
        return bool(tensor.storage_offset() * tensor.itemsize + size <= storage.nbytes() and storage.data_ptr())
    except RuntimeError:
        return False


class Torch(Library):
    oldest_version = (2, 1)

    def __init__(self, module: Any, array_class: Any) -> None:
        if array_class.__torch_dispatch__ is not module.Tensor.__torch_dispatch__:
            raise TypeError(
                f"the values of a {array_class.__name__} are not in its memory; pass a plain tensor, such as "
                "wait() or to_local() gives, and call gcompact outside any tracing"
            )
        super().__init__(module, array_class)
        self._core, self._forward_ad = module._C, module.autograd.forward_ad
        self._pre_dispatch = module._C.DispatchKey.PreDispatch
        self._device = cache(lambda gpu: module.device("cpu") if gpu == HOST else module.device("cuda", gpu))

    def type_named(self, name: str) -> Any:
        return getattr(self.module, name)

    def _is_traced(self) -> bool:
        """A tracer would record the result's allocation, but not what we write there."""
        core = self._core
        if core._are_functorch_transforms_active() or core._is_tracing():
            return True
        for level in range(core._len_torch_dispatch_stack()):
            if any(base.__name__ in _TRACING_MODES for base in type(core._get_dispatch_stack_at(level)).__mro__):
                return True
        return bool(core._dispatch_tls_is_dispatch_key_included(self._pre_dispatch))

    def form_of(self, array: Array) -> Form:
        if self._is_traced():
            raise TypeError("a call can't be traced; make it outside make_fx, jit.trace, torch.func and fake mode")
        if array.layout is not self.module.strided or array.is_quantized or array.is_nested:
            raise TypeError("a sparse, quantized or nested tensor can't be read; pass its values as a plain tensor")
        is_cuda = array.is_cuda
        if not is_cuda and not array.is_cpu:
            raise TypeError(f"a tensor on {array.device} can't be read; move it to the CPU or a CUDA device")
        if not _has_its_memory(array):
            raise TypeError("the tensor's memory has been freed, or was never allocated; pass one that has its values")
        return self, array.get_device() if is_cuda else HOST, array.dtype, array.shape

    def as_rows(self, array: Array, count: int, items: int) -> tuple[Buffer, int]:
        # Memory holds other values than such a tensor has.
        if array.is_neg() or array.is_conj():
            array = array.resolve_neg().resolve_conj()
        if array.is_contiguous():
            return array, items * array.itemsize
        rows = array.reshape(count, items)
        if items > 1 and rows.stride(1) != 1:
            rows = rows.contiguous()
        return rows, rows.stride(0) * rows.itemsize

    def place_of(self, buffer: Buffer) -> object:
        return buffer.data_ptr()

    def empty(self, shape: Shape, dtype: Any, gpu: int) -> Buffer:
        sizes = shape or [shape]  # they are parsed faster one by one
        return self.module.empty(*sizes, dtype=dtype, device=self._device(gpu))

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        return self.module.full(shape, fill, dtype=dtype, device=self._device(gpu))

    def shorten(self, buffer: Buffer, length: int) -> Array:
        allocated, (_, *row_shape) = buffer.nbytes, buffer.shape
        buffer.resize_(length, *row_shape)
        return buffer.clone() if is_worth_copying(buffer.nbytes, allocated) else buffer

    def float_size_for(self, dtype: Any) -> int:
        return 0

    def stream(self, gpu: int) -> int:
        # As Triton and torch.compile ask. The public way makes an object, and takes longer than a small run.
        return int(self.module._C._cuda_getCurrentRawStream(gpu))

    def move_to_front(self, array: Array, start: int, axes: int) -> Array:
        return array.movedim(tuple(range(start, start + axes)), tuple(range(axes)))

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype).contiguous()

    def is_scalar_on(self, gpu: int, value: Any) -> bool:
        if not isinstance(value, self.module.Tensor) or value.ndim or not value.is_cuda or value.get_device() != gpu:
            return False
        return not value.is_complex() and str(value.dtype) != "torch.uint64"

    def needs_gradient(self, arrays: list[Array], fill: Any = 0) -> bool:
        if type(fill) is not int and isinstance(fill, self.module.Tensor):
            arrays = [*arrays, fill]
        if any(map(_requires_grad, arrays)) and self.module.is_grad_enabled():
            return True
        forward = self._forward_ad
        return forward._current_level >= 0 and any(forward.unpack_dual(array).tangent is not None for array in arrays)

    def gather(self, array: Array, axis: int, positions: Array, fill: Any) -> Array:
        """By operations that have gradients."""
        if fill is None:
            return array.index_select(axis, positions)
        filling = (
            fill.to(array.device, array.dtype) if isinstance(fill, self.module.Tensor) else array.new_full((), fill)
        )
        if array.shape[axis] == 0:
            shape = *array.shape[:axis], positions.shape[0], *array.shape[axis + 1 :]
            return self.module.cat([array, filling.expand(shape)], axis)
        is_padding = (positions < 0).view(positions.shape[0], *[1] * (array.ndim - axis - 1))
        return self.module.where(is_padding, filling, array.index_select(axis, positions.clamp(min=0)))
