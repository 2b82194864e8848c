"""What the files in deploy/ say."""

import subprocess

import yaml

from tests.faults.processes import ROOT
from tests.programs import program

DEPLOY = ROOT / "deploy"


def built(name):
    text = subprocess.check_output([program("kustomize"), "build", DEPLOY / name], text=True)
    return list(yaml.safe_load_all(text))


def pods(objects):
    """Each pod's template, by name."""
    found = {}
    for each in objects:
        if each["kind"] in ("Deployment", "Job"):
            found[each["metadata"]["name"]] = each["spec"]["template"]
        elif each["kind"] == "DaskJob":
            cluster = each["spec"]["cluster"]["spec"]
            found |= {
                "run": each["spec"]["job"],
                "scheduler": cluster["scheduler"],
                "workers": cluster["worker"],
            }
    return found


def containers(objects):
    return {name: pod["spec"]["containers"][0] for name, pod in pods(objects).items()}
