import re

import natsort
import pytest

from gdask.catalogue.names.shelfmarks import ShelfmarkIndex, in_natural_order
from gdask.errors import InputError

HELD = [
    "T-S Ar.48.211",
    "T-S NS 120.2",
    "T-S NS 120.25",
    "T-S NS 12.02",
    "T-S NS 1202",
    "T-S 12.10",
    "Bodl. MS heb. d 64/93",
    "MS L596, fol. 39",
    "ENA 3503a.9",
    "ENA 3503.A.9",
    "Lévi 3",
    "כתב יד 7",
]


@pytest.fixture(params=["new", "used"])
def index(request):
    """The first look-up takes a shorter way than later ones."""
    index = ShelfmarkIndex(HELD)
    if request.param == "used":
        index.suggest("t")
    return index


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("Ms. T-S Ar. 48.211", "T-S Ar.48.211"),
        ("ts ar 48.211", "T-S Ar.48.211"),
        ("T_S_Ar_48_211", "T-S Ar.48.211"),
        ("\u200fT–S\xa0Ar 048/0211 ", "T-S Ar.48.211"),
        ("tsns120.2", "T-S NS 120.2"),
        ("ts ns 12 2", "T-S NS 12.02"),
        ("ts ns 1202", "T-S NS 1202"),
        ("MS. Heb. d. 64/93", "Bodl. MS heb. d 64/93"),
        ("Bodleian MS Heb d 64.93", "Bodl. MS heb. d 64/93"),
        ("L596.39", "MS L596, fol. 39"),
        ("levi 3", "Lévi 3"),
        ("כתב-יד 07", "כתב יד 7"),
        ("ENA 3503a.9", "ENA 3503a.9"),
    ],
)
def test_look_up_ignores_the_way_of_typing(index, typed, found):
    assert index.find(typed) == found


@pytest.mark.parametrize("typed", ["T-S 12.1", "T-S NS 120.20", "T-S NS 1.202", "T-S NS 120", "", "ms"])
def test_look_up_keeps_the_boundaries_of_numbers(index, typed):
    with pytest.raises(InputError, match="has no shelfmark"):
        index.find(typed)


def test_an_ambiguous_shelfmark_lists_the_choices(index):
    with pytest.raises(InputError, match=r"could be ENA 3503\.A\.9; ENA 3503a\.9"):
        index.find("ena 3503 a 9")


def test_a_slip_is_answered_with_the_nearest(index):
    with pytest.raises(InputError, match=r"The nearest: T-S Ar\.48\.211;"):
        index.find("T-S Ar.48.212")


def test_suggestions_begin_with_the_exact_match_and_go_on_in_order(index):
    assert index.suggest("ts ns 120") == ["T-S NS 120.2", "T-S NS 120.25", "T-S NS 1202"]
    assert index.suggest("ts ns 120", limit=1) == ["T-S NS 120.2"]
    assert index.suggest("64/9") == ["Bodl. MS heb. d 64/93"]
    assert index.suggest("...") == index.suggest("zz") == []


def test_lists_sort_as_natsort_does():
    shelfmarks = [f"{s} {a}.{b}" for s in ("T-S", "ENA") for a in (100, 9, 10) for b in ("2b", 11, "2a", 2)]
    assert in_natural_order(shelfmarks) == natsort.natsorted(shelfmarks)


def test_every_pgp_shelfmark_is_found_however_it_is_typed(shared):
    every = (shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines()
    index, ambiguous = ShelfmarkIndex(every), set()
    for shelfmark in every:
        assert index.choices(shelfmark) == [shelfmark]
        padded = re.sub(r"\d+", lambda number: number[0].zfill(5), shelfmark)
        for typed in (f"Ms. {shelfmark}", shelfmark.swapcase(), re.sub(r"\W+", "_", padded)):
            choices = index.choices(typed)
            assert shelfmark in choices
            ambiguous.update(choices[1:] and choices)
    # Four items that PGP itself spells in two ways.
    assert len(ambiguous) == 8


SEARCHED = [*HELD, "Halper 389", "Halper 3890", "ENA NS 76.660–665", "ENA NS 76.666", "ALD-600-700", "A+B 1"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("Bodleian", ["Bodl. MS heb. d 64/93"]),
        ("Bodleian Library, MS. Hebrew d. 64", ["Bodl. MS heb. d 64/93"]),
        ("Taylor-Schechter 48", ["T-S Ar.48.211"]),
        ("tsns 120", ["T-S NS 120.2", "T-S NS 120.25"]),
        ("0389", ["Halper 389"]),
        ("662", ["ENA NS 76.660–665"]),
        ("ena 76.665", ["ENA NS 76.660–665"]),
        ("660-665", ["ENA NS 76.660–665"]),
        ("664–70", ["ENA NS 76.660–665", "ENA NS 76.666"]),
        ("93/64", []),
        ("Halper 662", []),
        ("LEVI", ["Lévi 3"]),
        ("...", []),
    ],
)
def test_a_search_finds_words_abbreviations_and_numbers_within_ranges(typed, found):
    index = ShelfmarkIndex(SEARCHED)
    assert [index.in_order[at] for at in index.search(typed)] == found
    assert set(found) <= set(index.suggest(typed))


def test_plus_parts_shelfmarks_unless_one_has_it():
    index = ShelfmarkIndex(SEARCHED)
    assert index.parts("Halper 389+a + b 1 + Lévi 3 +") == ["Halper 389", "a + b 1", "Lévi 3"]
    assert index.parts(" + ") == []
