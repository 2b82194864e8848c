import datetime
import zipfile

import openpyxl
import pytest

from gdask.errors import InputError
from tests.catalogue.files import column, read, rows, save, save_workbook, touch

TABLE = [
    ["image", "shelfmark", "side", "material"],
    ["a.jpg", "12.1", "recto", "קלף, כתוב משני הצדדים בכתיבה מרובעת"],
    ["b.jpg", "12.10", "verso", "נייר"],
]
WANTED = [tuple(row) for row in TABLE[1:]]


def text(separator=",", end="\n", table=TABLE):
    return "".join(separator.join(f'"{c}"' if separator in c else c for c in row) + end for row in table)


@pytest.fixture
def folder(tmp_path):
    return touch(tmp_path, "a.jpg", "b.jpg", "sub/c.jpg")


def catalogue_of(folder, content):
    return read(save(folder / "catalogue.csv", content))


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (text(), "utf-8"),
        (text(end="\r\n"), "utf-8-sig"),
        (text(end="\r"), "utf-8"),
        (text(";"), "cp1255"),
        (text("\t", "\r\n"), "utf-16"),
        ("sep=;\n" + text(";"), "utf-8"),
        ("Our fragments, by box\n\n" + text() + ",,,\n\n", "utf-8"),
        (text(end=",,\n"), "utf-8"),
        (text().replace("image,shelfmark,side", " File name , Shelf mark,SIDE"), "utf-8"),
        (text().replace("recto", "R").replace("verso", " Verso "), "utf-8"),
        (text().replace("12.10", '"=""12.10"""'), "utf-8"),
        (text().replace("12.10", "\u200f12.10\xa0"), "utf-8"),
        (text() + text(), "utf-8"),
    ],
    ids=range(13),
)
def test_a_catalogue_reads_alike_however_it_was_saved(folder, content, encoding):
    assert rows(read(save(folder / "catalogue.csv", content, encoding)), *TABLE[0]) == WANTED


def test_a_workbook_reads_like_its_csv(folder):
    path = save_workbook(folder / "c.xlsx", About=[["Made in March"]], Images=[["Our fragments"], [], *TABLE])
    assert rows(read(path), *TABLE[0]) == WANTED


