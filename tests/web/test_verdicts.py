import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdask.annotations.disputes import with_disputes
from gdask.annotations.join_tables import read_statements
from gdask.annotations.known_joins import resolve
from gdask.annotations.relations import Judgement, Verdict
from gdask.annotations.verdicts import Verdicts
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from tests.web.library import ARABIC, FORMULA, HEBREW, HEBREW_NOTE, MARKUP, NAMES

COLUMNS = ["shelfmark_a", "leaf_a", "shelfmark_b", "leaf_b", "verdict", "name", "note", "date"]


def judgement(a, b, verdict, name="A"):
    return Judgement(shelfmark_a=a, leaf_a="1", shelfmark_b=b, leaf_b="1", verdict=verdict, name=name)


def said(verdicts, shelfmarks=None):
    return [(each.name, each.verdict) for each in verdicts.standing(shelfmarks)]


def as_a_run_reads(response, path):
    path.write_bytes(response.content)
    return resolve(read_statements(str(path)), NAMES, CollectionSettings())


def test_a_persons_last_verdict_stands_whichever_way_round_and_undo_brings_back_the_one_before(tmp_path):
    verdicts = Verdicts(tmp_path / "file", True)
    first = verdicts.add(judgement("X", "Y", "unsure"))
    verdicts.add(judgement("X", "Y", "same scribe", "B"))
    last = verdicts.add(judgement("Y", "X", "no"))
    assert said(verdicts) == said(verdicts, ["Y"]) == [("B", "same scribe"), ("A", "no")]
    assert said(verdicts, ["Z"]) == []

    for _ in range(2):
        verdicts.withdraw(last.id)
        assert said(verdicts) == [("A", "unsure"), ("B", "same scribe")]
    verdicts.withdraw(first.id)
    assert said(Verdicts(tmp_path / "file", False)) == [("B", "same scribe")]


def test_people_who_judge_at_once_lose_nothing(tmp_path):
    def judge(name):
        verdicts = Verdicts(tmp_path / "file", True)
        for number in range(10):
            verdicts.add(judgement("X", f"Y {number}", "no", name))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(judge, "ABCD"))
    assert sorted(name for name, _ in said(Verdicts(tmp_path / "file", True))) == sorted("ABCD" * 10)


@pytest.mark.parametrize("writable", [True, False])
def test_a_newer_format_and_other_files_are_refused_and_left_alone(tmp_path, writable):
    Verdicts(tmp_path / "newer", True)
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
            Verdicts(tmp_path / name, writable)
        assert (tmp_path / name).read_bytes() == before


def test_reading_makes_no_file_but_sees_one_that_comes_later(tmp_path):
    path = tmp_path / "what? #1.sqlite"
    reader = Verdicts(path, False)
    assert said(reader) == [] and not list(tmp_path.iterdir())
    Verdicts(path, True).add(judgement("X", "Y", "no"))
    assert said(reader) == [("A", "no")] and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_export_binds_and_parts_exactly_what_was_judged_so(site, tmp_path, suffix):
    site.judge(HEBREW, FORMULA, "same manuscript", note=HEBREW_NOTE)
    site.judge("Stray 1", "Folder 5", "no", leaves=("1", "2"))
    site.judge(MARKUP, "T-S 12.10", "same manuscript", note='pasted\0,\r\n"text"')
    site.judge(ARABIC, "T-S 12.1", "same scribe")
    site.judge("ENA 3", "T-S 12.2", "unsure")
    site.delete(f"/api/verdicts/{site.judge('Open 1', 'ENA 1', 'same manuscript').json()['id']}")

    known = as_a_run_reads(site.get(f"/verdicts.{suffix}"), tmp_path / f"verdicts.{suffix}")
    assert set(map(frozenset, known.joins)) == {
        frozenset([HEBREW, FORMULA]),
        frozenset([MARKUP, "T-S 12.10"]),
    }
    assert known.apart == (("Folder 5", "Stray 1"),)
    assert known.leaves["Folder 5", "Stray 1"] == ("2", "1")


