"""deploy/install.sh with a stand-in for uv, and the locks that it installs."""

import os
import re
import subprocess
import sys
import tomllib
from itertools import chain, combinations
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from model.runtime.driver import SERVING_CUDA
from tests.processes import passerby

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
UV = f"""#!/bin/sh
echo "$1 $2" >> calls
case "$1 $2" in
    "python find") [ -e has-python ] && echo {sys.executable} ;;
    "python install") [ -e can-download ] && touch has-python ;;
    "venv --quiet") {sys.executable} -m venv --without-pip "$6" ;;
    "pip install") [ ! -e offline ] && pwd > "$(echo .venv/lib/*/site-packages)/_passerby.pth" ;;
esac
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "a checkout"
    (root / "deploy").mkdir(parents=True)
    for name in (".python-version", "pyproject.toml", "deploy/build.lock", "a.lock", "b.lock"):
        (root / name).write_text("3.14\n")
    (root / "has-python").touch()
    (root / "uv").write_text(UV)
    (root / "uv").chmod(0o700)

    def install(lock="a.lock", cwd=root):
        (cwd / "calls").write_text("")
        command, env = [ROOT / "deploy/install.sh", ".venv", lock], os.environ | {"UV": "./uv"}
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        calls = (cwd / "calls").read_text()
        did = [word for word in ("venv", "pip") if word in calls]
        return SimpleNamespace(status=done.returncode, said=done.stderr, did=did)

    return SimpleNamespace(root=root, install=install)


def test_an_environment_is_made_once_and_added_to_when_a_lock_changes(checkout):
    assert checkout.install().did == ["venv", "pip"]
    assert checkout.install("b.lock").did == ["pip"]
    assert checkout.install().did == checkout.install("b.lock").did == []
    (checkout.root / "a.lock").write_text("newer")
    assert checkout.install().did == ["pip"]


def test_a_fixed_copy_of_passerby_gives_way_to_the_checkout(checkout):
    checkout.install()
    next(checkout.root.glob(".venv/**/_passerby.pth")).unlink()
    assert checkout.install().did == ["pip"]


@pytest.mark.parametrize(
    "change",
    [
        "echo 3.15 > .python-version",
        "echo 'version = 3.11.7' >> .venv/pyvenv.cfg",
        "ln -sf /removed/python .venv/bin/python",
        "rm .venv/.origin; touch .venv/.serving",  # as version 0.1.0 left it
    ],
)
def test_an_environment_from_another_python_is_made_again(checkout, change):
    checkout.install()
    (left := checkout.root / ".venv/left-over").touch()
    subprocess.run(change, shell=True, cwd=checkout.root, check=True)
    again = checkout.install()
    assert again.did == ["venv", "pip"]
    assert "Replacing .venv" in again.said
    assert not left.exists()


def test_so_is_one_whose_install_failed_or_whose_checkout_has_moved(checkout):
    checkout.install()
    (checkout.root / "offline").touch()
    assert checkout.install("b.lock").status
    (checkout.root / "offline").unlink()
    assert checkout.install().did == ["venv", "pip"]
    moved = checkout.root.rename(checkout.root.with_name("moved"))
    assert checkout.install(cwd=moved).did == ["venv", "pip"]


def test_a_missing_python_is_downloaded_or_else_named_in_one_line(checkout):
    (checkout.root / "has-python").unlink()
    (old := checkout.root / ".venv").mkdir()
    refused = checkout.install()
    assert refused.status
    assert re.fullmatch(r"Python 3\.14 was not found.*\n", refused.said)
    assert old.exists()
    (checkout.root / "can-download").touch()
    assert checkout.install().did == ["venv", "pip"]


def test_a_missing_uv_is_not_called_a_missing_python(checkout):
    (checkout.root / "uv").unlink()
    refused = checkout.install()
    assert refused.status
    assert "uv" in refused.said
    assert "Python" not in refused.said


def locked(name):
    return dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / f"deploy/{name}.lock").read_text(), re.M))


@pytest.mark.parametrize(
    ("lock", "extras"),
    [
        ("cpu", ["cpu"]),
        ("gpu", ["gpu"]),
        ("extras", ["postgres", "milvus", "frigate", "video"]),
        ("dev", PROJECT["optional-dependencies"].keys() - {"gpu"}),
    ],
)
def test_each_lock_meets_the_projects_requirements(lock, extras):
    versions, optional = locked(lock), PROJECT["optional-dependencies"]
    for wanted in map(Requirement, chain(PROJECT["dependencies"], *map(optional.get, extras))):
        assert versions[wanted.name] in wanted.specifier, "run `make lock`"


@pytest.mark.parametrize("locks", ["build cpu extras dev", "build gpu extras gpu-tests"])
def test_the_locks_of_one_environment_agree(locks):
    for one, other in combinations(map(locked, locks.split()), 2):
        assert one | other == other | one


def test_the_image_and_doctor_agree_with_the_locks():
    version = (ROOT / ".python-version").read_text().strip()
    assert re.fullmatch(r"3\.\d+", version)
    assert f"\nARG PYTHON={version}\n" in (ROOT / "Dockerfile").read_text()
    assert f"nvidia-cudnn-cu{SERVING_CUDA}" in locked("gpu")


def test_the_version_is_the_changelogs_newest():
    newest = re.search(r"^## (\d\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]
    assert passerby("--version").stdout == f"passerby {newest}\n"
