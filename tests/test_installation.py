"""The package as users install it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
import zipfile

import pandas as pd
import pytest

from tests.serving import CHECKOUT, wait_for

PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as it now stands, committed in a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(CHECKOUT, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "."],
    ):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, f"git+{repository.as_uri()}"], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_adds_one_name_to_site_packages(wheel):
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name} == {"pathtracer_core"}
        assert b"Apache License" in archive.read("pathtracer_core/data/Apache-2.0.txt")


def test_installed_from_a_git_url_by_way_of_its_wheel_it_runs_and_serves(wheel, files, runs, tmp_path):
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    subprocess.run([*PIP, "--python", environment / "bin" / "python", "install", *OFFLINE, wheel], check=True)
    # The dependencies are borrowed. A folder named in a .pth file is not searched for more of them, so the
    # checkout's own editable install stays out of sight.
    next(environment.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    command = environment / "bin" / "pathtracer"
    away = {"cwd": tmp_path, "env": {"PATH": os.defpath, "HOME": str(tmp_path), "PATHTRACER_EXAMPLES": "0"}}

    inputs = [f"--{name}={path}" for name, path in files.items()]
    subprocess.run([command, "run", *inputs, "--method=aespca", "--out=data/runs/made"], check=True, **away)
    scores = pd.read_csv(tmp_path / "data/runs/made/scores.tsv", sep="\t", index_col=0)
    pd.testing.assert_frame_equal(scores, runs["aespca"].scores, check_dtype=False, check_names=False, atol=1e-4)

    log = tmp_path / "log"
    with (
        log.open("w") as output,
        subprocess.Popen([command, "serve", "--port=0", "--data-dir=data"], stdout=output, **away) as server,
    ):
        try:
            wait_for(lambda: "PathTracer is at" in log.read_text() or server.poll() is not None)
            url, token = log.read_text().split()[-1].split("?token=")
            bearer = {"Authorization": f"Bearer {token}"}
            for path, expected in (
                ("", b"PathTracer"),
                ("assets/view.js", b"setView"),
                ("runs/made/download/scores.tsv", scores.index[0].encode()),
                ("runs/made/download/report.html", b"AES-PCA"),
            ):
                with urllib.request.urlopen(urllib.request.Request(url + path, headers=bearer)) as response:
                    assert expected in response.read()
        finally:
            server.terminate()
