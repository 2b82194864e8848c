"""The manifests' own commands, as processes. Only their addresses are changed, to ports on loopback."""

import re
import urllib.request
from contextlib import ExitStack, suppress

import yaml
from distributed import Client

from tests.deploy.manifests import DEPLOY, built, containers
from tests.faults.fixtures import SET, tables
from tests.faults.processes import Driver, Program, wait_until
from tests.programs import free_port

PORTS = ("8786", "8787", "8788", "8000")


def on_loopback(words, variables, ports):
    def changed(word):
        word = re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], word)
        word = re.sub(r"\$\{(\w+):-.*\}", lambda found: variables[found[1]], word)
        word = word.replace("/verdicts/", "")
        word = word.replace("0.0.0.0", "127.0.0.1").replace("//scheduler:", "//127.0.0.1:")
        return re.sub(rf"(?<![^:])({'|'.join(PORTS)})$", lambda found: str(ports[found[1]]), word)

    return [changed(word) for word in words]


def get(port, path):
    with suppress(OSError):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=30) as reply:
            return reply.read().decode()
    return None


def test_the_commands_finish_a_run_and_answer_their_probes(
    bucket, s3_server, undisturbed, expected, tmp_path
):
    objects, compose = built("kubernetes"), yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    kubernetes, operator = containers(objects), containers(built("operator"))
    (settings,) = (each["data"] for each in objects if each["kind"] == "ConfigMap")
    ports = {port: free_port() for port in PORTS}
    address = f"tcp://127.0.0.1:{ports['8786']}"
    variables = settings | {"DASK_SCHEDULER_ADDRESS": address, "DASK_WORKER_NAME": "operated", "WORKERS": "1"}
    environment = settings | s3_server.environment | {"DASK_CONFIG": str(DEPLOY / "dask.yaml")}
    photographs = settings["SOURCE"].rpartition("/")[0]
    s3_server.files().mkdir(photographs)
    images = expected["images"].iloc[[0, 2]]
    s3_server.files().pipe(settings["SOURCE"], images[["image", "shelfmark"]].to_csv(index=False).encode())
    for name in images["image"]:
        s3_server.files().pipe(f"{photographs}/{name}", (undisturbed / name).read_bytes())
    stack = ExitStack()

    def start(name, command, *more):
        command = [*on_loopback(command, variables, ports), *more]
        return stack.enter_context(Program(command, tmp_path / name, environment))

    def gdask(command, *more):
        program, *arguments = on_loopback(command, variables, ports)
        assert program == "gdask"
        driver = Driver([*arguments, *more], tmp_path, environment)
        stack.callback(driver.process.kill)
        return driver

    def probe(container):
        numbers = {port["name"]: ports[str(port["containerPort"])] for port in container["ports"]}
        asked = container.get("readinessProbe", container["livenessProbe"])["httpGet"]
        wait_until(lambda: get(numbers[asked["port"]], asked["path"]))

    with stack:
        assert start("bucket", compose["bucket"]["command"]).wait() == 0
        assert (
            kubernetes["scheduler"]["args"]
            == operator["scheduler"]["args"]
            == compose["scheduler"]["command"]
        )
        start("scheduler", kubernetes["scheduler"]["args"])
        probe(kubernetes["scheduler"])
        start("workers", kubernetes["workers"]["args"], "--host", "127.0.0.1")
        probe(kubernetes["workers"])
        gdask(kubernetes["run"]["args"], *SET).succeeds()
        found = tables(settings["STORE"])
        assert list(found["images"]["line_pitch"]) == list(images["line_pitch"])
        assert list(found["matches"]["query"]) == list(images["shelfmark"])

        # The others find the run finished, which spares this test from doing it three times.
        private = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"
        start("operated", operator["workers"]["args"], *private)
        start("composed", compose["worker"]["command"], *private)
        client = stack.enter_context(Client(address, set_as_default=False))
        wait_until(lambda: len(client.nthreads()) == 4)
        for command in (operator["run"]["args"], compose["run"]["command"]):
            assert "is complete" in gdask(command).succeeds()

        environment |= {each["name"]: each["value"] for each in kubernetes["serve"]["env"]}
        for command in (kubernetes["serve"]["args"], compose["serve"]["command"]):
            server = gdask(command)
            probe(kubernetes["serve"])
            assert images["shelfmark"][0] in get(ports["8000"], "/api/suggestions?q=ald")
            server.process.terminate()
            server.wait()
            assert "so it is read-only" in server.log
