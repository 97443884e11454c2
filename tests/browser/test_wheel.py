"""Built as a wheel and installed outside the checkout, gdviz has its samples, its player and its safe defaults."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from devtools.server import ROOT, running
from gdviz.ui.server.routes import PLAYER_URL, PLOTLY_URL


@dataclass(frozen=True)
class Installation:
    python: str
    command: str
    package: Path
    empty_folder: Path


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_wheel(folder):
    """Build from a copy, so that nothing left by an earlier build gets in, and by way of the source archive."""
    source = folder / "source"
    for name in ("gdviz", "data"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "requirements.txt", "README.md"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(autouse=True)
def without_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    venv.create(folder / "venv", symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": str(folder / "venv")})
    python = shutil.which("python", path=paths["scripts"])
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", build_wheel(folder))
    # This lends the dependencies but not the checkout: the .pth files of a folder added this way are not read.
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    command = shutil.which("gdviz", path=paths["scripts"])
    return Installation(python, command, Path(paths["purelib"], "gdviz"), tmp_path_factory.mktemp("empty"))


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in files if "__pycache__" not in path.parts}


def test_the_wheel_holds_the_whole_package_and_the_samples(installed):
    expected = files_in(ROOT / "gdviz") | {f"data/{name}" for name in files_in(ROOT / "data")}
    assert files_in(installed.package) == expected


def test_the_command_compares_on_a_packaged_sample(installed):
    ask = "from gdviz.tables.samples import sample_path; print(sample_path('study'))"
    sample = Path(run(installed.python, "-c", ask, cwd=installed.empty_folder).strip())
    assert sample.samefile(installed.package / "data/study.csv")
    arguments = ("compare", sample, "--x", "hours", "--y", "grade", "--json")
    result = json.loads(run(installed.command, *arguments, cwd=installed.empty_folder))
    assert result["optimum"]["coefficients"]["hours"] == pytest.approx(5.1, abs=0.05)
    assert [each["method"] for each in result["runs"]] == ["batch", "minibatch", "sgd"]


def test_the_command_opens_the_dashboard(installed, page):
    with running([installed.command, "--no-browser", "--port"], cwd=installed.empty_folder) as server:
        assert server.listening_addresses() == {"127.0.0.1"}
        assert server.get(PLOTLY_URL).status == 200
        for file in (ROOT / "gdviz/player/static").iterdir():
            assert server.get(f"{PLAYER_URL}/{file.name}").body == file.read_bytes()
        page.goto(server.url)
        page.locator(".gd-player[data-ready]").wait_for(timeout=90_000)
        page.close()  # Before the server stops, or the page reports the lost connection as an error.
