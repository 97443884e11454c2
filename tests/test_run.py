"""What run.py says when an installation fails. pip is real, and its index is a folder."""

import os
import sys
import zipfile

import pytest

import run


@pytest.fixture
def index(tmp_path, monkeypatch):
    """`bare` has only a source archive. Each `top` has a wheel, and needs `bare`."""
    for name in ("bare", "top"):
        (tmp_path / name).mkdir()
    (tmp_path / "bare/bare-1.tar.gz").touch()
    for version in (1, 2):
        with zipfile.ZipFile(tmp_path / f"top/top-{version}-py3-none-any.whl", "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: top\nVersion: {version}\nRequires-Dist: bare>=1,<2\n"
            wheel.writestr(f"top-{version}.dist-info/METADATA", about)
            wheel.writestr(f"top-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    for folder in (tmp_path / "bare", tmp_path / "top"):
        links = "".join(f'<a href="{file.name}">{file.name}</a>' for file in folder.iterdir())
        (folder / "index.html").write_text(links, "ascii")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", tmp_path.as_uri())
    monkeypatch.setattr(run, "VENV", tmp_path)
    monkeypatch.setattr(run, "PYTHON", sys.executable)
    monkeypatch.setattr(run, "PIP", [sys.executable, *run.PIP[1:]])


def failure(package):
    with pytest.raises(SystemExit) as stop:
        run.install("test", [], ["--dry-run", package])
    return stop.value.code


def test_a_package_without_a_wheel_is_named_even_if_another_needs_it(index):
    advice = failure("top")
    assert f"bare has no wheel (a ready-made build) for Python {sys.version.split()[0]} on " in advice
    assert "network" not in advice


def test_a_package_that_the_index_does_not_give_is_not_said_to_lack_a_wheel(index):
    assert "Check the network" in failure("absent")


def test_a_full_disk_is_named():
    complaint = "ERROR: Could not install packages due to an OSError: [Errno 28] No space left on device"
    assert "The disk is full" in run.advice_for(complaint)


def test_the_readme_promises_what_is_checked():
    assert run.PROMISE in " ".join((run.ROOT / "README.md").read_text("utf-8").split())
