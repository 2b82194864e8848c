import json

import fsspec
import pandas as pd
import pytest
import s3fs
from PIL import Image

from gdask.catalogue import photographs
from gdask.catalogue.photographs import read_photograph
from gdask.errors import GdaskError, InputError, UnreadableImageError
from gdask.io import retry
from gdask.io.access import Access
from gdask.io.listing import has_changed
from gdask.io.table_writer import write_table
from gdask.pipeline.stages.catalogue import Request, plan_run
from gdask.store.location import Location
from tests.catalogue.files import column, encoded, picture, read, rows, save
from tests.faults.relay import Relay
from tests.s3 import S3Server

PNG = encoded(picture())


def put(server, bucket, files):
    server.files().pipe({f"{bucket}/{name}": data for name, data in files.items()})


def all_readable(catalogue):
    reached = [(url, catalogue.access[int(number)]) for url, number in rows(catalogue, "url", "access")]
    return all((read_photograph(*each).pixels == picture()).all() for each in reached)


def make_public(server, bucket, *actions):
    name = bucket.removeprefix("s3://")
    resources = [f"arn:aws:s3:::{name}", f"arn:aws:s3:::{name}/*"]
    rule = {"Effect": "Allow", "Principal": "*", "Action": actions, "Resource": resources}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    server.files().call_s3("put_bucket_policy", Bucket=name, Policy=policy)


@pytest.fixture
def wrong_keys(bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not the secret")


@pytest.mark.parametrize("prefix", ["", "/", "/scans", "/scans/"])
def test_a_bucket_is_listed_like_a_folder(s3_server, bucket, prefix):
    names = ("ENA_1_002_r.png", "box/ENA_1_002_v.png", "א [1] 50%+#?.png", "._ENA_1_002_r.png", "Thumbs.db")
    put(s3_server, bucket, {f"scans/{name}": PNG for name in names})
    catalogue = read(bucket + prefix)
    assert [name.removeprefix("scans/") for name in column(catalogue, "image")] == list(names[:3])
    assert all_readable(catalogue)


def test_a_new_or_changed_object_shows_in_the_next_listing(s3_server, bucket):
    put(s3_server, bucket, {"A_1.png": PNG, "A_2.png": b"old"})
    before = column(read(bucket), "stamp")
    put(s3_server, bucket, {"A_2.png": b"new", "A_3.png": PNG})
    after = column(read(bucket), "stamp")
    assert (after[0], after[2]) == (before[0], before[0])
    assert after[1] != before[1]


@pytest.mark.parametrize("folders", [2, 60])
def test_a_catalogue_in_a_bucket_finds_its_images(s3_server, bucket, folders):
    table = "image,shelfmark\n" + "".join(f"../{n}/a.png,A {n}\n" for n in range(folders))
    put(s3_server, bucket, {"lists/c.csv": table.encode(), "0/a.png": PNG})
    assert column(read(f"{bucket}/lists/c.csv"), "status") == ["", *["failed"] * (folders - 1)]


def test_a_large_object_is_read_in_blocks(s3_server, bucket, monkeypatch):
    monkeypatch.setattr(photographs, "SPOOL_BYTES", 4000)
    put(s3_server, bucket, {"A_1.png": PNG})
    assert all_readable(read(bucket))


def test_other_file_systems_are_sources_too():
    fsspec.filesystem("memory").pipe("/gdask-scans/A_1.png", PNG)
    assert all_readable(read("memory://gdask-scans"))


def test_an_empty_object_fails_for_good(s3_server, bucket):
    put(s3_server, bucket, {"A_1.png": b""})
    with pytest.raises(UnreadableImageError, match="the file is empty") as failure:
        read_photograph(f"{bucket}/A_1.png", Access())
    assert not failure.value.transient


def test_pages_of_remote_tiffs_are_counted_on_request(s3_server, bucket):
    pages = encoded(picture(), "TIFF", save_all=True, append_images=[Image.fromarray(picture())])
    put(s3_server, bucket, {"A_1.tif": pages})
    catalogue = read(bucket, count_remote_pages=True)
    assert column(catalogue, "image") == ["A_1.tif#page=1", "A_1.tif#page=2"]
    assert all_readable(catalogue)


def test_a_source_has_its_own_endpoint_and_profile(s3_server, bucket, tmp_path, monkeypatch):
    other = S3Server(tmp_path, "otherkey", "othersecret")
    other.start()
    try:
        theirs = other.new_bucket()
        put(other, theirs, {"B_1.png": PNG})
        put(s3_server, bucket, {"A_1.png": PNG})
        keys = "[partner]\naws_access_key_id = otherkey\naws_secret_access_key = othersecret\n"
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(save(tmp_path / "keys", keys)))
        sources = f"[[source]]\npath = '{bucket}'\n[[source]]\npath = '{theirs}'\n"
        sources += f"endpoint = '{other.endpoint}'\nprofile = 'partner'\n"
        catalogue = read(save(tmp_path / "all.toml", sources))
        assert column(catalogue, "shelfmark") == ["A 1", "B 1"]
        assert all_readable(catalogue)
        edited = catalogue.editable().to_csv(index=False)
        assert "othersecret" not in edited
        assert all_readable(read(save(tmp_path / "edited.csv", edited)))
    finally:
        other.stop()


