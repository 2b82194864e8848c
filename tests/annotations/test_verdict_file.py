import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gdask.annotations.verdict_file import VerdictFile
from gdask.errors import InputError
from tests.annotations.runs import finder_of, in_force, judgement

FINDER = finder_of(*((shelfmark, "1", shelfmark) for shelfmark in ("X", "Y", *(f"Y {n}" for n in range(10)))))


def judge(file, *stated):
    given = judgement(*stated)
    return file.add(given, tuple(map(FINDER.anchor, given.pair)))


def said(file):
    return [(each.name, each.verdict) for each in in_force(file, FINDER)]


def test_a_persons_last_verdict_stands_whichever_way_round_and_undo_brings_back_the_one_before(tmp_path):
    verdicts = VerdictFile(tmp_path / "file", True)
    first = judge(verdicts, "X", "Y", "unsure")
    judge(verdicts, "X", "Y", "same scribe", "B")
    last = judge(verdicts, "Y", "X", "no")
    assert said(verdicts) == [("B", "same scribe"), ("A", "no")]

    for _ in range(2):
        verdicts.withdraw(last.id)
        assert said(verdicts) == [("A", "unsure"), ("B", "same scribe")]
    verdicts.withdraw(first.id)
    assert said(VerdictFile(tmp_path / "file", False)) == [("B", "same scribe")]


def test_people_who_judge_at_once_lose_nothing(tmp_path):
    def judge_ten(name):
        verdicts = VerdictFile(tmp_path / "file", True)
        for number in range(10):
            judge(verdicts, "X", f"Y {number}", "no", name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(judge_ten, "ABCD"))
    assert sorted(name for name, _ in said(VerdictFile(tmp_path / "file", True))) == sorted("ABCD" * 10)


@pytest.mark.parametrize("writable", [True, False])
def test_a_newer_format_and_other_files_are_refused_and_left_alone(tmp_path, writable):
    VerdictFile(tmp_path / "newer", True)
    with closing(sqlite3.connect(tmp_path / "newer")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("CREATE TABLE books (title)")
    (tmp_path / "text").write_text("shelfmark_a,shelfmark_b\n" * 20)
    for name, fault in {
        "newer": "format 2.*Upgrade",
        "other": "something other",
        "text": "not a database",
    }.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=f"{name}: .*{fault}"):
            VerdictFile(tmp_path / name, writable)
        assert (tmp_path / name).read_bytes() == before


def test_reading_makes_no_file_but_sees_one_that_comes_later(tmp_path):
    path = tmp_path / "what? #1.sqlite"
    reader = VerdictFile(path, False)
    assert said(reader) == [] and not list(tmp_path.iterdir())
    judge(VerdictFile(path, True), "X", "Y", "no")
    assert said(reader) == [("A", "no")] and list(tmp_path.iterdir()) == [path]
