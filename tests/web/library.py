"""A collection with everything that a catalogue can do to a page, and ways to serve it."""

import shutil
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import uvicorn
from fastapi.testclient import TestClient
from PIL import Image

from gdask.store.location import Location
from gdask.web.app import create_app
from gdask.web.security import Policy
from tests.catalogue.web import manifest

MARKUP = '<b id="made">x</b> & "y" #1/2?'
HEBREW, ARABIC = "כתב יד 12", "مخطوط ٣"
HEBREW_NOTE, ARABIC_NOTE = "פירוש לספר ויקרא, פרק 19.", "تفسير سفر اللاويين (قطعة)."
BLANK = "Scrap 1"
FORMULA = "=1+1"
CREDIT, LICENCE = "Photograph © The Open Library", "https://creativecommons.org/licenses/by/4.0/"
REMOTE_CREDIT = "Lent by a library on the web"
RESERVED_LINK = "https://reserved.example/item?id=7"

# The manuscripts of the demo collection, leaf by leaf. The loners that follow are L 1, L 2 and so on.
PSALTER = ["T-S 12.1", "T-S 12.2", "T-S 12.10", MARKUP]
LETTERS = [HEBREW, ARABIC, FORMULA]
PARTLY_KNOWN = ["ENA 1", "ENA 2", "ENA 3"]
RESERVED_PAIR = ["Open 1", "Reserved 1"]
FOLDER_PAIR = ["Folder 5", "Stray 1"]
# The first loner is another leaf of Folder 5.
NAMES = [*PSALTER, *LETTERS, *PARTLY_KNOWN, *RESERVED_PAIR, *FOLDER_PAIR, "Folder 5"]


@dataclass(frozen=True)
class Library:
    folder: Path
    sources: Path
    known: Path
    store: Path
    images: pd.DataFrame  # the catalogue, with the truth about each image

    def photographs(self, shelfmark):
        return [self.folder / name for name in self.images["image"][self.images["shelfmark"] == shelfmark]]


def lay_out(demo, folder, web):
    """Three sources: files that may be shown, files that may not, and a manifest on the site `web`."""
    shutil.copytree(demo / "images", folder / "images")
    (folder / "images" / "broken.jpg").write_bytes(b"not a picture")
    images = pd.read_csv(demo / "truth.csv")
    images = images.iloc[
        images["manuscript"].str.removeprefix("manuscript-").astype(int).argsort(kind="stable")
    ]
    numbers = images["shelfmark"].factorize()[0]
    images["shelfmark"] = [NAMES[n] if n < len(NAMES) else f"L {n - len(NAMES) + 1}" for n in numbers]
    images["leaf"] = ["2" if n == len(NAMES) - 1 else "1" for n in numbers]
    images["library"] = ["Northern" if n % 2 else "Southern" for n in numbers]
    images.loc[images["shelfmark"] == "Folder 5", "library"] = "Southern"
    notes = {HEBREW: HEBREW_NOTE, ARABIC: ARABIC_NOTE, MARKUP: MARKUP, "T-S 12.2": "Psalms 23"}
    images["subject"] = images["shelfmark"].map(notes)
    images["link"] = images["shelfmark"].map({"Reserved 1": RESERVED_LINK, MARKUP: "javascript:void(0)"})

    catalogue = images[["image", "shelfmark", "leaf", "side", "library", "subject", "link"]]
    reserved = catalogue["shelfmark"] == "Reserved 1"
    remote = catalogue["shelfmark"] == "Stray 1"
    services = {}
    for name, side in catalogue.loc[remote, ["image", "side"]].to_numpy():
        with Image.open(folder / name) as image:
            services[f"1{side[0]}"] = web.service(f"/{side}", 3, *image.size)
        web.put(f"/{side}/full/max/0/default.jpg", (folder / name).read_bytes())
    credit = {"label": {"en": ["Credit"]}, "value": {"en": [REMOTE_CREDIT]}}
    listed = web.put("/manifest.json", manifest(3, "Stray 1", services, requiredStatement=credit))
    broken = pd.DataFrame([{"image": "images/broken.jpg", "shelfmark": "Broken 1", "side": "recto"}])
    scrap = Image.new("RGB", (400, 400), (20, 60, 160))
    scrap.paste((205, 185, 150), (80, 60, 300, 340))
    scrap.save(folder / "images" / "scrap.png")
    blank = pd.DataFrame([{"image": "images/scrap.png", "shelfmark": BLANK, "side": "recto"}])
    pd.concat([catalogue[~reserved & ~remote], broken, blank]).to_csv(folder / "open.csv", index=False)
    catalogue[reserved].to_csv(folder / "reserved.csv", index=False)
    (folder / "sources.toml").write_text(
        f'[[source]]\npath = "open.csv"\ncredit = "{CREDIT}"\nrights = "{LICENCE}"\n'
        '[[source]]\npath = "reserved.csv"\ncredit = "All rights reserved"\nshow_pictures = false\n'
        f'[[source]]\npath = "{listed}"\n'
    )
    (folder / "known.csv").write_text("join\nENA 1 + ENA 2\n")
    return Library(folder, folder / "sources.toml", folder / "known.csv", folder / "store", images)


class Site(TestClient):
    def __init__(self, store, verdicts, **policy):
        super().__init__(create_app(Location.of(store), verdicts, Policy(**policy)), "http://127.0.0.1:8000")

    def data(self, path, **params):
        response = self.get(f"/api/{path}", params=params)
        assert response.status_code == 200, response.text
        return response.json()

    def judge(self, a, b, verdict, name="A", note="", leaves=("1", "1"), **options):
        pair = {"shelfmark_a": a, "leaf_a": leaves[0], "shelfmark_b": b, "leaf_b": leaves[1]}
        return self.post(
            "/api/verdicts", json=pair | {"verdict": verdict, "name": name, "note": note}, **options
        )

    def join_of(self, shelfmark):
        return self.data("fragment", shelfmark=shelfmark)["leaves"][0]["join"]


@contextmanager
def serving(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
