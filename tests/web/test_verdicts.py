import io

import pandas as pd
import pytest

from gdask.annotations.join_tables import read_relations
from gdask.annotations.known_joins import resolve
from gdask.catalogue.settings import CollectionSettings
from tests.web.library import ARABIC, FORMULA, HEBREW, HEBREW_NOTE, MARKUP, NAMES

COLUMNS = ["shelfmark_a", "leaf_a", "shelfmark_b", "leaf_b", "verdict", "name", "note", "date"]


def as_a_run_reads(response, path):
    path.write_bytes(response.content)
    return resolve(read_relations(str(path)), NAMES, CollectionSettings())


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_export_binds_and_parts_exactly_what_was_judged_so(site, tmp_path, suffix):
    site.judge(HEBREW, FORMULA, "same manuscript", note=HEBREW_NOTE)
    site.judge("Stray 1", "Folder 5", "no", leaves=("1", "2"))
    site.judge(MARKUP, "T-S 12.10", "same manuscript", note='pasted\0,\r\n"text"')
    site.judge(ARABIC, "T-S 12.1", "same scribe")
    site.judge("ENA 3", "T-S 12.2", "unsure")
    site.delete(f"/api/verdicts/{site.judge('Open 1', 'ENA 1', 'same manuscript').json()['id']}")

    known = as_a_run_reads(site.get(f"/verdicts.{suffix}"), tmp_path / f"verdicts.{suffix}")
    assert set(map(frozenset, known.by_shelfmark())) == {
        frozenset([HEBREW, FORMULA]),
        frozenset([MARKUP, "T-S 12.10"]),
    }
    assert known.apart == ((("Folder 5", "2"), ("Stray 1", "1")),)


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
    assert (list(map(set, known.by_shelfmark())), known.apart) == ([{"T-S 12.1", MARKUP}], ())
    assert site.data("verdicts")["disputed"] == len(site.data("verdicts", disputed=True)["verdicts"]) == 5


def test_known_joins_can_be_exported_too_and_give_way_to_a_verdict(site, tmp_path):
    site.judge("ENA 2", "ENA 3", "same manuscript")
    both = as_a_run_reads(site.get("/verdicts.csv?known=true"), tmp_path / "both.csv")
    assert both.by_shelfmark() == [("ENA 1", "ENA 2", "ENA 3")]
    site.judge("ENA 2", "ENA 1", "no")
    both = as_a_run_reads(site.get("/verdicts.csv?known=true"), tmp_path / "both.csv")
    assert (both.by_shelfmark(), both.apart) == ([("ENA 2", "ENA 3")], ((("ENA 1", "1"), ("ENA 2", "1")),))


def test_a_verdict_needs_two_real_leaves_a_name_and_one_of_the_four_kinds(site):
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
