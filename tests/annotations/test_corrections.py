import pandas as pd
import pytest

from gdask.annotations.corrections import by_image, read_corrections
from gdask.errors import InputError

IMAGES = ["box 1/A_r.jpg", "box 1/B_r.jpg", "box 2/B_r.jpg", "box 2/Caf\u00e9.jpg"]


def corrections(tmp_path, text):
    (tmp_path / "fixes.csv").write_text(text, encoding="utf-8")
    found = by_image(read_corrections(str(tmp_path / "fixes.csv")), IMAGES)
    return {image: each.values for image, each in found.items()}


@pytest.mark.parametrize(
    "text",
    [
        "image,angle,line_pitch,region,status\nbox 1/A_r.jpg,-2.5,40,10 20 300 400,ok\n",
        'Status,Region,Line pitch,Angle,Image\nOK,"10, 20, 300, 400",40 px,−2.5°,a_r.JPG\n\n,,,,\n',
        "Fixes\n\nimage;angle;line_pitch;region;status\nbox 1\\A_r.jpg;-2,5;40,0;10 20 300 400;Ok\n",
        "image,angle,line_pitch,region,status\nA_r.jpg,-2.5,,,\nA_r.jpg,,40,10 20 300 400,ok\nb,,,,\n",
    ],
)
def test_a_table_as_people_type_it_gives_the_same_corrections(tmp_path, text):
    values = {"status": "ok", "angle": -2.5, "line_pitch": 40, "region": (10, 20, 300, 400)}
    assert corrections(tmp_path, text) == {"box 1/A_r.jpg": values}


def test_a_workbook_is_read_and_a_name_is_found_however_its_accents_are_composed(tmp_path):
    table = pd.DataFrame({"image": ["Cafe\u0301.jpg"], "pixels_per_mm": [11.81], "leaf": [2]})
    table.to_excel(tmp_path / "fixes.xlsx", index=False)
    (found,) = by_image(read_corrections(str(tmp_path / "fixes.xlsx")), IMAGES).values()
    assert (found.image, found.values) == (IMAGES[3], {"pixels_per_mm": 11.81, "leaf": "2"})


@pytest.mark.parametrize(
    ("column", "row", "message"),
    [
        ("angle", "C_r.jpg,5", "is not an image of the collection"),
        ("angle", "B_r.jpg,5", "could be box 1/B_r.jpg"),
        ("angle", ",5", "names no image"),
        ("angle", "A_r.jpg,400", "from -360 to 360"),
        ("angle", "A_r.jpg,inf", "must be a number"),
        ("line_pitch", "A_r.jpg,0", "from 4 to 2000"),
        ("pixels_per_mm", "A_r.jpg,-3", "must be a number"),
        ("status", "A_r.jpg,failed", "ok, blank or skipped"),
        ("region", "A_r.jpg,1 2 3", "x y width height"),
        ("region", "A_r.jpg,1 2 0 4", "x y width height"),
    ],
)
def test_a_wrong_row_is_named_with_its_cause(tmp_path, column, row, message):
    with pytest.raises(InputError, match=f"fixes.csv, row 3: .*{message}"):
        corrections(tmp_path, f"image,{column}\n\n{row}\n")


def test_rows_that_contradict_each_other_are_both_named(tmp_path):
    with pytest.raises(InputError, match=r"row 3: .*row 2 gives this image another angle"):
        corrections(tmp_path, "image,angle\nA_r.jpg,5\nbox 1/A_r.jpg,6\n")


def test_a_table_without_a_column_to_correct_is_refused(tmp_path):
    with pytest.raises(InputError, match='need the column "image"'):
        corrections(tmp_path, "image,remark\nA_r.jpg,crooked\n")
