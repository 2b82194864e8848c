import pickle
import threading

import pytest

from gdask.errors import GdaskError, InputError
from gdask.store.location import Location
from gdask.store.root import create_store, is_store
from tests.faults.processes import wait_until


@pytest.fixture(params=["disk", "s3"])
def location(request, tmp_path):
    place = request.getfixturevalue("bucket") if request.param == "s3" else f"{tmp_path}/a::b"
    return Location.of(f"{place}/my [1] störe*")


def test_files_are_written_listed_and_removed_whatever_the_stores_name(location):
    Location(location.url + "2").write("neighbour", b"")
    assert (location.listing(), location.children(), location.read("a")) == ({}, {}, None)
    location.write("a", b"old")
    location.write("a", b"new!")
    location.write_many({"b/c/d": b"1", "b/e": b""})
    assert location.read_many(["a", "absent", "b/c/d", "b/e"]) == [b"new!", None, b"1", b""]
    assert {name: entry.size for name, entry in location.listing().items()} == {"a": 4, "b/c/d": 1, "b/e": 0}
    location.remove(["b/c/d", "b/e", "absent"])
    assert list(location.children()) == ["a"]


def test_only_a_free_place_becomes_a_store(location):
    location.write(".DS_Store", b"")
    assert not is_store(location)
    location.write("thesis.docx", b"")
    with pytest.raises(InputError, match=r'not a gdask store, and it holds "thesis\.docx"'):
        is_store(location)
    location.remove(["thesis.docx"])
    create_store(location)
    assert is_store(location)
    location.write("zarr.json", location.read("zarr.json").replace(b'format": ', b'format": 9'))
    with pytest.raises(InputError, match="Upgrade gdask"):
        is_store(location)


def test_a_folder_made_in_a_buckets_console_is_free(bucket, s3_server):
    s3_server.files().call_s3("put_object", Bucket=bucket.removeprefix("s3://"), Key="store/", Body=b"")
    assert not is_store(Location.of(f"{bucket}/store"))


def test_a_password_in_the_address_is_refused_and_not_repeated():
    with pytest.raises(InputError, match=r"^s3://bucket/store: the address holds a password") as refusal:
        Location.of("s3://key:hunter2@bucket/store")
    assert "hunter2" not in str(refusal.value)


def test_no_credential_travels_with_a_location(bucket, s3_server):
    create_store(location := Location.of(bucket))
    assert s3_server.secret.encode() not in pickle.dumps(location)


def test_a_refusal_is_the_users_to_mend_and_is_not_waited_for(bucket):
    with pytest.raises(InputError, match="bucket does not exist"):
        create_store(Location(f"{bucket}-absent/store", patience=600))


def test_storage_that_is_away_is_waited_for_with_patience_and_never_taken_for_empty(
    bucket, s3_server, monkeypatch, caplog
):
    caplog.set_level("WARNING", "gdask")  # A local cluster of an earlier test silences pytest's handler.
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    hasty = Location.of(f"{bucket}/store")
    hasty.write("a", b"kept")
    s3_server.stop()
    for action in (hasty.listing, hasty.children, lambda: hasty.read("a")):
        with pytest.raises(GdaskError, match=f"{hasty.url}: Could not connect") as failure:
            action()
        assert not isinstance(failure.value, InputError)

    def come_back():
        wait_until(lambda: "Trying again" in caplog.text)
        s3_server.start()

    (restart := threading.Thread(target=come_back)).start()
    assert Location(hasty.url, patience=120).read("a") == b"kept"
    restart.join()
