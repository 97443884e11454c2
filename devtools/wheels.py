"""Check that each requirement has a wheel on every system and Python that gdviz promises: `python -m devtools.wheels`.

uv works out what pip would install there, reading each requirement's markers for that system. It installs nothing.
"""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from uv import find_uv_bin

from run import NEWEST_ON_INTEL_MAC, NEWEST_PYTHON, OLDEST_PYTHON, ONLY_WHEELS, ROOT

# Each system as uv names it, with its newest Python. The README gives the oldest macOS and glibc.
SYSTEMS = {
    "x86_64-pc-windows-msvc": NEWEST_PYTHON,
    "aarch64-apple-darwin": NEWEST_PYTHON,
    "x86_64-apple-darwin": NEWEST_ON_INTEL_MAC,
    "x86_64-manylinux_2_28": NEWEST_PYTHON,
    "aarch64-manylinux_2_28": NEWEST_PYTHON,
}
_OLDEST_MACOS = "13.0"
_UV_NAMES = {"index-url": "UV_DEFAULT_INDEX", "extra-index-url": "UV_INDEX", "cert": "SSL_CERT_FILE"}


def pip_settings() -> dict[str, str]:
    """Where pip would look, as the variables that say so to uv, which does not read pip's configuration."""
    listing = subprocess.check_output([sys.executable, "-X", "utf8", "-m", "pip", "config", "list"], encoding="utf-8")
    settings = dict(line.split("=", 1) for line in listing.splitlines())
    return {
        variable: " ".join(ast.literal_eval(settings[f"{section}.{name}"]).split())
        for section, (name, variable) in product(("global", "install", ":env:"), _UV_NAMES.items())  # the last wins
        if f"{section}.{name}" in settings
    }


def main() -> int:
    environment = os.environ | pip_settings() | {"MACOSX_DEPLOYMENT_TARGET": _OLDEST_MACOS}
    uv = find_uv_bin()  # not in the threads, where it can meet a half-loaded sysconfig

    def passes(system: str, python: str) -> bool:
        command = [uv, "pip", "compile", "requirements.txt", "--quiet", "--no-config", *ONLY_WHEELS]
        command += ["--python", sys.executable, "--python-platform", system, "--python-version", python]
        command += ["--index-strategy", "unsafe-best-match"]  # as pip does, with several indexes
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            print(f"Python {python} on {system}:\n{done.stderr}", file=sys.stderr)
        return not done.returncode

    targets = [(system, f"3.{n}") for system, newest in SYSTEMS.items() for n in range(OLDEST_PYTHON[1], newest[1] + 1)]
    with ThreadPoolExecutor(4) as pool:
        passed = sum(pool.map(passes, *zip(*targets, strict=True)))
    print(f"Every requirement has a wheel for {passed} of {len(targets)} pairs of a system and a Python.")
    return passed < len(targets)


if __name__ == "__main__":
    sys.exit(main())
