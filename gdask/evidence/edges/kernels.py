"""How the kernels of fitting are compiled."""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel = njit(cache=True, nogil=True, **_OPTIONS)
# For what only kernels call. Without a wrapper for Python it compiles much sooner.
inner = njit(**_OPTIONS | {"no_cpython_wrapper": True})