def test_a_shelfmark_merged_over_two_rows_names_both(folder):
    path = save_workbook(folder / "c.xlsx", A=[TABLE[0][:3], ["a.jpg", 7, "r"], ["b.jpg", None, "v"]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("B2:B3")
    book.save(path)
    assert rows(read(path), "shelfmark", "side") == [("7", "recto"), ("7", "verso")]


def test_an_opendocument_spreadsheet_is_read(folder):
    def cells(row):
        return "".join(
            f'<table:table-cell office:value-type="string"><text:p>{each}</text:p></table:table-cell>'
            for each in row
        )

    body = "".join(f"<table:table-row>{cells(row)}</table:table-row>" for row in TABLE)
    with zipfile.ZipFile(path := folder / "c.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="A">{body}</table:table>')
    assert rows(read(path), *TABLE[0]) == WANTED


@pytest.mark.parametrize("value", [12.1, datetime.date(2020, 12, 10)])
def test_a_shelfmark_that_excel_converted_is_refused_by_row(folder, value):
    path = save_workbook(folder / "c.xlsx", A=[["image", "shelfmark"], ["a.jpg", "A"], ["b.jpg", value]])
    with pytest.raises(InputError, match=r"row 3: .*as text"):
        read(path)


def test_other_columns_are_kept_and_never_take_the_place_of_a_result(folder):
    catalogue = catalogue_of(folder, "image,shelfmark,Library,Credit,lines,_url\na.jpg,A,CUL,© CUL,007,x\n")
    assert catalogue.metadata.to_dict("records") == [
        {"credit": "© CUL", "catalogue lines": "007", "url": "x"}
    ]
    assert rows(catalogue, "library", "url") == [("CUL", str(folder / "a.jpg"))]


def test_paths_are_absolute_or_relative_to_the_catalogue(folder):
    content = f"image,shelfmark\nsub\\c.jpg,A\n{folder}/a.jpg,B\n{(folder / 'b.jpg').as_uri()},C\n"
    assert column(catalogue_of(folder, content), "status") == ["", "", ""]


def test_a_missing_file_fails_alone_and_is_named_by_its_row(folder):
    assert rows(catalogue_of(folder, "image,shelfmark\na.jpg,A\n\nz.jpg,B\n"), "status", "reason") == [
        ("", ""),
        ("failed", 'catalogue.csv, row 4: no file "z.jpg". Paths are relative to the catalogue.'),
    ]


def test_a_folio_may_carry_its_side(folder):
    catalogue = catalogue_of(folder, "image,shelfmark,folio\na.jpg,A,12r\nb.jpg,A,f. 12v\nsub/c.jpg,A,13\n")
    assert rows(catalogue, "leaf", "side") == [("12", "recto"), ("12", "verso"), ("13", "")]


@pytest.mark.parametrize(
    ("leaf", "other_leaf", "library"),
    [("1", "1.0", "genève."), ("1", "１", "Ｇenève"), ("", "n/a", "Gene\u0300ve"), ("", "#N/A", "")],
)
def test_slips_of_typing_do_not_part_a_leafs_sides(folder, leaf, other_leaf, library):
    content = f"image,shelfmark,side,leaf,library\na.jpg,Lévi 3,r,{leaf},Genève\n"
    content += f"b.jpg,Le\u0301vi 3,v,{other_leaf},{library}\n"
    assert rows(catalogue_of(folder, content), "shelfmark", "leaf") == [("Lévi 3", "1")] * 2


def test_shelfmarks_that_differ_only_in_spelling_are_pointed_out(folder):
    catalogue = catalogue_of(folder, "image,shelfmark\na.jpg,T-S 12.1\nb.jpg,TS 12.01\nsub/c.jpg,T-S 12.10\n")
    assert catalogue.notes == ("Kept apart, though they differ only in spelling: T-S 12.1 and TS 12.01.",)


def test_rows_without_an_image_are_reported(folder):
    catalogue = catalogue_of(folder, "image,shelfmark\na.jpg,A\n,B\nTotal,\n")
    assert column(catalogue, "shelfmark") == ["A"]
    assert catalogue.notes[0].endswith("2 rows without an image and a shelfmark: 3; 4.")


def test_one_photograph_may_stand_under_two_shelfmarks(folder):
    catalogue = catalogue_of(folder, "image,shelfmark\na.jpg,A\na.jpg,B\n")
    assert rows(catalogue, "image", "shelfmark") == [("a.jpg", "A"), ("a.jpg (2)", "B")]


def test_the_order_of_rows_makes_no_difference(folder):
    forward = catalogue_of(folder, text()).images
    assert forward.equals(catalogue_of(folder, text(table=[TABLE[0], TABLE[2], TABLE[1]])).images)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("image,shelfmark\n", "lists no image"),
        ("picture,mark\na.jpg,A\n", 'needs a header with the columns "image" and "shelfmark".*picture; mark'),
        ("image,shelfmark\na.jpg,A\nb.jpg,\n", 'row 3: "b.jpg" has no shelfmark'),
        ("image,shelfmark\na.jpg,#N/A\nb.jpg,#N/A\n", 'row 2: "a.jpg" has no shelfmark'),
        ("image,shelfmark,side\na.jpg,A,left\n", 'row 2: the side "left"'),
        ("image,shelfmark\na.jpg,Moss. IV,14\n", "row 2: 3 cells under a header of 2"),
        ('image,shelfmark\na.jpg,A\nb.jpg,"B\nsub/c.jpg,C\n', "row 3: a quotation mark"),
        ("image,shelfmark,side\na.jpg,A,r\na.jpg,A,v\n", "row 3: .* as another side"),
        ("image,shelfmark,Shelfmark\na.jpg,A,B\n", 'two columns are called "shelfmark"'),
        ("image,shelfmark\nhttp://me:secret@127.0.0.1/a.jpg,A\n", "row 2: the address holds a password"),
        ("<!DOCTYPE html><p>Log in", "an HTML or XML page"),
        ("PK\x03\x04 and no more", "not a workbook that can be read"),
        ("\x00\x01\x02\x03" * 50, "not text"),
    ],
    ids=range(14),
)
def test_what_is_wrong_is_named_with_its_file_and_row(folder, content, message):
    with pytest.raises(InputError, match=rf"catalogue\.csv.*{message}"):
        catalogue_of(folder, content)
