"""A real S3 server on loopback: the fixtures `s3_server` and `bucket`."""

import http.client
import os
import subprocess
import time
import uuid

import fsspec.config
import pytest
import s3fs

from tests.programs import free_port, program

STARTUP_SECONDS = 60


class S3Server:
    """MinIO. It keeps its port and its objects when it is stopped and started again."""

    def __init__(self, folder, key="testkey", secret="testsecret"):
        self.folder, self.key, self.secret = folder, key, secret
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self._process = None

    @property
    def environment(self):
        """What points a client at this server, and at nothing else."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "FSSPEC_S3_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def start(self):
        """Returns once the server answers. Does nothing if it is running."""
        if self._process is not None:
            return
        command = [program("minio"), "server", self.folder / "data", "--address", f"127.0.0.1:{self.port}"]
        command += ["--certs-dir", self.folder / "certs", "--quiet"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        environment |= {"MINIO_ROOT_USER": self.key, "MINIO_ROOT_PASSWORD": self.secret}
        environment |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        environment["MINIO_PROMETHEUS_AUTH_TYPE"] = "public"  # A benchmark counts the requests.
        log = self.folder / "minio.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        deadline = time.monotonic() + STARTUP_SECONDS
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                pytest.fail(f"MinIO did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def stop(self):
        """At once, as in an outage."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def files(self):
        """A file system with the server's keys, whatever the environment says."""
        return s3fs.S3FileSystem(
            key=self.key, secret=self.secret, endpoint_url=self.endpoint, use_listings_cache=False
        )

    def new_bucket(self):
        name = f"test-{uuid.uuid4().hex[:12]}"
        self.files().call_s3("create_bucket", Bucket=name)
        return f"s3://{name}"

    def _is_ready(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("minio"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """The URL of an empty bucket. This process, and those that it starts from now on, can reach it."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
        monkeypatch.delenv(name)
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    # fsspec reads its variables once, on import, and keeps each file system with the keys that it found.
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": s3_server.endpoint})
    s3fs.S3FileSystem.clear_instance_cache()
    s3_server.start()  # An earlier test may have left it stopped.
    yield s3_server.new_bucket()
    s3fs.S3FileSystem.clear_instance_cache()
