"""Verdicts and known joins stay on their photographs while the collection's names change."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import uvicorn

import gdask
from gdask.web.app import load_current_run
from gdask.web.security import Policy
from gdask.web.server import serve
from tests.catalogue.web import canvas
from tests.conftest import QUICK
from tests.truth import catalogue_of, loners
from tests.web.library import Site

# Each manifest's library, shelfmark and canvases. A canvas is a label and the number of a photograph.
A = ("North", "MS 1", [("scrap", 0), ("scrap", 1)])
B = ("North", "MS 2", [("piece", 2), ("strip", 3)])
C = ("North", "MS 3", [("piece", 4)])
# The later manifests, and the names that photographs 0 to 3 have in them.
RENAMINGS = {
    "repeated labels": (
        [(*A[:2], [("scrap", 5), *A[2]]), (*B[:2], [*B[2], ("strip", 6)]), C],
        [("MS 1", "canvas 2"), ("MS 1", "canvas 3"), ("MS 2", "piece"), ("MS 2", "canvas 2")],
    ),
    "second library": (
        [A, B, C, ("South", "MS 1", [("scrap", 5), ("scrap", 6)])],
        [("North MS 1", "canvas 1"), ("North MS 1", "canvas 2"), ("MS 2", "piece"), ("MS 2", "strip")],
    ),
}
ARRANGED = {
    "shelfmark": ["MS 1", "MS 2"],
    "leaf": ["canvas 1", "strip"],
    "pose": ["0 1 5 -1 0 7", "2 0 900 0 2 0"],
}


class Collection:
    """IIIF manifests of files, their store, and a workbench."""

    def __init__(self, folder, photographs, client):
        self.folder, self.photographs, self.client = folder, photographs, client
        self.store, self.verdicts = folder / "store", folder / "verdicts.sqlite"

    def run(self, manifests, **options):
        source, entries = self.folder / "sources.toml", []
        for number, (library, shelfmark, canvases) in enumerate(manifests):
            items = [canvas(3, label, self.photographs[photograph]) for label, photograph in canvases]
            manifest = {"type": "Manifest", "label": shelfmark, "items": items}
            (self.folder / f"{number}.json").write_text(json.dumps(manifest))
            entries.append(f'[[source]]\npath = "{number}.json"\nlibrary = "{library}"\n')
        source.write_text("".join(entries))
        return gdask.run(source, self.store, QUICK, client=self.client, **options)

    def site(self):
        return Site(self.store, self.verdicts)

    def known_pairs(self):
        """The pairs of photographs that the run has as known joins."""
        images = gdask.open(self.store).table("images").set_index(["shelfmark", "leaf"])["image"]
        rows = Site(self.store, self.folder / "none.sqlite").get("/verdicts.csv?known=true").text.splitlines()
        known = (row.split(",") for row in rows if "same manuscript,known to run" in row)
        return {
            tuple(sorted(self.photographs.index(images[*row[at : at + 2]]) for at in (0, 2))) for row in known
        }


@pytest.fixture(scope="module")
def judged(demo_collection, client, tmp_path_factory):
    """A run, and verdicts that join photograph 0 to 2, and 1 to 3: two leaves each of two shelfmarks."""
    strangers = catalogue_of(demo_collection, loners(demo_collection))
    photographs = strangers.query("side == 'recto'")["image"].tolist()
    collection = Collection(tmp_path_factory.mktemp("judged"), photographs, client)
    collection.run([A, B, C])
    site = collection.site()
    for leaves in (("canvas 1", "piece"), ("canvas 2", "strip")):
        site.judge("MS 1", "MS 2", "same manuscript", leaves=leaves).raise_for_status()
    site.post("/api/arrangements", json=ARRANGED | {"name": "A"}).raise_for_status()
    (collection.folder / "export.csv").write_bytes(site.get("/verdicts.csv").content)
    return collection


@pytest.fixture
def collection(judged, tmp_path):
    return Collection(shutil.copytree(judged.folder, tmp_path / "copy"), judged.photographs, judged.client)


def arranged(site):
    """The saved arrangement's caption, and each piece's name and pose."""
    table = site.data("table", arrangement=site.data("arrangements")[0]["id"])
    poses = {
        (each["shelfmark"], each["leaf"]): " ".join(map("{:g}".format, each["pose"]))
        for each in table["pieces"]
    }
    return table["caption"], poses


def pairs_listed(site, **asked):
    listed = reversed(site.data("verdicts", **asked)["verdicts"])
    return [{(each[f"shelfmark_{end}"], each[f"leaf_{end}"]) for end in "ab"} for each in listed]


@pytest.mark.parametrize("renaming", RENAMINGS)
def test_verdicts_arrangements_and_remembered_joins_follow_their_leaves(collection, renaming):
    manifests, names = RENAMINGS[renaming]
    collection.run([A, B, C], joins=collection.folder / "export.csv")
    assert collection.known_pairs() == {(0, 2), (1, 3)}
    site = collection.site()

    collection.run(manifests)
    load_current_run(site.app)

    assert collection.known_pairs() == {(0, 2), (1, 3)}
    assert pairs_listed(site) == [{names[0], names[2]}, {names[1], names[3]}]
    assert site.data("verdicts")["unmatched"] == 0
    assert arranged(site)[1] == dict(zip((names[0], names[3]), ARRANGED["pose"], strict=True))
    for other, expected in ((names[3], ["same manuscript"]), (names[2], [])):
        asked = dict(zip(("a", "a_leaf", "b", "b_leaf"), (*names[1], *other), strict=True))
        pair = site.data("comparison", shelfmark=names[1][0], **asked)["pair"]
        assert [each["verdict"] for each in pair["verdicts"]] == expected


def test_a_file_from_the_release_and_an_export_from_before_the_renaming_follow_too(collection):
    manifests, names = RENAMINGS["repeated labels"]
    with closing(sqlite3.connect(collection.verdicts)) as database:
        database.execute("DROP TABLE anchors")
    for _ in range(2):
        collection.run(manifests, joins=collection.folder / "export.csv")
        assert collection.known_pairs() == {(0, 2), (1, 3)}
    assert pairs_listed(collection.site()) == [{names[0], names[2]}, {names[1], names[3]}]


def test_a_repeated_command_keeps_the_join_of_a_shelfmark_that_was_renamed(collection):
    joins = collection.folder / "known.csv"
    joins.write_text("join\nMS 1 + MS 3\n")
    collection.run([A, B, C], joins=joins)
    results = collection.run(RENAMINGS["second library"][0], joins=joins)
    assert "MS 1" not in set(results.table("images")["shelfmark"])
    assert collection.known_pairs() in ({(0, 4)}, {(1, 4)})


def test_a_verdict_whose_leaf_is_gone_is_listed_and_binds_when_it_returns(collection, monkeypatch, caplog):
    collection.run([A, B, C], joins=collection.folder / "export.csv")
    # Another photograph takes the name "canvas 1".
    with caplog.at_level("INFO", "gdask"):
        collection.run([(*A[:2], [("scrap", 5), ("scrap", 1)]), B, C], drop_missing=True)
    assert "binds nothing: row 2 (MS 1, leaf canvas 1 + MS 2, leaf piece)" in caplog.text
    assert collection.known_pairs() == {(1, 3)}

    site = collection.site()
    assert pairs_listed(site, unmatched=True) == [{("MS 1", "canvas 1"), ("MS 2", "piece")}]
    assert (site.data("verdicts")["unmatched"], site.data("overview")["judged_pairs"]) == (1, 1)
    caption, poses = arranged(site)
    assert list(poses) == [("MS 2", "strip")]
    assert "No longer in the collection, and left out: MS 1, leaf canvas 1." in caption
    page = site.get("/verdicts").text
    assert "This run lacks a leaf of 1 verdict." in page and page.count("Leaf missing") == 1
    assert "MS 1,canvas 1,MS 2,piece,unmatched" in site.get("/verdicts.csv").text
    said = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr("gc.freeze", lambda: None)
    serve(str(collection.store), 0, collection.verdicts, Policy(), said.append)
    assert "MS 1, leaf canvas 1 + MS 2, leaf piece" in said[-1]

    collection.run([A, B, C], drop_missing=True)
    assert collection.known_pairs() == {(0, 2), (1, 3)}
    assert pairs_listed(collection.site(), unmatched=True) == []
