"""Decorators that compile kernels with numba, and leave out the wrappers that would slow a first run."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core.compiler import Compiler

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
