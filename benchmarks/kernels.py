"""List the types with which the demo calls each kernel, so that `gdask.precompiling` can compile them early.

python -m benchmarks.kernels
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import dask
from distributed import Client
from numba.core.dispatcher import Dispatcher

import gdask
from gdask.cli.demo import MANUSCRIPTS, SHEETS
from gdask.demo.collection import draw_collection
from gdask.pipeline.execution.cluster import LOCAL_SETTINGS
from gdask.precompiling import PACKAGES, SIGNATURES


def run_in_this_process() -> None:
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": "127.0.0.1:0",
        "n_workers": 1,
        "threads_per_worker": 1,
    }
    with (
        dask.config.set(LOCAL_SETTINGS),
        Client(processes=False, **options) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        catalogue = draw_collection(Path(folder), MANUSCRIPTS, sheets=SHEETS)
        gdask.run(catalogue, Path(folder, "store"), client=client)


def main() -> None:
    run_in_this_process()
    found = defaultdict(dict)
    for package in PACKAGES:
        for module in sorted(name for name in sys.modules if name.startswith(f"gdask.{package}.")):
            for name, each in vars(sys.modules[module]).items():
                is_own = isinstance(each, Dispatcher) and each.py_func.__module__ == module
                if is_own and each.stats.cache_path and each.signatures:
                    found[module][name] = [repr(signature) for signature in each.signatures]
    lines = ["# Written by `python -m benchmarks.kernels`."]
    for module, kernels in found.items():
        lines += ["", f'["{module}"]', *(f"{name} = {json.dumps(types)}" for name, types in kernels.items())]
    Path(str(SIGNATURES)).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
