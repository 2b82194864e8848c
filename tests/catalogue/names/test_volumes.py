from collections import Counter

from gdask.catalogue.names.volumes import shelved


def test_a_shelfmark_is_shelved_in_its_volume_or_else_its_series():
    expected = {
        "T-S Ar.40.1": "T-S Ar.40",
        "T-S Ar.40.2": "T-S Ar.40",
        "T-S Ar. 40.58": "T-S Ar.40",
        "T-S NS J37": "T-S NS J",
        "ENA NS 76.660–665": "ENA NS 76",
        "T-S Ar.18(1).189": "T-S Ar.18(1)",
        "Moss. VIII,235.1-3": "Moss. VIII,235",
        "ALD-1-20": "ALD-1",
        "Halper 389": "Halper",
        "Halper 332.1": "Halper",
        "Halper 7 (formerly 9)": "Halper",
        "haggadah": "",
        "17": "",
    }
    assert dict(zip(expected, shelved(list(expected)), strict=True)) == expected


def test_real_shelfmarks_seldom_stand_alone_and_a_sparse_volume_stays_one(shared):
    every = (shared / "names" / "pgp-shelfmarks.txt").read_text().splitlines()
    headings = dict(zip(every, shelved(every), strict=True))
    assert list(Counter(headings.values()).values()).count(1) < len(every) / 50
    assert (headings["ENA 1055.27"], headings["Moss. VII,199.2"]) == ("ENA 1055", "Moss. VII")
