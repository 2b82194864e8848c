"""Decorators that compile kernels with numba, and leave out the wrappers that would slow a first run."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Arithmetic may be reordered, and a division by zero raises nothing.
FAST: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """For a function that Python calls. It is cached on disk, and releases the GIL."""
    return _compiled(cache=True, nogil=True, **options)


def inner(**options: Any) -> Callable[[Function], Function]:
    """For a function that only kernels call. Calling it from Python crashes."""
    return _compiled(no_cpython_wrapper=True, **options)


def _compiled(**options: Any) -> Any:
    options["no_cfunc_wrapper"] = True
    return njit(**options)
