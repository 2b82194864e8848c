"""Compiles the kernels ahead of their first use, while a first run has a processor to spare.

python -m gdask.precompiling

It only fills numba's cache on disk, so a signature that is missing or stale costs time and nothing else.
"""

import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.resources import files

# By module and kernel, the types with which the demo calls it. `python -m benchmarks.kernels` writes it.
SIGNATURES = files("gdask") / "kernel_signatures.toml"


def compile_kernels() -> None:
    """Compile each kernel that the cache lacks. The last stage's come first: a run compiles the first's."""
    from numba.core.sigutils import normalize_signature  # Slow, and the demo's own process can wait.

    for module, kernels in reversed(tomllib.loads(SIGNATURES.read_text()).items()):
        for name, signatures in kernels.items():
            for signature in signatures:
                # The cache knows a kernel by the very form of its signature, and a call gives a tuple.
                getattr(import_module(module), name).compile(normalize_signature(signature)[0])


@contextmanager
def compiling_meanwhile() -> Iterator[None]:
    """Within it, another process compiles the kernels."""
    command = [sys.executable, "-m", "gdask.precompiling"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    compile_kernels()
