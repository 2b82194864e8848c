import io
import json

import pandas as pd
import pytest
from PIL import Image
from pydantic import ValidationError

from gdask.catalogue.settings import CollectionSettings
from gdask.catalogue.sources.reader import read_source
from tests.web.library import CREDIT, FORMULA, HEBREW, HEBREW_NOTE, LETTERS, LICENCE, MARKUP, RESERVED_LINK


def manifest_of(site, shelfmark):
    return site.get(f"/joins/{site.join_of(shelfmark)}/manifest.json").json()


def paintings(canvas):
    return [annotation["body"] for annotation in canvas["items"][0]["items"]]


def test_a_joins_spreadsheet_has_its_members_as_text_with_their_data_and_credits(site):
    name = site.join_of(HEBREW)
    sheet = pd.read_excel(
        io.BytesIO(site.get(f"/joins/{name}/members.xlsx").content), engine="openpyxl"
    ).set_index("shelfmark")
    assert set(sheet.index) == set(LETTERS) and FORMULA in sheet.index
    assert sheet.loc[HEBREW, ["join", "subject", "credit", "rights"]].tolist() == [
        name,
        HEBREW_NOTE,
        CREDIT,
        LICENCE,
    ]


@pytest.mark.parametrize("shelfmark", [HEBREW, MARKUP, "Reserved 1", "Stray 1"])
def test_a_manifest_is_valid_and_has_no_property_that_the_schema_lacks(site, validate, shelfmark):
    manifest = manifest_of(site, shelfmark)
    assert validate(manifest) == manifest


@pytest.mark.parametrize("fault", [{"label": "plain"}, {"items": [{"type": "Canvas"}]}, {"id": "no address"}])
def test_the_validator_refuses_a_faulty_manifest(site, validate, fault):
    with pytest.raises(ValidationError):
        validate(manifest_of(site, HEBREW) | fault)


def test_a_manifest_paints_every_side_with_its_credit(site):
    manifest = manifest_of(site, HEBREW)
    labels = {canvas["label"]["none"][0] for canvas in manifest["items"]}
    assert labels == {f"{shelfmark} {side}" for shelfmark in LETTERS for side in ("recto", "verso")}
    assert manifest["rights"] == LICENCE.replace("https", "http")
    for canvas in manifest["items"]:
        assert CREDIT in canvas["requiredStatement"]["value"]["none"]
        [body] = paintings(canvas)
        assert Image.open(io.BytesIO(site.get(body["id"]).content)).size == (
            canvas["width"],
            canvas["height"],
        )


def test_a_manifest_links_to_what_is_reserved_and_keeps_catalogue_text_from_being_html(site):
    manifest = manifest_of(site, "Reserved 1")
    reserved = [canvas for canvas in manifest["items"] if "Reserved" in canvas["label"]["none"][0]]
    assert [(paintings(canvas), canvas["homepage"][0]["id"]) for canvas in reserved] == [
        ([], RESERVED_LINK)
    ] * 2
    assert (
        "rights" not in manifest and "All rights reserved" in manifest["requiredStatement"]["value"]["none"]
    )
    values = [entry["value"] for canvas in manifest_of(site, MARKUP)["items"] for entry in canvas["metadata"]]
    assert "&lt;b id" in str(values) and "<b" not in str(values)


def test_a_manifest_sends_viewers_to_the_librarys_own_image_service(site, web_site, tmp_path):
    (tmp_path / "join.json").write_text(json.dumps(manifest_of(site, "Stray 1")))
    urls = read_source(str(tmp_path / "join.json"), CollectionSettings()).images["url"]
    services = {url.partition("#")[0] for url in urls if url.startswith(web_site.url)}
    assert services == {f"{web_site.url}/{side}/info.json" for side in ("recto", "verso")}
