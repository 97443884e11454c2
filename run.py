"""Set up gdviz in .venv, then run it. Needs nothing but Python.

python3 run.py                  open the dashboard; any arguments go to the `gdviz` command
python3 run.py test [ARGS]      run the tests; the arguments go to pytest
python3 run.py setup            only install the development tools and a browser for the tests
"""

# An old Python must be able to read this file as far as the version check: no new syntax, and quoted generics.
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON, NEWEST_PYTHON, NEWEST_ON_INTEL_MAC = (3, 11), (3, 14), (3, 13)
PROMISE = (
    f"Python 3.{OLDEST_PYTHON[1]} to 3.{NEWEST_PYTHON[1]} (to 3.{NEWEST_ON_INTEL_MAC[1]} on an Intel Mac), "
    "on x64 Windows, macOS 13 or newer, and x64 or Arm64 Linux with glibc 2.28 or newer"
)
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
PACKAGE_FILES = ["pyproject.toml", "setup.py", "requirements.txt"]
PIP = [PYTHON, "-m", "pip", "--disable-pip-version-check"]
ONLY_WHEELS = ["--only-binary", ":all:"]  # Building LLVM or Arrow from source takes hours, if it works at all.
SHOWN_LINES = 25  # of pip's output, when it fails


def step(command: "list[str]", advice: str) -> None:
    """Run one step of the set-up, and stop with `advice` if it fails."""
    if subprocess.call(command, cwd=ROOT) != 0:
        sys.exit(advice)


def succeeds(command: "list[str]") -> bool:
    try:
        return subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def without_wheel(complaint: str) -> str:
    """The package in pip's complaint that the index knows, but has no wheel of for this Python. Empty if none.

    pip says the same of a package without a wheel as of an index that it cannot reach, so ask the index.
    """
    named = re.findall(r"(?:No matching distribution found for|depends on) (\w[\w.-]*)([^;\r\n]*)", complaint)
    for name, versions in dict.fromkeys(named):
        known = [*PIP, "index", "versions", "--retries=0", "--ignore-requires-python", name]
        wheel = [*PIP, "install", "--dry-run", "--no-deps", *ONLY_WHEELS, name + versions.replace(" and ", ",")]
        if succeeds(known) and not succeeds(wheel):
            return str(name)
    return ""


def advice_for(complaint: str) -> str:
    """Why pip failed, and what to do about it."""
    if re.search(r"No space left on device|Disk quota exceeded|Errno 28\b|WinError 112\b", complaint):
        return "The disk is full. gdviz needs about 1 GB, here and for temporary files. Free some and run this again."
    package = without_wheel(complaint)
    if package:
        about = "import platform, sysconfig; print(platform.python_version(), 'on', sysconfig.get_platform())"
        python = subprocess.check_output([PYTHON, "-c", about]).decode().strip()
        return (
            f"{package} has no wheel (a ready-made build) for Python {python}, in the version that gdviz needs.\n"
            f"gdviz runs with {PROMISE}. On Windows on Arm, use the x64 Python.\n"
            "Install such a Python, delete the folder .venv, and run this with that Python."
        )
    if re.search(r"No matching distribution|Connection|timed out|SSL|HTTP error|Max retries", complaint):
        return "pip could not get the packages. Check the network connection and any proxy, and run this again."
    return "The installation failed; pip's message is above."


def install(name: str, files: "list[str]", pip_arguments: "list[str]") -> None:
    """Run pip, unless it has already succeeded in this folder with the same `files`."""
    digest = hashlib.sha256(os.fsencode(ROOT) + b"".join((ROOT / file).read_bytes() for file in files)).hexdigest()
    stamp = VENV / f"gdviz-{name}.sha256"
    if stamp.exists() and stamp.read_text("ascii") == digest:
        return
    print(f"Installing the {name} into .venv. The first time takes a few minutes.", flush=True)
    # Not --quiet, which would hide the requirements of a conflict.
    command = [*PIP, "install", *ONLY_WHEELS, *pip_arguments]
    pip = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if pip.returncode:
        sys.stderr.buffer.write(b"".join(pip.stdout.splitlines(keepends=True)[-SHOWN_LINES:]))
        sys.stderr.flush()
        sys.exit("\n" + advice_for(pip.stdout.decode("latin-1")))
    stamp.write_text(digest, "ascii")


def set_up(for_tests: bool) -> None:
    # .venv may be missing, half made, or without the Python that it was made from.
    if not succeeds([PYTHON, "-c", "import pip"]):
        step(
            [sys.executable, "-m", "venv", "--clear", str(VENV)],
            "Could not make .venv; Python's message is above. If it names ensurepip, as on Debian or Ubuntu, install "
            "the python3-venv package. Otherwise check that this folder can be written and that the disk has room.",
        )
    install("dashboard", PACKAGE_FILES, ["--editable", "."])
    if for_tests:
        # odfpy has no wheel, but is plain Python.
        tools = ["--no-binary", "odfpy", "--requirement", "requirements-dev.txt"]
        install("tools", ["requirements.txt", "requirements-dev.txt"], tools)
        step([PYTHON, "-m", "devtools.chromium"], "The tests cannot run without a browser.")


def main(arguments: "list[str]") -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"gdviz needs {PROMISE}. This is Python {sys.version.split()[0]}. "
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
