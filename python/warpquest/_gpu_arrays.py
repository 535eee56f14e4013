"""Arrays that stay in the GPU's memory, which libraries exchange through DLPack."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core

# DLPack's numbers for the host's memory, and for the GPUs of NVIDIA and AMD.
DLPACK_CPU = (1, 0)
_DLPACK_GPUS = (2, 10)


def is_on_gpu(array: object) -> bool:
    locate = None if isinstance(array, np.ndarray) else getattr(array, "__dlpack_device__", None)
    return locate is not None and locate()[0] in _DLPACK_GPUS


def borrowed(role: str, array: Any, dtype: type[np.generic]) -> _core.GpuArray:
    """The array itself if it is contiguous and of that type, or else a copy that its own library makes."""
    if dtype is np.float64 and "complex" in str(getattr(array, "dtype", "")):
        raise TypeError(f"The {role} are complex. Make them real.")
    # PyTorch exports no tensor that is part of a graph, or whose conjugation is still to be done.
    if hasattr(array, "resolve_conj"):
        array = array.detach().resolve_conj().resolve_neg()
    native = _core.GpuArray.borrow(array, dtype is np.complex128)
    if native is None:
        raise TypeError(f"The {role} are on the GPU, but cannot be read as {np.dtype(dtype)}. Convert them to that.")
    return native


def uploaded(array: NDArray[Any]) -> _core.GpuArray:
    native = _core.GpuArray(array.shape, np.iscomplexobj(array))
    _core.copy_array(native, array)
    return native


class GpuArray:
    """A batch's result in the GPU's memory. `from_dlpack` in PyTorch, JAX or CuPy takes it with no copy."""

    def __init__(self, native: _core.GpuArray, dtype: DTypeLike, *, is_transposed: bool = False) -> None:
        self._native, self._is_transposed = native, is_transposed
        self.shape = native.shape
        self.dtype = np.dtype(dtype)

    def __repr__(self) -> str:
        return f"<GpuArray: {self.dtype}, shape {self.shape}>"

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        array = np.empty(self.shape, self.dtype)
        _core.copy_array(array, self._native)
        return array.swapaxes(-1, -2) if self._is_transposed else array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("An array on the GPU is converted by copying.")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The contents are ready, so any stream may use them."""
        if dl_device == DLPACK_CPU and copy is not False:
            return self.numpy().__dlpack__(max_version=max_version)
        native = self._native
        if copy:
            native = _core.GpuArray(self.shape, self.dtype == np.complex128)
            _core.copy_array(native, self._native)
        return native.view(self._is_transposed).__dlpack__(max_version=max_version, dl_device=dl_device)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._native.view(self._is_transposed).__dlpack_device__()
