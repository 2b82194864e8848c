"""Compiles the kernels in other processes, while a first run has yet to reach them.

python -m gdask.precompiling [LANE]

It only fills numba's cache on disk, so a signature that is missing or stale costs time and nothing else.
"""

import gc
import os
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.resources import files

# By module and kernel, the types with which the demo calls it. `python -m benchmarks.kernels` writes it.
SIGNATURES = files("gdask") / "kernel_signatures.toml"
# The packages that each process compiles, in the order of the stages. One process would fall behind the
# run, and each worker would then compile the same kernels again.
LANES = (("imaging", "handwriting", "evidence"), ("matching", "grouping"))
# The second lane's kernels are wanted last, so it takes only the time that the run leaves idle.
IDLE_LANE, NICENESS = 1, 19
PACKAGES = tuple(package for lane in LANES for package in lane)


def compile_kernels(packages: tuple[str, ...] = PACKAGES) -> None:
    """Compile each kernel of these packages that the cache lacks."""
    from numba.core.sigutils import normalize_signature  # Slow, and the demo's own process can wait.

    for module, kernels in tomllib.loads(SIGNATURES.read_text()).items():
        if module.split(".")[1] in packages:
            for name, signatures in kernels.items():
                for signature in signatures:
                    # The cache knows a kernel by the very form of its signature, and a call gives a tuple.
                    getattr(import_module(module), name).compile(normalize_signature(signature)[0])


@contextmanager
def compiling_meanwhile() -> Iterator[None]:
    """Within it, other processes compile the kernels."""
    with ExitStack() as stack:
        for lane in range(len(LANES)):
            process = subprocess.Popen(
                [sys.executable, "-m", "gdask.precompiling", str(lane)],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # BLAS is loaded but never used, and its idle threads would spin.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
            stack.enter_context(process)
            stack.callback(process.kill)
        yield


if __name__ == "__main__":
    if sys.argv[1:] == [str(IDLE_LANE)] and sys.platform != "win32":
        os.nice(NICENESS)
    gc.disable()  # numba keeps most of what it makes, and searching that for garbage takes a tenth longer.
    compile_kernels(LANES[int(sys.argv[1])] if sys.argv[1:] else PACKAGES)
    gc.freeze()  # Or the interpreter would search it as it exits.
