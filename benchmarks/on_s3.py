"""Times `gdask run` against MinIO on loopback, and counts what it asks for and stores."""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from urllib.request import urlopen

import pandas as pd

from benchmarks.memory import MemoryWatch
from tests.s3 import S3Server

METRICS_SECONDS = 12  # MinIO keeps its counts for ten


def timed_run(server: S3Server, *arguments: str) -> str:
    """Run with these arguments, and say what it took: time, memory and requests."""
    requests = _requests(server)
    before, started = os.times(), time.perf_counter()
    with subprocess.Popen(_command("run", *arguments), env=_environment(server)) as process:
        watch = MemoryWatch(process.pid)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    seconds = time.perf_counter() - started
    spent = f"{seconds:.0f} s, {cpu:.0f} s of CPU; {watch}; {dict(_requests(server) - requests)}"
    if process.returncode:
        sys.exit(f"The run stopped after {spent}")
    return spent


def report_store(server: S3Server, store: str) -> None:
    """Print the store's status, and each step's objects and bytes."""
    print(subprocess.check_output(_command("status", store), env=_environment(server), text=True))
    sizes = pd.Series(server.files().du(store, total=False))
    by_step = sizes.groupby(lambda name: name.split("/")[1]).agg(["size", "sum"])
    print(by_step.set_axis(["objects", "bytes"], axis=1).query("objects > 1").T.to_string(), flush=True)


def _command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "gdask", *arguments]


def _environment(server: S3Server) -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if not name.startswith("AWS_")
    } | server.environment


def _requests(server: S3Server) -> Counter[str]:
    time.sleep(METRICS_SECONDS)
    with urlopen(f"{server.endpoint}/minio/v2/metrics/cluster") as answer:
        counts = re.findall(r'minio_s3_requests_total\{api="(\w+)".*\} (\S+)', answer.read().decode())
    return Counter({kind: int(float(count)) for kind, count in counts})
