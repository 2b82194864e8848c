"""ZIP archives and PDFs, as sources and in folders."""

import io
import zipfile

import numpy as np
import pandas as pd
import pypdfium2 as pdfium
import pytest
from PIL import Image

from gdask.catalogue.photographs import read_photograph
from gdask.errors import InputError, UnreadableImageError
from gdask.images import limits
from gdask.images.decode import decode
from gdask.io.table_writer import write_table
from tests.catalogue.files import column, encoded, picture, read, rows, touch

PICTURES = [picture(seed=seed) for seed in range(3)]
JPEGS = [encoded(each, "JPEG") for each in PICTURES]


def archive(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return file.getvalue()


def pdf(*jpegs, matrix=(30.7, 0, 0, 23.025, 5, 9), rotation=0):
    """A page for each JPEG, with a margin; None is a page without a picture."""
    document = pdfium.PdfDocument.new()
    for jpeg in jpegs:
        page = document.new_page(40, 40)
        if jpeg:
            image = pdfium.PdfImage.new(document)
            image.load_jpeg(io.BytesIO(jpeg), inline=True)
            image.set_matrix(pdfium.PdfMatrix(*matrix))
            page.insert_obj(image)
            page.gen_content()
        page.set_rotation(rotation)
    document.save(file := io.BytesIO())
    return file.getvalue()


def photographs(catalogue):
    return [read_photograph(url, catalogue.access[0]).pixels for url in column(catalogue, "url")]


MEMBERS = {
    "scans/כתב_1_r.png": encoded(PICTURES[0]),
    "scans/כתב_1_v.tif": encoded(PICTURES[1], "TIFF"),
    "__MACOSX/scans/._a.png": b"",
    "scans/raw.IIQ": b"",
}


@pytest.mark.parametrize("where", ["disk", "bucket"])
@pytest.mark.parametrize(("source", "prefix"), [("/a.ZIP", ""), ("", "a.ZIP/")])
def test_an_archive_reads_like_its_folder(request, tmp_path, where, source, prefix):
    if where == "bucket":
        folder = request.getfixturevalue("bucket")
        request.getfixturevalue("s3_server").files().pipe(f"{folder}/a.ZIP", archive(MEMBERS))
    else:
        (folder := touch(tmp_path, "in/x.txt") / "in").joinpath("a.ZIP").write_bytes(archive(MEMBERS))
    catalogue = read(f"{folder}{source}")
    assert rows(catalogue, "image", "shelfmark", "side") == [
        (f"{prefix}scans/כתב_1_r.png", "כתב 1", "recto"),
        (f"{prefix}scans/כתב_1_v.tif", "כתב 1", "verso"),
    ]
    assert np.array_equal(photographs(catalogue), PICTURES[:2])
    assert catalogue.notes[0].endswith("left out: 1 .iiq.")
    write_table([catalogue.editable()], str(tmp_path / "edited.csv"), 2, "")
    pd.testing.assert_frame_equal(read(tmp_path / "edited.csv").images, catalogue.images)


def test_a_members_stamp_changes_with_it_alone_and_an_unpacked_file_is_its_copy(tmp_path):
    (tmp_path / "a.zip").write_bytes(archive({"A_1.jpg": JPEGS[0], "A_2.jpg": JPEGS[1]}))
    before = column(read(tmp_path), "stamp")
    (tmp_path / "a.zip").write_bytes(archive({"A_1.jpg": JPEGS[0], "A_2.jpg": JPEGS[2]}))
    assert [old == new for old, new in zip(before, column(read(tmp_path), "stamp"), strict=True)] == [
        True,
        False,
    ]
    zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "a")
    assert column(read(tmp_path), "status").count("") == 2


@pytest.mark.parametrize(("written", "stated"), [("utf-8", ""), ("cp862", "cp862")])
def test_names_that_are_not_marked_as_unicode(tmp_path, written, stated):
    name = "כתב_1.jpg".encode(written)
    (tmp_path / "a.zip").write_bytes(archive({"x" * len(name): JPEGS[0]}).replace(b"x" * len(name), name))
    catalogue = read(tmp_path / "a.zip", encoding=stated)
    assert column(catalogue, "shelfmark") == ["כתב 1"]
    assert len(photographs(catalogue)) == 1


def test_a_damaged_member_fails_alone(tmp_path):
    data = bytearray(archive({"A_1.jpg": JPEGS[0], "A_2.jpg": JPEGS[1]}))
    data[500] ^= 1
    (tmp_path / "a.zip").write_bytes(data)
    catalogue = read(tmp_path / "a.zip")
    first, second = column(catalogue, "url")
    with pytest.raises(UnreadableImageError, match="cannot be unpacked"):
        read_photograph(first, *catalogue.access)
    assert read_photograph(second, *catalogue.access).digest == decode(JPEGS[1]).digest


@pytest.mark.parametrize("source", ["Or_12.pdf", ""])
def test_each_page_of_a_pdf_gives_the_pixels_of_its_scan(tmp_path, source):
    (tmp_path / "Or_12.pdf").write_bytes(pdf(*JPEGS))
    catalogue = read(tmp_path / source)
    assert rows(catalogue, "image", "shelfmark") == [(f"Or_12.pdf#page={n}", "Or 12") for n in (1, 2, 3)]
    assert np.array_equal(photographs(catalogue), [decode(each).pixels for each in JPEGS])


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({"rotation": 90}, lambda stored: np.rot90(stored, -1)),
        ({"matrix": (32, 0, 0, -24, 4, 30)}, np.flipud),
    ],
)
def test_a_scan_is_read_as_its_page_shows_it(options, shown):
    assert np.array_equal(
        decode(pdf(JPEGS[0], **options), reads_pdf=True).pixels, shown(decode(JPEGS[0]).pixels)
    )


def test_a_large_scan_in_a_pdf_is_reduced_and_keeps_its_resolution(monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_PIXELS", 1000)
    photograph = decode(encoded(Image.new("L", (64, 48), 90), "PDF", resolution=400), reads_pdf=True)
    assert (photograph.pixels.shape, photograph.reduction, photograph.dpi) == ((24, 32, 3), 2, 400)
    assert (photograph.pixels == 90).all()


def test_a_page_of_text_among_scans_fails_alone():
    with pytest.raises(UnreadableImageError, match="not a scan"):
        decode(pdf(None, JPEGS[0]), 1, reads_pdf=True)


def test_whatever_else_a_folder_holds_is_counted(tmp_path):
    touch(tmp_path, "A_1.jpg", "A_2.CR2", "A_3.cr2", "A_4.orf", "A_5", "more.7z", "cut.zip", "cut.pdf")
    (tmp_path / "terms.pdf").write_bytes(pdf(None))
    (note,) = read(tmp_path).notes
    assert set(note.rpartition("left out: ")[2].rstrip(".").split("; ")) == {
        *("2 .cr2", "1 .orf", "1 without a suffix", "1 .7z", "1 .zip (damaged)"),
        *("1 .pdf (damaged or locked)", "1 .pdf (text, not scans)"),
    }


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.zip", archive(MEMBERS)[:-30], "not a ZIP archive that can be read"),
        ("a.zip", archive({"a.nef": b""}), r"the archive holds no JPEG.* 1 \.nef"),
        ("a.pdf", pdf(None), "text or drawings, not scans"),
        ("a.pdf", b"%PDF-1.7", "a PDF that cannot be read"),
        ("a", pdf(None), "a PDF, not a table"),
        ("a.tar.gz", b"", "Unpack it"),
    ],
    ids=range(6),
)
def test_a_source_that_cannot_be_read_is_called_what_it_is(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)
