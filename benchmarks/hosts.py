"""Run a cluster as separate hosts, cut each one's link in turn, and check that the results stay the same.

python -m benchmarks.hosts WORK [--seconds N] [HOST ...]

The hosts are network namespaces on a switch of their own, which nothing else can reach. It needs root,
iproute2 and `make programs`.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from gdask.demo.collection import draw_collection
from tests.programs import program
from tests.s3 import S3Server

HOSTS = ("worker-1", "worker-2", "store", "driver", "scheduler")
ADDRESSES = {host: f"192.0.2.{number}" for number, host in enumerate(HOSTS, 1)}
SCHEDULER, S3 = f"tcp://{ADDRESSES['scheduler']}:8786", f"{ADDRESSES['store']}:9000"
DASK, GDASK = ([sys.executable, "-m", name] for name in ("dask", "gdask"))
BUCKET = "gdask"


class Network(ExitStack):
    """The hosts and their processes, which all go when it is closed."""

    def __init__(self, work: Path) -> None:
        super().__init__()
        self.work, self.workers = work, dict[str, subprocess.Popen]()
        self.environment = os.environ | S3Server(work).environment
        self.environment |= dict.fromkeys(["AWS_ENDPOINT_URL", "FSSPEC_S3_ENDPOINT_URL"], f"http://{S3}")
        self.environment |= dict.fromkeys(["NO_PROXY", "no_proxy"], ADDRESSES["store"])
        self.environment |= {
            "DASK_CONFIG": str(Path(__file__).parents[1] / "deploy" / "dask.yaml"),
            "MINIO_ROOT_USER": self.environment["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": self.environment["AWS_SECRET_ACCESS_KEY"],
            "MINIO_UPDATE": "off",
        }

    def wire(self) -> None:
        for host in ("switch", *HOSTS):
            subprocess.run(["ip", "netns", "add", _namespace(host)], check=True)
            self.callback(subprocess.run, ["ip", "netns", "delete", _namespace(host)])
        _ip("switch", "link add switch up type bridge")
        for host in HOSTS:
            _ip("switch", f"link add {host} up master switch type veth peer eth0 netns {_namespace(host)}")
            _ip(host, f"address add {ADDRESSES[host]}/24 dev eth0")
            _ip(host, "link set eth0 up")
            _ip(host, "link set lo up")

    def start(self, host: str, *command: object) -> subprocess.Popen:
        (scratch := self.work / host).mkdir(exist_ok=True)
        log = self.enter_context((self.work / f"{host}.log").open("a"))
        inside = ["ip", "netns", "exec", _namespace(host), *map(str, command)]
        environment = self.environment | {"TMPDIR": str(scratch)}
        process = self.enter_context(subprocess.Popen(inside, env=environment, stdout=log, stderr=log))
        self.callback(process.terminate)
        return process

    def start_servers(self) -> None:
        self.start("store", program("minio"), "server", self.work / "s3", "--address", S3)
        self.start("scheduler", *DASK, "scheduler", "--host", ADDRESSES["scheduler"], "--no-dashboard")

    def wait(self, process: subprocess.Popen, until: Callable[[], bool] = bool) -> int | None:
        """Wait for a process's status. Meanwhile keep workers running: Dask ends one that was cut off."""
        while process.poll() is None and not until():
            for host in HOSTS[:2]:
                if host not in self.workers or self.workers[host].poll() is not None:
                    self.workers[host] = self.start(host, *DASK, "worker", SCHEDULER, "--nthreads", 1)
            time.sleep(0.2)
        return process.returncode


def _namespace(host: str) -> str:
    return f"gdask-{os.getpid()}-{host}"


def _ip(host: str, command: str) -> None:
    subprocess.run(["ip", "-netns", _namespace(host), *command.split()], check=True)


def matches_of_a_run(network: Network, catalogue: Path, cut: str | None, seconds: float) -> bytes:
    """Run into a new store, with the link to `cut` down for a while once photographs are being read."""
    name, started = f"{cut or 'whole'}-{os.getpid()}", time.monotonic()
    store, out = f"s3://{BUCKET}/{name}", network.work / f"{name}.csv"
    command = [*GDASK, "run", catalogue, store, "--scheduler", SCHEDULER]
    run = network.start("driver", *command)
    if cut:
        network.wait(run, lambda: any((network.work / "s3" / BUCKET / name).glob("prepare/*/*/*")))
        _ip("switch", f"link set {cut} down")
        time.sleep(seconds)
        _ip("switch", f"link set {cut} up")
    statuses = [network.wait(run)]
    if statuses[0]:
        statuses.append(network.wait(network.start("driver", *command)))
    print(f"{cut or 'no cut'}: exit statuses {statuses} in {time.monotonic() - started:.0f} s", flush=True)
    if network.start("driver", *GDASK, "export", store, "matches", out).wait():
        sys.exit(f"No results; see {network.work / 'driver.log'}")
    return out.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("hosts", nargs="*", default=HOSTS[1:], help="whose links to cut")
    parser.add_argument("--seconds", type=float, default=90)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    (work / "s3" / BUCKET).mkdir(parents=True, exist_ok=True)
    catalogue = draw_collection(work / "photographs", [3, 3, 2, 1, 1, 1, 1])
    with Network(work) as network:
        network.wire()
        network.start_servers()
        expected = matches_of_a_run(network, catalogue, None, 0)
        for host in arguments.hosts:
            if matches_of_a_run(network, catalogue, host, arguments.seconds) != expected:
                sys.exit(f"The matches differ after the link to {host} was cut.")
    print("The matches are the same.")


if __name__ == "__main__":
    main()
