"""The benchmarks are not run in CI, so at least their imports must keep up with the package."""

import importlib
from pathlib import Path

import pytest

NAMES = sorted(path.stem for path in (Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_imports_and_says_what_it_does(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__
