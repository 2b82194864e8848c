"""Catalogues as libraries and spreadsheets write them."""

import gzip
import os

import pytest
from pydantic import ValidationError

from gdask.annotations.join_tables import read_relations
from gdask.annotations.known_joins import resolve
from gdask.catalogue.settings import CollectionSettings
from gdask.errors import InputError
from gdask.io import documents
from gdask.io.converted_cells import is_converted
from gdask.io.locations import beside, local_path
from tests.catalogue.files import column, read, rows, save, save_workbook, touch


@pytest.fixture
def folder(tmp_path):
    return touch(tmp_path, "a.jpg", "b.jpg", "c.jpg", "d.jpg")


def catalogue_of(folder, content, written="utf-8", **settings):
    return read(save(folder / "c.csv", content, written), **settings)


@pytest.mark.parametrize(
    "header",
    [
        "image,image verso",
        "image recto,image verso",
        "Recto,Verso",
        "file_r,file_v",
        "Front image,Back image",
    ],
)
def test_a_row_may_hold_both_sides(folder, header):
    catalogue = catalogue_of(
        folder, f"shelfmark,{header},genre\nA,a.jpg,b.jpg,letter\nB,c.jpg,,\nC,n/a,d.jpg,\n"
    )
    assert rows(catalogue, "image", "shelfmark", "leaf", "side", "genre") == [
        ("a.jpg", "A", "1", "recto", "letter"),
        ("b.jpg", "A", "1", "verso", "letter"),
        ("c.jpg", "B", "1", "recto", ""),
        ("d.jpg", "C", "1", "verso", ""),
    ]
    assert list(catalogue.metadata) == ["genre"]


@pytest.mark.parametrize(("more", "first", "second"), [("", "", ""), (",folio", ",7", ",8")])
def test_each_row_of_two_sides_is_a_leaf(folder, more, first, second):
    content = f"shelfmark,image,image verso{more}\nA,a.jpg,b.jpg{first}\nA,c.jpg,d.jpg{second}\n"
    one, two, three, four = column(catalogue_of(folder, content), "leaf")
    assert one == two != three == four


def test_numbered_columns_give_no_side_and_a_description_of_the_verso_is_no_image(folder):
    catalogue = catalogue_of(folder, "shelfmark,image 1,image 2,verso\nA,a.jpg,b.jpg,blank\n")
    assert rows(catalogue, "image", "side", "verso") == [("a.jpg", "", "blank"), ("b.jpg", "", "blank")]


def test_a_workbook_with_both_sides_still_names_its_rows(folder):
    path = save_workbook(
        folder / "c.xlsx", A=[["image", "image verso", "shelfmark"], ["a.jpg", "b.jpg", 12.1]]
    )
    with pytest.raises(InputError, match=r'row 2: .*"shelfmark" as text'):
        read(path)


@pytest.mark.parametrize(
    ("stated", "actual"),
    [
        ("Gen\xe8ve/L\xe9vi.jpg", "Gene\u0300ve/Le\u0301vi.jpg"),
        ("Le\u0301vi.jpg", "L\xe9vi.jpg"),
        ("\ufb2a.jpg", "\u05e9\u05c1.jpg"),
        ("A 1.jpg", "A\xa01.jpg"),
        ("T–S 1.jpg", "T-S 1 .jpg"),
        ("כתב 1.jpg", "\u200fכתב 1\u200e.jpg"),
        ("Scans\\A.jpg", "scans/A.JPG"),
        ("caf\xe9.jpg", os.fsdecode(b"caf\xe9.jpg")),
    ],
    ids=range(8),
)
def test_a_file_is_found_by_how_its_name_looks(tmp_path, stated, actual):
    catalogue = catalogue_of(touch(tmp_path, actual), f"image,shelfmark\n{stated},A\n")
    assert rows(catalogue, "image", "status") == [(stated, "")]
    assert local_path(column(catalogue, "url")[0]) == str(tmp_path / actual)


def test_so_is_an_object_in_a_bucket(s3_server, bucket):
    s3_server.files().pipe(
        {f"{bucket}/e\u0301/e\u0301.jpg": b"", f"{bucket}/c.csv": "image,shelfmark\né/é.jpg,A".encode()}
    )
    assert rows(read(f"{bucket}/c.csv"), "url", "status") == [(f"{bucket}/e\u0301/e\u0301.jpg", "")]


def test_but_not_among_two_that_look_alike_nor_if_another_row_has_it(folder):
    catalogue = catalogue_of(touch(folder, "x.jpg", "x.JPG"), "image,shelfmark\na.jpg,A\nA.jpg,B\nX.jpg,C\n")
    assert column(catalogue, "status") == ["", "failed", "failed"]


