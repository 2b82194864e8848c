"""Folders that are built once for a test session, however many pytest-xdist workers it has."""

import os
import shutil

import locket


def built_once(tmp_path_factory, name, build):
    """The folder that `build(folder)` has filled. The first worker to ask builds it, and the others wait."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"shared-{name}"
    done = folder.with_suffix(".done")
    with locket.lock_file(str(folder.with_suffix(".lock"))):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)  # A build that failed may have left some of it.
            folder.mkdir()
            build(folder)
            done.touch()
    return folder
