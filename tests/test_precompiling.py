import tomllib
from importlib import import_module
from inspect import signature

from numba.core.sigutils import normalize_signature

from gdask.precompiling import SIGNATURES


def test_the_listed_signatures_are_those_of_todays_kernels():
    """If not, run `python -m benchmarks.kernels`."""
    listed = tomllib.loads(SIGNATURES.read_text())
    assert listed["gdask.grouping.propagation"]["solve"]
    for module, kernels in listed.items():
        for name, signatures in kernels.items():
            parameters = signature(getattr(import_module(module), name).py_func).parameters
            assert {len(normalize_signature(each)[0]) for each in signatures} == {len(parameters)}, name
