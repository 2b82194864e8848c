import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from PIL import Image

import gdask
from tests.truth import catalogue_of, loners, read, saved, true_joins

HEAVY = ("numpy", "pandas", "dask", "cv2", "numba", "zarr", "pydantic", "matplotlib", "fastapi")


@pytest.fixture
def run(cli, client):
    return lambda *arguments: cli(
        "run", *arguments, "--scheduler", client.scheduler.address, "--set", "method.words=16"
    )


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gdask", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "demo" in done.stdout
    assert "typer" in imported
    assert not imported & set(HEAVY)


def test_a_run_reports_on_stderr_and_what_it_says_to_type_works(
    cli, run, demo_collection, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.jpg").touch()
    catalogue = catalogue_of(demo_collection, loners(demo_collection)[:3])
    catalogue.loc[-1] = ["empty.jpg", "X 1", "", ""]
    done = run(saved(catalogue, tmp_path / "few.csv"), "my store")
    assert (done.status, done.out) == (0, "")
    for text in (
        "group: 3 of 3",
        "1 failed",
        "failed: empty.jpg",
        "fewer than 10",
    ):
        assert text in done.err
    assert ("Dashboard: http://127.0.0.1" in done.err) == bool(find_spec("bokeh"))
    commands = [shlex.split(line)[1:] for line in re.findall(r"gdask (?:query|export) .*", done.err)]
    assert [cli(*command).status for command in commands] == [0, 0]


def test_a_dry_run_prints_a_catalogue_that_runs_and_a_trial_removes_nothing(
    cli, run, demo_collection, tmp_path
):
    store = tmp_path / "store"
    printed = cli("run", demo_collection / "images", store, "--dry-run", "--limit", 8).out
    assert not store.exists()
    (tmp_path / "edited.csv").write_text(printed.replace("ALD", "Renamed"))
    images = read(io.StringIO(printed))
    assert set(images["side"]) == {"recto", "verso"}
    assert len(images) == 8

    def held():
        return sum(json.loads(cli("status", store, "--json").out)["images"].values())

    assert run(demo_collection / "images", store, "--limit", 8).status == 0
    assert run(demo_collection / "images", store, "--limit", 2).status == 0
    assert held() == 8
    fewer = saved(images[:4], tmp_path / "fewer.csv")
    refused = run(fewer, store)
    assert (refused.status, held()) == (2, 8)
    assert "--drop-missing" in refused.err
    assert (run(fewer, store, "--drop-missing").status, held()) == (0, 4)


def test_faults_of_input_are_one_line_and_status_2_and_overwrite_nothing(
    cli, demo_collection, demo_store, tmp_path
):
    source, store = demo_collection / "catalogue.csv", tmp_path / "store"
    (tmp_path / "empty").mkdir()
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "thesis.txt").write_text("mine")
    cases = {
        "nowhere": ("run", tmp_path / "nowhere", store),
        "empty": ("run", tmp_path / "empty", store),
        "compare.top": ("run", source, store, "--set", "compare.tpo=1"),
        "thesis.txt": ("run", source, tmp_path / "theirs"),
        "--joins": ("run", source, store, "--config", "wolf2009"),
        "no store": ("query", store, "A 1"),
        "nearest": ("query", demo_store, "ALD 1.99"),
        "shelfmarks": ("query", demo_store),
        ".parquet": ("export", demo_store, "matches", tmp_path / "matches.doc"),
        "gone.jpg": ("inspect", tmp_path / "gone.jpg", tmp_path / "steps.png"),
        "other files": ("demo", tmp_path / "theirs"),
    }
    for cause, arguments in cases.items():
        done = cli(*arguments)
        assert (done.status, done.out, done.err.count("\n")) == (2, "", 1), arguments
        assert cause in done.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "theirs", "thesis.txt"]


def test_a_query_shows_groups_before_matches_and_says_when_nothing_is_likely(
    cli, demo_collection, demo_store
):
    join = true_joins(demo_collection)[0]
    groups, _, matches = cli("query", demo_store, join[0], "--top", 5).out.partition("rank ")
    assert set(re.search(r"1\. (.*)", groups)[1].split(" + ")) == set(join)
    listed, _, weighing = matches.partition("\n\n")
    assert len(listed.splitlines()) == 6
    assert "supports" in weighing and "two books: limits" in weighing
    assert "No likely join" in cli("query", demo_store, loners(demo_collection)[0]).out
    answer = json.loads(cli("query", demo_store, join[0].lower(), "--json").out)
    assert answer["query"] == join[0]
    assert {match["shelfmark"] for match in answer["matches"][: len(join) - 1]} == set(join[1:])
    assert {member["shelfmark"] for member in answer["groups"] if member["group"] == 1} == set(join)


def test_status_gives_every_stage_and_clean_keeps_the_results(cli, demo_store, tmp_path):
    store = shutil.copytree(demo_store, tmp_path / "store")
    state = json.loads(cli("status", store, "--json").out)
    assert state["complete"]
    assert list(state["stages"]) == ["catalogue", "prepare", "fit", "describe", "compare", "edges", "group"]
    assert all(
        stage["done"] == stage["total"] > 0 < stage["cpu_seconds"] for stage in state["stages"].values()
    )
    assert state["run"] in cli("status", store).out
    before = cli("export", store, "matches", "-").out
    assert re.match("Removed [1-9]", cli("clean", store).err)
    assert cli("export", store, "matches", "-").out == before


def test_inspect_draws_a_picture_with_a_stores_model(cli, demo_collection, demo_store, tmp_path):
    image = catalogue_of(demo_collection)["image"][0]
    assert cli("inspect", image, tmp_path / "steps.png", "--store", demo_store).status == 0
    with Image.open(tmp_path / "steps.png") as picture:
        assert picture.format == "PNG"
        assert picture.convert("L").getextrema() == (0, 255)


@pytest.mark.usefixtures("client")  # for its compiled kernels
def test_the_demo_finds_its_joins_on_a_cluster_of_its_own(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "gdask", "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stdout
    found, true, false = map(
        int, re.search(r"Found (\d+) of the (\d+) true pairs, and (\d+)", done.stdout).groups()
    )
    assert found >= 0.9 * true
    assert false <= 1
    sheets = read(tmp_path / "gdask-demo" / "sheets.csv").set_index("shelfmark")["sheet"]
    fits = re.findall(r"The edges of (.+) and (.+) fit", done.stdout)
    assert {sheets[a] for a, b in fits if sheets[a] == sheets[b]} == set(sheets)
    assert done.stdout.splitlines()[-1].strip() == "gdask serve gdask-demo/store"


def test_a_query_loads_nothing_that_only_a_run_needs(demo_store):
    shelfmark = gdask.open(demo_store).table("joins")["shelfmark"][0]
    command = [sys.executable, "-X", "importtime", "-m", "gdask", "query", demo_store, shelfmark]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert loaded & {"numpy", "pandas", "numba", "cv2", "zarr", "dask", "scipy"} == {"numpy"}


def test_a_query_without_pandas_gives_the_tables_that_python_gets(demo_store):
    results = gdask.open(demo_store)
    shelfmark = results.table("joins")["shelfmark"][0]
    command = [sys.executable, "-m", "gdask", "query", demo_store, shelfmark, "--json"]
    printed, answer = json.loads(subprocess.check_output(command)), results.query(shelfmark)
    for name in ("groups", "matches", "evidence"):
        assert printed[name] == getattr(answer, name).to_dict("records") != []
