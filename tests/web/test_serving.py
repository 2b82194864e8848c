import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import fsspec
import httpx2
import pandas as pd
import pytest

import gdask
from gdask.annotations.verdict_file import default_path
from gdask.errors import InputError
from gdask.web.app import load_current_run
from gdask.web.security import Policy
from gdask.web.server import serve
from tests.web.library import ARABIC, HEBREW, Site


def test_the_command_keeps_verdicts_beside_the_store_and_they_survive_a_kill(library, tmp_path):
    store = shutil.copytree(library.store, tmp_path / "store")
    command = [sys.executable, "-m", "gdask", "serve", store, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            with httpx2.Client(base_url=address, trust_env=False, timeout=60) as web:
                assert web.head("/").status_code == 200
                assert Site.judge(web, HEBREW, ARABIC, "same scribe").status_code == 201
        finally:
            process.kill()
    restarted = Site(store, tmp_path / "store.verdicts.sqlite")
    assert [each["verdict"] for each in restarted.data("verdicts")["verdicts"]] == ["same scribe"]


def test_judging_improves_the_next_run_which_the_open_workbench_takes_up(library, client, tmp_path):
    store = shutil.copytree(library.store, tmp_path / "store")
    site = Site(store, tmp_path / "verdicts.sqlite")
    site.judge("Open 1", "Reserved 1", "no")
    site.judge("L 1", "Folder 5", "same manuscript", leaves=("1", "2"))
    site.judge("L 2", "L 3", "same scribe")
    (tmp_path / "verdicts.csv").write_bytes(site.get("/verdicts.csv").content)
    results = gdask.run(library.sources, store, joins=tmp_path / "verdicts.csv", client=client)
    load_current_run(site.app)

    assert site.data("overview")["run"]["id"] == results.run
    assert site.join_of("Open 1") is site.join_of("L 2") is None
    join = site.data("join", join=site.join_of("L 1"))
    assert (join["title"], join["standing"]) == ("Folder 5, leaf 2 + L 1", "known")
    assert [each["verdict"] for each in join["links"][0]["verdicts"]] == ["same manuscript"]


def test_a_store_in_a_bucket_is_served(library, bucket, site, tmp_path):
    paths = site.app.state.workbench.run_index.reader.run.paths
    read = [
        "manifest",
        paths.leaves,
        paths.measure,
        paths.joins,
        paths.fits,
        paths.changes,
        *paths.compare,
        paths.records,
        *paths.group,
        *paths.prepare,
    ]
    files = [*library.store.glob("*.json"), *(f for part in read for f in (library.store / part).rglob("*"))]
    named = {f"{bucket}/store/{f.relative_to(library.store)}": f.read_bytes() for f in files if f.is_file()}
    fsspec.filesystem("s3").pipe(named)
    remote = Site(f"{bucket}/store", tmp_path / "verdicts.sqlite")
    answer = remote.data("fragment", shelfmark=HEBREW)
    assert answer == site.data("fragment", shelfmark=HEBREW)
    preview = answer["leaves"][0]["sides"][0]["preview"]
    assert remote.get(preview).content == site.get(preview).content
    assert default_path("s3://a/b/c") == Path("a-b-c.verdicts.sqlite")


def test_damage_to_the_store_is_explained_but_its_paths_are_not_published(library, tmp_path):
    store = shutil.copytree(library.store, tmp_path / "store")
    own, public = (Site(store, tmp_path / "verdicts", host=host) for host in ("127.0.0.1", "0.0.0.0"))
    shutil.rmtree(store / "compare")
    (store / "current.json").write_text("{")
    load_current_run(own.app)
    replies = [site.get("/api/fragment?shelfmark=ENA 1") for site in (own, public)]
    assert [(reply.status_code, str(store) in reply.text) for reply in replies] == [(503, True), (503, False)]


def test_a_collection_without_any_writing_still_has_its_pages(client, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"")
    pd.DataFrame({"image": ["a.jpg"], "shelfmark": ["A 1"]}).to_csv(tmp_path / "catalogue.csv", index=False)
    gdask.run(tmp_path / "catalogue.csv", tmp_path / "store", client=client)
    site = Site(tmp_path / "store", tmp_path / "verdicts.sqlite")
    pages = "/", "/discoveries", "/joins", "/images", "/browse", "/browse?where=lines>1", "/changes"
    for path in (*pages, "/verdicts.csv?known=true", "/search?q=a1"):
        assert site.get(path).status_code == 200


def test_a_missing_store_a_busy_port_and_a_bad_file_are_the_users_to_mend(library, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for store, verdicts, fault in [
            (tmp_path / "none", tmp_path / "verdicts", "no store here"),
            (library.store, tmp_path / "none" / "verdicts", "Name another file with --verdicts"),
            (library.store, tmp_path / "verdicts", "is in use"),
        ]:
            with pytest.raises(InputError, match=fault):
                serve(str(store), taken.getsockname()[1], verdicts, Policy(), print)
