"""PyTorch's tensors, on the CPU or a GPU."""

from functools import cache
from operator import attrgetter
from typing import Any

from .._native import HOST
from .base import Array, Buffer, Form, Library, Shape, Steps, is_worth_copying

_requires_grad = attrgetter("requires_grad")
# Other modes, such as a counter of FLOPs, only watch.
_TRACING_MODES = {"ProxyTorchDispatchMode", "FakeTensorMode", "FunctionalTensorMode"}


def _has_its_memory(tensor: Array) -> bool:
    """A storage can be freed or shrunk under its views, as sharded training does. A sparse tensor has none."""
    try:
        storage, size = tensor.untyped_storage(), tensor.nbytes
        if size == 0 or tensor.is_nested:
            return not tensor.is_nested
        if not tensor.is_contiguous():
            last = sum([(length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride(), strict=True)])
            size = (last + 1) * tensor.itemsize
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
        self.plain_class = module.Tensor
        self._core, self._forward_ad = module._C, module.autograd.forward_ad
        self._pre_dispatch = module._C.DispatchKey.PreDispatch
        self._device = cache(lambda gpu: module.device("cpu") if gpu == HOST else module.device("cuda", gpu))
        # Making a tensor like another takes half the time of naming its type and device.
        self._model = cache(lambda dtype, gpu: module.empty(0, dtype=dtype, device=self._device(gpu)))

    def type_named(self, name: str) -> Any:
        return getattr(self.module, name)

    def _is_traced(self) -> bool:
        """A tracer would record the result's allocation, but not what we write there."""
        core = self._core
        if core._are_functorch_transforms_active() or core._is_tracing():
            return True
        level = core._len_torch_dispatch_stack()
        while level:
            level -= 1
            if any(base.__name__ in _TRACING_MODES for base in type(core._get_dispatch_stack_at(level)).__mro__):
                return True
        return bool(core._dispatch_tls_is_dispatch_key_included(self._pre_dispatch))

    def check_untraced(self) -> None:
        if self._is_traced():
            raise TypeError("a call can't be traced; make it outside make_fx, jit.trace, torch.func and fake mode")

    def form_of(self, array: Array) -> Form:
        if array.is_quantized or not _has_its_memory(array):
            if array.layout is not self.module.strided or array.is_quantized or array.is_nested:
                raise TypeError("a sparse, quantized or nested tensor can't be read; pass its values as a plain tensor")
            if array.is_cuda or array.is_cpu:
                raise TypeError(
                    "the tensor's memory has been freed, or was never allocated; pass one that has its values"
                )
        elif array.is_cuda:
            return self, array.get_device(), array.dtype, array.shape
        elif array.is_cpu:
            return self, HOST, array.dtype, array.shape
        raise TypeError(f"a tensor on {array.device} can't be read; move it to the CPU or a CUDA device")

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
        return self._model(dtype, gpu).new_empty(*shape or [shape])

    def steps(self, dtypes: list[Any], gpu: int) -> Steps:
        makers, tensor = tuple(self._model(dtype, gpu).new_empty for dtype in dtypes), self.module.Tensor
        return Steps(
            makers,
            tensor.data_ptr,
            tensor.resize_,
            self.stream if gpu == HOST else self._core._cuda_getCurrentRawStream,
        )

    def dense_places(self, arrays: list[Array], forms: list[Any]) -> list[object] | None:
        if self._forward_ad._current_level >= 0 or self._is_traced():
            return None
        places: list[object] = []
        length = None
        try:
            for array in arrays:
                if (
                    type(array) is not self.plain_class
                    or array.is_neg()
                    or array.is_conj()
                    or not array.is_contiguous()
                ):
                    return None
                first, *row_shape = array.shape
                place, storage = array.data_ptr(), array.untyped_storage()
                start = storage.data_ptr()
                if not start or place - start + array.nbytes > storage.nbytes() or (places and first != length):
                    return None
                if array.requires_grad and self.module.is_grad_enabled():
                    return None
                forms += array.device, array.dtype, *row_shape
                places.append(place)
                length = first
        except (RuntimeError, ValueError):  # it has no storage, or no axes
            return None
        return places

    def full(self, shape: Shape, dtype: Any, gpu: int, fill: Any) -> Buffer:
        model = self._model(dtype, gpu)
        return model.new_zeros(shape) if type(fill) is int and fill == 0 else model.new_full(shape, fill)

    def shorten(self, buffer: Buffer, shape: Shape) -> Array:
        allocated = buffer.nbytes
        buffer.resize_(*shape)
        return buffer.clone() if is_worth_copying(buffer.nbytes, allocated) else buffer

    def float_size_for(self, dtype: Any) -> int:
        return 0

    def stream(self, gpu: int) -> int:
        # As Triton and torch.compile ask. The public way makes an object, and takes longer than a small run.
        return int(self._core._cuda_getCurrentRawStream(gpu))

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
        taken = array.index_select(axis, positions.clamp(min=0))
        return self.module.where(self.is_padding(array, axis, positions), filling, taken)

    def is_padding(self, array: Array, axis: int, positions: Array) -> Array:
        """It broadcasts to the gathered slices."""
        return (positions < 0).view(positions.shape[0], *[1] * (array.ndim - axis - 1))
