"""What kernels are made with: numba, without the parts whose compiling would slow a first run."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import njit, void
from numba.core import cgutils
from numba.core.compiler import Compiler
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Arithmetic may be reordered, and a division by zero raises nothing.
FAST: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """For a function that Python calls. It is cached on disk, and releases the GIL."""
    return _compiled(cache=True, **options)


def inner(**options: Any) -> Callable[[Function], Function]:
    """For a function that only kernels call. Calling it from Python crashes."""
    return _compiled(pipeline_class=_WithoutWrapper, **options)


def _compiled(**options: Any) -> Any:
    options.update(no_cfunc_wrapper=True, nogil=True)
    return njit(**options)


class _WithoutWrapper(Compiler):
    """Leaves out the wrapper for Python, while the function's options stay those of a kernel.

    numba compiles np.empty, max and the like anew for each set of options that a caller has.
    """

    def define_pipelines(self) -> Any:
        self.state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


@intrinsic
def _clear(typing: Any, array: Any) -> Any:
    """Set every byte of a contiguous array to 0."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, held.data, builder.mul(held.nitems, held.itemsize), 0)
        return context.get_dummy_value()

    return void(array), code


@njit(inline="always")
def zeros(shape: Any, dtype: Any) -> np.ndarray:
    """`np.zeros` for kernels. numba's own takes a tenth of a second to compile for each shape and type."""
    array = np.empty(shape, dtype)
    _clear(array)  # type: ignore[call-arg]
    return array
