"""The manifests, before a real Kubernetes API server, which runs no pods."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
import yaml

from tests.deploy.manifests import DEPLOY, built, containers, pods
from tests.faults.processes import Program, wait_until
from tests.programs import INSTALLED, free_port, program

# Only its definitions are wanted. Installed in the environment, it would slow down every `dask` command.
OPERATOR = "dask-kubernetes==2026.3.0"
DEFINITIONS = "dask_kubernetes/operator/deployment/helm/dask-kubernetes-operator/crds/daskjob.yaml"


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    etcd, server, client, openssl = map(program, ("etcd", "kube-apiserver", "kubectl", "openssl"))
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, key, tokens = free_port(), folder / "accounts.key", folder / "tokens.csv"
    subprocess.run([openssl, "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    tokens.write_text("testtoken,tester,1,system:masters\n")
    storing = [etcd, "--data-dir=data", f"--listen-client-urls={clients}", f"--listen-peer-urls={peers}"]
    storing += [f"--advertise-client-urls={clients}", "--unsafe-no-fsync"]
    serving = [server, f"--etcd-servers={clients}", f"--secure-port={port}", f"--cert-dir={folder}"]
    serving += [
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
    ]
    serving += [f"--token-auth-file={tokens}", "--authorization-mode=RBAC"]
    serving += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]
    serving += [
        f"--service-account-issuer=https://127.0.0.1:{port}",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    # No controller is there to make a namespace's default account.
    serving += ["--disable-admission-plugins=ServiceAccount"]

    def call(*arguments, given=None):
        command = [client, f"--server=https://127.0.0.1:{port}", "--token=testtoken", f"--cache-dir={folder}"]
        command += [f"--kubeconfig={os.devnull}", f"--certificate-authority={folder / 'apiserver.crt'}"]
        given = given and yaml.safe_dump_all(given)
        return subprocess.run([*command, *arguments], input=given, text=True, capture_output=True)

    with ExitStack() as stack:
        stack.enter_context(Program(storing, folder / "etcd"))
        api = stack.enter_context(Program(serving, folder / "api"))
        wait_until(lambda: api.process.poll() is not None or "Serving securely" in api.log)
        assert api.process.poll() is None, api.log
        wait_until(lambda: call("get", "--raw=/readyz").returncode == 0)
        yield call


@pytest.fixture(scope="module")
def operator_definitions():
    folder = INSTALLED.parents[1] / OPERATOR.replace("==", "-")
    if not (folder / DEFINITIONS).exists():
        command = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", folder]
        if subprocess.run([*command, OPERATOR], capture_output=True).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {OPERATOR}, which pip cannot get")
    return folder / DEFINITIONS


def accepted(answer):
    assert (answer.returncode, answer.stderr) == (0, "")
    return answer.stdout


def try_pods(kubectl, objects):
    """As pods, which the namespace's restricted security level judges."""
    made = [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": name, "namespace": "gdask"},
            "spec": pod["spec"],
        }
        for name, pod in pods(objects).items()
    ]
    return kubectl("create", "--dry-run=server", "--filename=-", given=made)


def test_the_server_accepts_the_manifests_and_refuses_spoilt_ones(kubectl):
    objects = built("kubernetes")
    accepted(kubectl("apply", "--kustomize", DEPLOY / "kubernetes"))
    assert accepted(try_pods(kubectl, objects)).count("created") == 4

    accepted(kubectl("-n=gdask", "patch", "secret", "credentials", '--patch={"stringData": {"KEY": "mine"}}'))
    accepted(kubectl("apply", "--kustomize", DEPLOY / "kubernetes"))
    assert "KEY" in accepted(kubectl("-n=gdask", "get", "secret", "credentials", "--output=jsonpath={.data}"))

    containers(objects)["workers"]["securityContext"]["allowPrivilegeEscalation"] = True
    assert "violates PodSecurity" in try_pods(kubectl, objects).stderr
    containers(objects)["serve"]["readynessProbe"] = {}
    assert "unknown field" in try_pods(kubectl, objects).stderr


def test_the_server_accepts_the_dask_job_by_the_operators_own_definition(kubectl, operator_definitions):
    assert kubectl("create", "--filename", operator_definitions).returncode == 0
    wait_until(lambda: kubectl("get", "daskjobs").returncode == 0)
    accepted(kubectl("apply", "--kustomize", DEPLOY / "operator"))
    objects = built("operator")
    assert accepted(try_pods(kubectl, objects)).count("created") == 3
    containers(objects)["run"]["arguments"] = []
    assert "unknown field" in kubectl("apply", "--dry-run=server", "--filename=-", given=objects).stderr


def test_services_find_their_pods_and_only_the_cluster_reaches_dask():
    objects = built("kubernetes")

    def selected(labels):
        return {
            name for name, pod in pods(objects).items() if labels.items() <= pod["metadata"]["labels"].items()
        }

    services = {each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == "Service"}
    assert set(services) == {"scheduler", "serve"}
    for name, service in services.items():
        assert selected(service["selector"]) == {name}
        ports = {port["name"] for port in containers(objects)[name]["ports"]}
        assert {port["targetPort"] for port in service["ports"]} <= ports
    (policy,) = (each["spec"] for each in objects if each["kind"] == "NetworkPolicy")
    ((allowed,),) = (rule["from"] for rule in policy["ingress"])
    assert selected(policy["podSelector"]["matchLabels"]) == {"scheduler", "workers", "run"}
    assert selected(allowed["podSelector"]["matchLabels"]) == {"scheduler", "workers", "run"}
