import json
import os
import subprocess
import sys
import tomllib
from importlib import import_module
from inspect import signature
from pathlib import Path

import psutil
from numba.core.sigutils import normalize_signature

from gdask.precompiling import PACKAGES, SIGNATURES, compiling_meanwhile


def test_the_listed_signatures_are_those_of_todays_kernels():
    """If not, run `python -m benchmarks.kernels`."""
    listed = tomllib.loads(SIGNATURES.read_text())
    assert listed["gdask.matching.top_k"]["_push"]
    assert {module.split(".")[1] for module in listed} == set(PACKAGES)
    for module, kernels in listed.items():
        for name, signatures in kernels.items():
            parameters = signature(getattr(import_module(module), name).py_func).parameters
            assert {len(normalize_signature(each)[0]) for each in signatures} == {len(parameters)}, name


def test_a_call_finds_what_was_compiled_ahead(tmp_path):
    signatures = tomllib.loads(SIGNATURES.read_text())["gdask.grouping.labels"]["compact"]
    (tmp_path / "listed.toml").write_text(f'["gdask.grouping.labels"]\ncompact = {json.dumps(signatures)}')
    ahead = (
        "from gdask import precompiling as p; import pathlib; p.SIGNATURES = pathlib.Path('listed.toml'); "
    )
    call = "from gdask.grouping.labels import compact as s; import numpy; s(numpy.arange(2)); "
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path),
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    for program in (ahead + "p.compile_kernels()", call + "assert s.stats.cache_hits"):
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)


def test_no_compiler_outlives_a_run_that_ends_first(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    others = set(psutil.Process().children())
    with compiling_meanwhile():
        compilers = set(psutil.Process().children()) - others
    assert compilers
    assert not any(process.is_running() for process in compilers)
