"""What pyproject.toml declares, what the image pins, and what the distributions hold."""

import ast
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_third_party_import_is_declared():
    declared = {canonicalize_name(Requirement(line).name) for line in PROJECT["dependencies"]}
    providers = packages_distributions()
    undeclared = {
        f"{path.relative_to(ROOT)}: {module}"
        for path in (ROOT / "gdask").rglob("*.py")
        for module in set(imported_modules(path)) - sys.stdlib_module_names - {"gdask"}
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [])))
    }
    assert not undeclared


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
def test_the_images_pins_satisfy_the_project(python):
    lines = (ROOT / "deploy" / "constraints.txt").read_text().splitlines()
    assert not [line for line in lines if "://" in line]
    image = {"python_version": python, "python_full_version": f"{python}.0", "sys_platform": "linux"}
    pins = {}
    for pin in (Requirement(line) for line in lines if not line.startswith("#")):
        (exact,) = pin.specifier
        assert exact.operator == "=="
        if not pin.marker or pin.marker.evaluate(image):
            pins[canonicalize_name(pin.name)] = exact.version
    for wanted in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dashboard"]):
        version = pins.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted}: run deploy/pin.sh"


@pytest.fixture
def context(tmp_path):
    """A copy of what .dockerignore lets through, with weights where a network would keep them."""
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    folder = tmp_path / "context"
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, True, shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder / name)
    return folder


def build(kind, source, out):
    program = f"from setuptools import build_meta; build_meta.build_{kind}({str(out)!r})"
    subprocess.run([sys.executable, "-c", program], cwd=source, check=True, capture_output=True)
    (built,) = out.iterdir()
    return built


@pytest.mark.parametrize("by_way_of_sdist", [False, True])
def test_a_wheel_holds_every_file_of_the_package(context, tmp_path, by_way_of_sdist):
    files = [path for path in (context / "gdask").rglob("*") if path.is_file()]
    files += (context / "gdask" / "presets").iterdir()  # A symbolic link, which rglob does not follow.
    wanted = {path.relative_to(context).as_posix(): path.read_bytes() for path in files}
    data = "presets/default.toml", "web/templates/base.html", "imaging/detector/weights.onnx"
    data += ("handwriting/reference/dictionary.npz",)
    assert {f"gdask/{name}" for name in data} <= set(wanted)
    if by_way_of_sdist:
        with tarfile.open(build("sdist", context, tmp_path / "sdist")) as archive:
            archive.extractall(tmp_path / "unpacked", filter="data")
        (context,) = (tmp_path / "unpacked").iterdir()
    with zipfile.ZipFile(build("wheel", context, tmp_path / "wheel")) as wheel:
        found = {name: wheel.read(name) for name in wheel.namelist() if name.startswith("gdask/")}
    assert found.keys() == wanted.keys()
    assert found == wanted
