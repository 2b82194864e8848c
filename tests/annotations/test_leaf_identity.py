import sqlite3
from contextlib import closing

import pytest

from gdask.annotations.leaf_identity import LeafFinder
from gdask.annotations.verdict_file import VerdictFile
from tests.annotations.runs import finder_of, in_force, judgement

BEFORE = finder_of(("A", "1", "recto"), ("A", "1", "verso"), ("A", "2", "next"), ("B", "1", "b"))
# The images of a later run, and the name that A's first leaf has in it.
CHANGES = {
    "renamed": ([("N A", "7", "recto"), ("N A", "7", "verso")], ("N A", "7")),
    "names swapped": ([("A", "1", "next"), ("A", "2", "recto"), ("A", "2", "verso")], ("A", "2")),
    "files moved": ([("C", "1", "r.tif", "recto"), ("C", "1", "v.tif", "verso")], ("C", "1")),
    "files renumbered": ([("A", "1", "recto", "new"), ("A", "2", "next", "recto")], ("A", "2")),
    "a side dropped": ([("A", "1", "verso")], ("A", "1")),
    "decoded anew": ([("A", "1", "recto", "r2"), ("A", "1", "verso", "v2")], ("A", "1")),
    "decoded anew and renamed": ([("C", "3", "recto", "r2"), ("C", "3", "verso", "v2")], ("C", "3")),
    "verso split off": ([("A", "verso", "verso"), ("A", "1", "recto")], ("A", "1")),
    "the verso is the main leaf": ([("A", "recto", "recto"), ("A", "1", "verso")], ("A", "1")),
    "piece split off": ([("A", "piece 2", "recto"), ("A", "1", "recto"), ("A", "1", "verso")], ("A", "1")),
    "split and renamed": (
        [("C", "piece 2", "recto"), ("C", "1", "recto"), ("C", "verso", "verso")],
        ("C", "1"),
    ),
    "split and decoded anew": ([("A", "verso", "verso", "v2"), ("A", "1", "recto", "r2")], ("A", "1")),
    "split, and one side decoded anew": ([("A", "verso", "verso"), ("A", "1", "recto", "r2")], ("A", "1")),
    "dropped": ([("A", "2", "next")], None),
    "dropped, and its name taken": ([("A", "1", "next")], None),
}


@pytest.mark.parametrize("is_anchored", [True, False], ids=["anchored", "from the release"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_verdict_follows_its_leaf_or_is_unmatched(change, is_anchored, tmp_path):
    file, given = VerdictFile(tmp_path / "file", True), judgement("A", "B", "no")
    file.add(given, tuple(map(BEFORE.anchor, given.pair)))
    if not is_anchored:
        with closing(sqlite3.connect(file.path)) as database:
            database.execute("DROP TABLE anchors")
    images, name = CHANGES[change]
    after = finder_of(*images, ("B", "1", "b")).following(BEFORE)

    [verdict] = in_force(VerdictFile(file.path, False), after)

    assert (set(verdict.pair), verdict.unmatched) == ({name or ("A", "1"), ("B", "1")}, name is None)


def test_a_verdict_on_a_piece_does_not_pass_to_the_main_leaf_of_its_photograph():
    before = finder_of(("A", "1", "mount"), ("A", "piece 2", "mount"))
    after = finder_of(("C", "1", "mount"), ("C", "piece 2", "mount"))
    assert after.find(before.anchor(("A", "piece 2"))) == ("C", "piece 2")


def test_a_later_verdict_replaces_one_that_was_given_under_the_old_name(tmp_path):
    file, after = VerdictFile(tmp_path / "file", True), finder_of(("C", "1", "recto"), ("B", "1", "b"))
    for finder, given in ((BEFORE, judgement("A", "B", "no")), (after, judgement("C", "B", "unsure"))):
        file.add(given, tuple(map(finder.anchor, given.pair)))
    assert [each.verdict for each in in_force(file, after)] == ["unsure"]


@pytest.mark.parametrize(("old", "new"), [("1", "1"), ("access/A.jpg", "masters/A.tif")])
def test_a_verdict_on_a_copy_passes_to_the_file_that_is_used_in_its_place(old, new):
    anchor = finder_of(("access/A", old, "access/A.jpg")).anchor(("access/A", old))
    after = finder_of(("A", new, "access/A.jpg", ""), ("A", new, "masters/A.tif"))
    after.images.loc[0, "status"] = "skipped"
    assert LeafFinder(after.images).find(anchor) == ("A", new)
