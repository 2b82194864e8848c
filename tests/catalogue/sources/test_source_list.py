import pytest

from gdask.errors import InputError
from tests.catalogue.files import column, read, rows, save, touch

LIST = """
credit = "The consortium"

[[source]]
path = "jts"
convention = "JTS"

[[source]]
path = "oxford/catalogue.csv"
library = "Bodleian"
show_pictures = false

[[source]]
path = "paris"
library = "Alliance"
pattern = '(?P<shelfmark>.+)-(?P<side>[12])'
aliases = { AIN = "AIU" }
"""


def test_each_source_has_its_own_library_and_settings(tmp_path):
    touch(tmp_path, "jts/ENA_1_002_r.jpg", "oxford/1.jpg", "paris/AIN_7-2.jpg")
    save(tmp_path / "oxford/catalogue.csv", "image,shelfmark,credit\n1.jpg,MS 3,© Oxford\n")
    catalogue = read(save(tmp_path / "all.toml", LIST.replace("\n", "\r\n"), "utf-8-sig"))
    assert rows(catalogue, "shelfmark", "side", "library", "credit") == [
        ("AIU 7", "verso", "Alliance", "The consortium"),
        ("ENA 1.2", "recto", "JTS", "The consortium"),
        ("MS 3", "", "Bodleian", "© Oxford"),
    ]
    shown = [catalogue.access[int(number)].show_pictures for number in column(catalogue, "access")]
    assert shown == [True, True, False]


def test_two_libraries_that_use_one_shelfmark_keep_their_fragments_apart(tmp_path):
    touch(tmp_path, "a/MS_12_r.jpg", "b/MS_12_r.jpg")
    named = "[[source]]\npath = 'a'\nlibrary = 'Geneva'\n[[source]]\npath = 'b'\nlibrary = 'Vienna'\n"
    assert rows(read(save(tmp_path / "named.toml", named)), "image", "shelfmark") == [
        ("MS_12_r.jpg", "Geneva MS 12"),
        ("MS_12_r.jpg (2)", "Vienna MS 12"),
    ]
    unnamed = read(save(tmp_path / "unnamed.toml", "sources = ['a', 'b']"))
    assert column(unnamed, "shelfmark") == ["MS 12", "MS 12 (source 2)"]
    assert "Give each source its library" in unnamed.notes[0]


def test_sources_that_overlap_list_a_file_once(tmp_path):
    touch(tmp_path, "all/A_1_r.jpg", "all/new/A_2_r.jpg", "all/new/A_3.jpg")
    catalogue = read(save(tmp_path / "all.toml", "sources = ['all', 'all/new']"))
    assert column(catalogue, "shelfmark") == ["A 1", "A 2", "A 3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no source"),
        ('[[source]]\npath = "C:\\scans"', "not valid TOML.*single quotes"),
        ("[[source]]\npath = 'a'\nlibary = 'x'", 'source 1: unknown key "libary". Did you mean "library"'),
        ("[[source]]\npath = 'a'\n[[source]]\nlibrary = 'x'", "source 2: needs one path"),
        ("[[source]]\npath = 'a'\nconvention = 'vatican'", "source 1: convention: .*'jts'"),
        ("[[source]]\npath = 'a'\nsecret_key = 'x'", "Name a credential profile"),
        ("[[source]]\npath = 12", "path must be text"),
        ("sources = ['a', 'gone']", "gone: no such file or folder"),
        ("sources = ['all.toml']", "cannot name another list"),
    ],
    ids=range(9),
)
def test_a_faulty_list_is_explained(tmp_path, content, message):
    touch(tmp_path, "a/A_1.jpg")
    with pytest.raises(InputError, match=message):
        read(save(tmp_path / "all.toml", content))
