"""A store that a release made takes one more photograph, and is served with the verdicts given on it."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pandas as pd
import pytest

import gdask
from gdask.demo.collection import draw_collection
from tests.truth import pairs_of, proposed_joins, saved

# The released store's photographs were drawn from these manuscripts.
MANUSCRIPTS = (2, 2, 1)
# It is in the hand of BRK 1.1 and COR 1.1. Its shelfmark comes first, so every leaf's number changes.
ADDED = {"image": "later/images/COR_1.1_v.jpg", "shelfmark": "AAA 1", "leaf": "1", "side": "recto"}


def unpacked(folder):
    """The release's files, and a catalogue of its photographs and one more."""
    shutil.unpack_archive(Path(__file__).parent / "released" / "format-1.zip", folder)
    draw_collection(folder, MANUSCRIPTS, blank_versos=1)
    draw_collection(folder / "later", MANUSCRIPTS, blank_versos=0)
    (folder / "images" / "empty.jpg").touch()
    then = pd.read_parquet(folder / "images.parquet")[[*ADDED, "library", "material"]]
    return saved(pd.concat([pd.DataFrame([ADDED]), then]), folder / "catalogue.csv")


@pytest.fixture(scope="module")
def resumed(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    gdask.run(unpacked(folder), folder / "store", client=client)
    return folder


@contextmanager
def served(store, verdicts):
    """An HTTP client of `gdask serve`."""
    command = [sys.executable, "-m", "gdask", "serve", store, "--port", "0", "--verdicts", verdicts]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", said)):
                said += (line := process.stderr.readline())
                assert line, said
            with httpx2.Client(base_url=address[0], trust_env=False, timeout=120) as web:
                yield web
        finally:
            process.kill()


def test_a_run_says_beforehand_that_it_must_read_the_photographs_again_and_only_once(resumed, tmp_path):
    def notes(folder):
        command = [
            sys.executable,
            "-m",
            "gdask",
            "run",
            folder / "catalogue.csv",
            folder / "store",
            "--dry-run",
        ]
        return " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())

    unpacked(tmp_path)
    assert "every photograph must be read again" in notes(tmp_path)
    assert "read again" not in notes(resumed)
    shutil.rmtree(tmp_path / "store")
    shutil.unpack_archive(Path(__file__).parent / "released" / "format-2.zip", tmp_path)
    assert "prepared photographs otherwise, so every photograph must be read again" in notes(tmp_path)


def test_the_new_leaf_finds_its_join_and_the_old_leaves_and_known_join_stay(resumed):
    results, columns = gdask.open(resumed / "store"), [*ADDED, "status"]
    then = pd.read_parquet(resumed / "images.parquet")[columns].to_numpy().tolist()
    now = results.table("images")[columns].to_numpy().tolist()
    assert sorted(now) == sorted([*then, [*ADDED.values(), "ok"]])
    known = results.table("matches").query("known == 'join'")
    assert set(zip(known["query"], known["shelfmark"], strict=True)) == pairs_of([["ALD 1.1", "ESK 1.1"]])
    joins = [["ALD 1.1", "ESK 1.1"], ["AAA 1", "BRK 1.1", "COR 1.1"]]
    assert pairs_of(proposed_joins(results)) == pairs_of(joins)


def test_each_verdict_is_served_on_the_photographs_that_it_was_given_on(resumed):
    verdicts = json.loads((resumed / "verdicts.json").read_text())
    images = (
        pd.read_parquet(resumed / "images.parquet").groupby(["shelfmark", "leaf"])["image"].agg(frozenset)
    )
    expected = {
        verdict["id"]: {images[verdict[f"shelfmark_{end}"], verdict[f"leaf_{end}"]] for end in "ab"}
        for verdict in verdicts
    }
    with served(resumed / "store", resumed / "verdicts.sqlite") as web:

        def get(path, **parameters):
            return web.get(path, params=parameters).raise_for_status()

        assert get("/api/overview").json()["run"]["id"] == gdask.open(resumed / "store").run
        listed = sorted(get("/api/verdicts").json()["verdicts"], key=lambda verdict: verdict["id"])
        assert [{name: verdict[name] for name in verdicts[0]} for verdict in listed] == verdicts
        assert verdicts[0]["note"] in get("/verdicts").text
        # All four verdicts are on BRK 1.1, and none is on the new leaf.
        for shelfmark, its_own in (("BRK 1.1", expected), ("AAA 1", {})):
            pairs = get("/api/fragment", shelfmark=shelfmark).json()["matches"]
            assert len(pairs) == 5
            assert its_own == {
                verdict["id"]: {frozenset(side["image"] for side in pair[end]["sides"]) for end in "ab"}
                for pair in pairs
                for verdict in pair["verdicts"]
            }
            for pair in pairs:
                assert get(pair["b"]["sides"][0]["preview"]).headers["content-type"].startswith("image/")