@pytest.mark.parametrize(
    "value",
    ["12-Jan", "Jan-45", "3-Feb-12", "12. Mrz", "12-janv", "12-ינו", "1/12/2026", "12.01.2026", "1.2E+11"],
)
def test_a_shelfmark_that_a_spreadsheet_converted_is_refused_unless_marked_as_text(folder, value):
    with pytest.raises(InputError, match=r"c\.csv, row 3: a spreadsheet has made"):
        catalogue_of(folder, f"image,shelfmark\na.jpg,A\nb.jpg,{value}\n")
    assert column(catalogue_of(folder, f"image,shelfmark\na.jpg,'{value}\n"), "shelfmark") == [value]


@pytest.mark.parametrize("content", ["shelfmark_a,shelfmark_b\nA,12-Jan", "shelfmark,joins with\nA,12-Jan"])
def test_so_is_one_in_known_joins_and_a_leaf(folder, content):
    with pytest.raises(InputError, match="row 2: a spreadsheet"):
        read_relations(str(save(folder / "joins.csv", content)))
    with pytest.raises(InputError, match="row 2: a spreadsheet"):
        catalogue_of(folder, "image,shelfmark,leaf\na.jpg,A,2-Jan\n")


def test_a_date_is_a_shelfmark_if_its_file_bears_it(folder):
    content = "image,shelfmark,date\n2024-01-12_r.jpg,2024-01-12,12-Jan\n"
    assert column(catalogue_of(touch(folder, "2024-01-12_r.jpg"), content), "shelfmark") == ["2024-01-12"]


def test_no_real_shelfmark_looks_converted(shared):
    assert not any(map(is_converted, (shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines()))


def test_a_guessed_encoding_is_announced_and_a_stated_one_is_used(folder, caplog):
    content = "image,shelfmark,note\na.jpg,Box 1 א,a letter about flax\n"
    catalogue_of(folder, content, "cp1255")
    assert "c.csv is not in Unicode, and was read as Windows-125" in caplog.text
    caplog.clear()
    for written in ("cp1255", "utf-8", "utf-16"):
        assert column(catalogue_of(folder, content, written, encoding="windows-1255"), "shelfmark") == [
            "Box 1 א"
        ]
    save(folder / "c.csv", content, "cp862")
    sources = save(folder / "all.toml", "[[source]]\npath = 'c.csv'\nencoding = 'cp862'")
    assert column(read(sources), "shelfmark") == ["Box 1 א"]
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(ValidationError, match="is no encoding"):
        CollectionSettings(encoding=encoding)


@pytest.mark.parametrize(
    ("reference", "path"),
    [
        (r"C:\scans\x.jpg", "C:/scans/x.jpg"),
        ("d:/scans/x.jpg", "d:/scans/x.jpg"),
        (r"\\server\scans\x.jpg", "//server/scans/x.jpg"),
        ("file:///C:/my%20scans/x.jpg", "C:/my scans/x.jpg"),
        (r"scans\x.jpg", "E:/lists/scans/x.jpg"),
    ],
)
def test_paths_of_windows(reference, path):
    assert local_path(beside("E:/lists/c.csv", reference)) == path


def known_joins(folder, content, held, **settings):
    return resolve(read_relations(str(save(folder / "j.txt", content))), held, CollectionSettings(**settings))


@pytest.mark.parametrize("stated", ["JRL SERIES B 2367", "JRL B 2367", "Rylands B 2367"])
def test_a_known_join_may_put_rylands_before_its_shelfmark(folder, stated):
    assert known_joins(folder, f"{stated} + ENA 2.1", ["B 2367", "ENA 2.1"]).by_shelfmark() == [
        ("B 2367", "ENA 2.1")
    ]


@pytest.mark.parametrize(
    ("stated", "held", "old", "new"), [("PER H", "H", "PER H", "H"), ("", "DK", "DK", "")]
)
def test_the_suggested_alias_links_the_join(folder, stated, held, old, new):
    content, shelfmarks = f"{stated} 12 + {stated} 14", [f"{held} {number}" for number in (12, 13, 14)]
    assert f'with "{old}" = "{new}" in collection.aliases' in " ".join(
        known_joins(folder, content, shelfmarks).notes
    )
    assert len(known_joins(folder, content, shelfmarks, aliases={old: new}).joins) == 1


def test_a_catalogue_that_would_not_fit_the_memory_is_refused_unread_even_if_packed(folder, monkeypatch):
    content = "image,shelfmark\na.jpg,A\n" + "\n" * 5000
    (folder / "c.csv.gz").write_bytes(gzip.compress(content.encode()))
    assert column(read(folder / "c.csv.gz"), "shelfmark") == ["A"]
    monkeypatch.setattr(documents, "MEMORY_LIMITS", [save(folder / "memory.max", "40000")])
    with pytest.raises(InputError, match="a tenth of the memory here"):
        catalogue_of(folder, content)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(folder / "c.csv.gz")
