"""An accelerator for a machine that has none.

After `install()`, torch reports a device `simulated:0`, which the product picks as it would a GPU.
Its tensors keep their numbers on the CPU, and refuse to meet the CPU's tensors as CUDA's do. It
can't show anything of CUDA's own kernels, graphs, memory or speed.

Torch allows one such device a process, for good, so only a child process may install it.
"""

import functools
from contextlib import nullcontext

import torch
from torch.utils import _pytree as pytree
from torch.utils import backend_registration

NAME = "simulated"
aten = torch.ops.aten

# CUDA takes the CPU's tensors in these too: as the source of a copy, and as indices.
_FROM_ANY_DEVICE = {
    aten.copy_: slice(0, 2),
    **dict.fromkeys((aten.index, aten.index_put, aten.index_put_), slice(1, 2)),
    aten._index_put_impl_: slice(1, 2),
}
_MAKE_TENSORS = (aten.empty.memory_format, aten.empty_strided.default, aten.eye.default)
_MAKE_TENSORS += (aten.arange.default, aten.arange.start, aten.arange.start_step)
# The part of CUDA's autocast lists that an encoder meets.
_IN_HALF = (aten.linear, aten.matmul, aten.scaled_dot_product_attention)
_IN_FP32 = (aten.layer_norm, aten.cross_entropy_loss)

# Registrations last only as long as these objects do.
_libraries = []


class DeviceTensor(torch.Tensor):
    """Has the device's name, and a CPU tensor for its numbers."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, numbers):
        layout = {"strides": numbers.stride(), "storage_offset": numbers.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, numbers.shape, dtype=numbers.dtype, device=f"{NAME}:0", **layout
        )
        tensor.numbers = numbers
        return tensor

    def __repr__(self):
        return f"{self.numbers} on {self.device}"

    def tolist(self):
        return self.numbers.tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if operation.overloadpacket is aten.to:
            # Under inference mode it arrives before it has been broken down into a copy.
            return operation.decompose(*args, **kwargs)
        _require_one_device(operation, args, kwargs)
        result = _compute(operation, args, kwargs)
        if operation._schema.is_mutable and result is not None:
            return kwargs.get("out", args[0])
        if torch.device(kwargs.get("device") or NAME).type != NAME:
            return result
        # Autograd wants a view to be of the same kind as its base.
        is_inference = args[0].is_inference() if operation.is_view else None
        with torch.inference_mode(is_inference) if operation.is_view else nullcontext():
            return pytree.tree_map_only(torch.Tensor, cls, result)


def _require_one_device(operation, args, kwargs):
    checked = list(args)
    del checked[_FROM_ANY_DEVICE.get(operation.overloadpacket, slice(0))]
    for value in pytree.arg_tree_leaves(*checked, **kwargs):
        # A tensor of no dimensions passes for a number.
        if isinstance(value, torch.Tensor) and value.is_cpu and value.ndim:
            raise RuntimeError(f"{operation} got tensors on two devices, {NAME}:0 and cpu")


def _compute(operation, args, kwargs):
    args, kwargs = pytree.tree_map_only(DeviceTensor, lambda t: t.numbers, (args, kwargs))
    if "device" in kwargs:
        kwargs["device"] = "cpu"
    return operation(*args, **kwargs)


def _make_tensor(operation, *args, **kwargs):
    return DeviceTensor(_compute(operation, args, kwargs))


def _copy(source, target, non_blocking=False):
    _compute(aten.copy_.default, (target, source), {})
    return target


def _autocast(operation, *args, **kwargs):
    dtype = torch.get_autocast_dtype(NAME) if operation in _IN_HALF else torch.float32
    with torch.autocast(NAME, enabled=False):
        args, kwargs = pytree.tree_map_only(
            DeviceTensor, lambda t: t.to(dtype) if t.is_floating_point() else t, (args, kwargs)
        )
        return operation(*args, **kwargs)


class _Backend(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]

    def is_bf16_supported(self, *_, **__):
        return True


def install():
    backend_registration._setup_privateuseone_for_python_backend(NAME, _Backend())
    # Autograd's thread for the device would need a real stream.
    torch.autograd.set_multithreading_enabled(False)
    kernels, others = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
    _libraries.extend([kernels, others])
    kernels.impl("_copy_from", _copy, "PrivateUse1")
    for operation in _MAKE_TENSORS:
        kernels.impl(operation, functools.partial(_make_tensor, operation), "PrivateUse1")
    others.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    for operation in (*_IN_HALF, *_IN_FP32):
        kernels.impl(
            operation.default, functools.partial(_autocast, operation), "AutocastPrivateUse1"
        )
    _pass_for_cuda()


def _pass_for_cuda():
    """Transformers does some things on CUDA alone, such as fetching kernels from the hub."""
    from transformers.integrations import hub_kernels

    hub_kernels.get_device_type = lambda d: torch.device(d).type.replace(NAME, "cuda")
