import json

import pytest

from tests.catalogue.files import column, read, rows, save
from tests.catalogue.web import canvas, manifest

HEBREW = "טיילור-שכטר 12.1"


def catalogue_of(folder, version, labels, **more):
    document = manifest(version, "A", {}) | more
    canvases = document["items"] if version == 3 else document["sequences"][0]["canvases"]
    for number, label in enumerate(labels or ["1r"]):
        canvases.append(canvas(version, "", f"http://127.0.0.1/{number:02}.jpg") | {"label": label})
    return read(save(folder / "m.json", json.dumps(document)))


def places(catalogue):
    return [f"{leaf}:{side[:1]}" for _, leaf, side in sorted(rows(catalogue, "image", "leaf", "side"))]


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        ("76a|76b|fol. 77a", "76:r|76:v|77:r"),
        ("76א|76ב", "76:r|76:v"),
        ("1r|1v|1 bis r|1 bis v|1*r|1*v", "1:r|1:v|1 bis:r|1 bis:v|1*:r|1*:v"),
        ("ii r|ii v|[3]r|[3]v|4 r°|4 v°", "ii:r|ii:v|3:r|3:v|4:r|4:v"),
        ('דף ג ע"א|דף ג ע״ב', "דף ג:r|דף ג:v"),
        ("Piece 1, front|Piece 1, back", "Piece 1:r|Piece 1:v"),
        (
            "1r (part 1)|1v (part 1)|1r (part 2)|1v (part 2)",
            "1 (part 1):r|1 (part 1):v|1 (part 2):r|1 (part 2):v",
        ),
        ("1r (part 1)|1r (part 2)", "1 (part 1):r|1 (part 2):r"),
        ("recto (1)|recto (2)|verso (1)|verso (2)", "1:r|2:r|1:v|2:v"),
        ("1r|1r (ultraviolet)|1v", "1:r|1:r|1:v"),
        ("recto|verso|recto|verso", "1:r|1:v|2:r|2:v"),
        ("1r|1v|2r|1r|1v", "1:r|1:v|2:r|1 (2):r|1 (2):v"),
        ("MS. 7 fol. 1r|MS. 7 fol. 1v 29:44", "MS. 7 fol. 1:r|MS. 7 fol. 1:v"),
    ],
)
def test_labels_give_leaves_and_sides(tmp_path, labels, wanted):
    catalogue = catalogue_of(tmp_path, 2, labels.split("|"))
    assert places(catalogue) == wanted.split("|")
    assert "no single side" not in " ".join(catalogue.notes)


@pytest.mark.parametrize(
    "labels",
    [
        "p. 1|p. 2",
        "1v-2r|2v–3r|ff. 3v/4r|4r-v|5 verso and 6 recto|recto & verso",
        "76b-77a|77b-78a",
        "76a|76b|76c",
        "recto|recto|verso|verso",
    ],
)
def test_labels_that_name_no_single_side_pool_nothing_and_get_a_message(tmp_path, labels):
    catalogue = catalogue_of(tmp_path, 2, labels := labels.split("|"))
    assert set(column(catalogue, "side")) == {""}
    assert len(set(column(catalogue, "leaf"))) == len(labels)
    assert f'no single side is named on {len(labels)} canvases: "{labels[0]}" in A' in catalogue.notes[0]


def test_beside_rectos_and_versos_a_and_b_are_inserted_leaves(tmp_path):
    assert places(catalogue_of(tmp_path, 2, ["75r", "75v", "76a", "76b"])) == ["75:r", "75:v", "76a:", "76b:"]


@pytest.mark.parametrize(
    ("version", "both"),
    [
        (3, lambda hebrew, other: {"he": [hebrew], "en": [other]}),
        (3, lambda hebrew, other: {"he": [hebrew], "en-GB": [other]}),
        (3, lambda hebrew, other: {"none": [hebrew], "de": [other]}),
        (3, lambda hebrew, other: {"none": [hebrew, other]}),
        (
            2,
            lambda hebrew, other: [
                {"@value": hebrew, "@language": "he"},
                {"@value": other, "@language": "en"},
            ],
        ),
        (
            2,
            lambda hebrew, other: [
                {"@value": hebrew, "@language": "he"},
                {"@value": other, "@language": "fr"},
            ],
        ),
        (2, lambda hebrew, other: [hebrew, other]),
        (2, lambda hebrew, other: f"\u200f{hebrew} / {other}"),
    ],
)
def test_two_languages_hebrew_first(tmp_path, version, both):
    labels = [both("דף א פנים", "1r"), both("דף א אחור", "1v")]
    metadata = [{"label": both("מספר מדף", "Shelfmark"), "value": both(HEBREW, "T-S 12.1")}]
    for more in ({"metadata": metadata}, {"label": both(HEBREW, "T-S 12.1")}):
        catalogue = catalogue_of(tmp_path, version, labels, **more)
        assert rows(catalogue, "shelfmark", "leaf", "side") == [
            ("T-S 12.1", "1", "recto"),
            ("T-S 12.1", "1", "verso"),
        ]