def test_the_export_has_its_columns_even_when_empty_and_keeps_formulas_text(site, tmp_path):
    assert list(pd.read_csv(io.BytesIO(site.get("/verdicts.csv").content))) == COLUMNS
    assert as_a_run_reads(site.get("/verdicts.csv"), tmp_path / "none.csv").joins == ()
    site.judge("ENA 1", "ENA 3", "no", name="@name", note="=SUM(1)")
    row = pd.read_csv(io.BytesIO(site.get("/verdicts.csv").content)).iloc[0]
    assert (row["name"], row["note"]) == ("'@name", "'=SUM(1)")


def test_contradictions_are_exported_as_unsure_so_that_a_run_still_accepts_them(site, tmp_path):
    site.judge("Open 1", "Reserved 1", "same manuscript", "A")
    site.judge("Open 1", "Reserved 1", "no", "B")
    site.judge("T-S 12.1", "T-S 12.2", "same manuscript")
    site.judge("T-S 12.2", "T-S 12.10", "same manuscript")
    site.judge("T-S 12.1", "T-S 12.10", "no")
    site.judge("T-S 12.1", MARKUP, "same manuscript")

    known = as_a_run_reads(site.get("/verdicts.csv"), tmp_path / "verdicts.csv")
    assert (list(map(set, known.joins)), known.apart) == ([{"T-S 12.1", MARKUP}], ())
    assert site.data("verdicts")["disputed"] == len(site.data("verdicts", disputed=True)["verdicts"]) == 5


@given(
    st.lists(st.tuples(st.permutations("ABCDEF"), st.sampled_from(["same manuscript", "no"])), max_size=12)
)
def test_what_is_left_undisputed_is_consistent_and_only_a_contradiction_disputes(drawn):
    def contradictory(verdicts):
        part = {name: {name} for name in "ABCDEF"}
        for each in (each for each in verdicts if each.verdict != "no"):
            merged = part[each.shelfmark_a] | part[each.shelfmark_b]
            part |= dict.fromkeys(merged, merged)
        return any(each.verdict == "no" and each.shelfmark_b in part[each.shelfmark_a] for each in verdicts)

    verdicts = [Verdict(**vars(judgement(*names[:2], saying)), id=1, date="") for names, saying in drawn]
    left = [each for each in with_disputes(verdicts) if not each.disputed]
    assert not contradictory(left)
    assert (len(left) < len(verdicts)) == contradictory(verdicts)


def test_known_joins_can_be_exported_too_and_give_way_to_a_verdict(site, tmp_path):
    site.judge("ENA 2", "ENA 3", "same manuscript")
    both = as_a_run_reads(site.get("/verdicts.csv?known=true"), tmp_path / "both.csv")
    assert both.joins == (("ENA 1", "ENA 2", "ENA 3"),)
    site.judge("ENA 2", "ENA 1", "no")
    both = as_a_run_reads(site.get("/verdicts.csv?known=true"), tmp_path / "both.csv")
    assert (both.joins, both.apart) == ((("ENA 2", "ENA 3"),), (("ENA 1", "ENA 2"),))


def test_a_verdict_needs_two_real_leaves_a_name_and_one_of_the_four_sayings(site):
    refused = [
        site.judge("ENA 1", "Nowhere 1", "no"),
        site.judge("ENA 1", "ENA 2", "no", leaves=("1", "7")),
        site.judge("ENA 1", "ENA 2", "no", leaves=("", "")),
        site.judge("Folder 5", "Folder 5", "no", leaves=("1", "2")),
        site.judge("ENA 1", "ENA 2", "perhaps"),
        site.judge("ENA 1", "ENA 2", "no", name="  "),
        site.judge("ENA 1", "ENA 2", "no", note="x" * 2001),
        site.delete("/api/verdicts/1"),
    ]
    assert [each.status_code for each in refused] == [404, 404, 422, 400, 422, 422, 422, 404]
    assert site.data("verdicts")["verdicts"] == []