def test_a_public_bucket_needs_no_keys(s3_server, bucket, wrong_keys):
    put(s3_server, bucket, {"A_1.png": PNG})
    make_public(s3_server, bucket, "s3:GetObject", "s3:ListBucket")
    for source in (bucket, f"{bucket}/A_1.csv"):
        with pytest.raises(InputError, match=r"collection\.anonymous"):
            read(source)
    assert all_readable(read(bucket, anonymous=True))


def test_a_catalogue_reaches_a_public_bucket_that_cannot_be_listed(s3_server, bucket, wrong_keys, tmp_path):
    put(s3_server, bucket, {"a.png": PNG})
    make_public(s3_server, bucket, "s3:GetObject")
    assert all_readable(
        read(save(tmp_path / "c.csv", f"image,shelfmark\n{bucket}/a.png,A\n"), anonymous=True)
    )


def test_a_wrong_bucket_prefix_or_profile_is_the_users_fault(bucket, tmp_path):
    profile = save(tmp_path / "all.toml", f"[[source]]\npath = '{bucket}'\nprofile = 'nobody'")
    for source, message in ((f"{bucket}-x", "no such"), (f"{bucket}/x", "no such"), (profile, "nobody")):
        with pytest.raises(InputError, match=message):
            read(source)


def test_an_outage_is_a_passing_failure_and_nobodys_fault(s3_server, bucket, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    put(s3_server, bucket, {"A_1.png": PNG})
    catalogue = read(bucket)
    s3_server.stop()
    with pytest.raises(UnreadableImageError) as failure:
        all_readable(catalogue)
    assert failure.value.transient
    with pytest.raises(GdaskError) as failure:
        read(bucket)
    assert not isinstance(failure.value, InputError)
    s3_server.start()
    assert all_readable(catalogue)


@pytest.mark.parametrize("variable", ["AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID"])
def test_wrong_keys_for_a_catalogues_images_are_the_users_fault(
    s3_server, bucket, tmp_path, monkeypatch, variable
):
    put(s3_server, bucket, {"a.png": PNG})
    monkeypatch.setenv(variable, "wrong")
    with pytest.raises(InputError, match=r"(signature|Access Key Id).* Check the credentials"):
        read(save(tmp_path / "c.csv", f"image,shelfmark\n{bucket}/a.png,A\n"))


def test_an_outage_during_listing_is_waited_for(s3_server, bucket, monkeypatch, caplog):
    put(s3_server, bucket, {"A_1.png": PNG})
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    monkeypatch.setattr(retry, "PAUSE_SECONDS", 0)
    with Relay(s3_server.port) as relay:
        monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": f"http://127.0.0.1:{relay.port}"})
        relay.refuses = lambda data: b"list-type" in data and "Trying again" not in caplog.text
        plan = plan_run(Request(bucket), Location("memory://no-store", patience=60))
    assert "Trying again for 60 seconds" in caplog.text
    assert column(plan.catalogue, "image") == ["A_1.png"]


def test_uploads_carry_no_checksum_that_a_server_may_not_know(s3_server, bucket, monkeypatch):
    sent = []
    with Relay(s3_server.port) as relay:
        monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": f"http://127.0.0.1:{relay.port}"})
        relay.refuses = sent.append
        Location.of(bucket).write("a", b"1")
        write_table([pd.DataFrame({"a": [1]})], f"{bucket}/a.csv", 1, "")
    assert sum(data.startswith(b"PUT") for data in sent) == 2
    assert b"x-amz-sdk-checksum-algorithm" not in b"".join(sent).lower()


def test_a_replaced_object_is_told_from_the_listed_one(s3_server, bucket):
    put(s3_server, bucket, {"A_1.png": b"old"})
    (listed,) = rows(read(bucket), "url", "stamp")
    assert not has_changed(*listed, Access())
    put(s3_server, bucket, {"A_1.png": b"new"})
    assert has_changed(*listed, Access())
