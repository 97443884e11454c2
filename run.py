"""Set up gdviz in .venv, then run it. Needs nothing but Python.

python3 run.py                  open the dashboard; any arguments go to the `gdviz` command
python3 run.py test [ARGS]      run the tests; the arguments go to pytest
python3 run.py setup            only install the development tools and a browser for the tests
"""

# An old Python must be able to read this file as far as the version check: no new syntax, and quoted generics.
import hashlib
import os
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
PACKAGE_FILES = ["pyproject.toml", "setup.py", "requirements.txt"]


def step(command: "list[str]", advice: str) -> None:
    """Run one step of the set-up, and stop with `advice` if it fails."""
    if subprocess.call(command, cwd=ROOT) != 0:
        sys.exit(advice)


def venv_works() -> bool:
    """False if .venv is missing, was left half made, or has lost the Python that it was made from."""
    try:
        return subprocess.call([PYTHON, "-c", "import pip"], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def install(name: str, files: "list[str]", pip_arguments: "list[str]") -> None:
    """Run pip, unless it has already succeeded in this folder with the same `files`."""
    digest = hashlib.sha256(os.fsencode(ROOT) + b"".join((ROOT / file).read_bytes() for file in files)).hexdigest()
    stamp = VENV / f"gdviz-{name}.sha256"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing the {name} into {VENV}. The first time takes a few minutes.", flush=True)
    step(
        [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pip_arguments],
        "The installation failed; pip's message is above. It needs a network connection. Run this again to retry.",
    )
    stamp.write_text(digest)


def set_up(for_tests: bool) -> None:
    if not venv_works():
        step(
            [sys.executable, "-m", "venv", "--clear", str(VENV)],
            "Could not make .venv. On Debian or Ubuntu, install the python3-venv package and run this again.",
        )
    install("dashboard", PACKAGE_FILES, ["--editable", "."])
    if for_tests:
        install("tools", ["requirements.txt", "requirements-dev.txt"], ["--requirement", "requirements-dev.txt"])
        step([PYTHON, "-m", "devtools.chromium"], "The tests cannot run without a browser.")


def main(arguments: "list[str]") -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"gdviz needs Python {OLDEST_PYTHON[0]}.{OLDEST_PYTHON[1]} or newer, and this is {sys.version.split()[0]}. "
            "Install a newer one from https://www.python.org/downloads/ and run this with it."
        )
    task = arguments[0] if arguments else None
    set_up(for_tests=task in ("test", "setup"))
    if task == "setup":
        return 0
    if task == "test":
        return hand_over([PYTHON, "-m", "pytest", *arguments[1:]], ROOT)
    return hand_over([str(PROGRAMS / "gdviz"), *arguments], Path.cwd())


def hand_over(command: "list[str]", folder: Path) -> int:
    """Become `command` where the system allows, so that stopping this process stops that one."""
    os.chdir(folder)
    if os.name == "posix":
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
