"""A copy of the package, to edit and to run in processes of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gdviz


class Copy:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        shutil.copytree(
            Path(gdviz.__file__).parent, folder / "gdviz", ignore=shutil.ignore_patterns("*.nb?", "*.nb?.*", "*.pyc.*")
        )

    def python(self, code):
        # No bytecode is written, so an edit within the same second as the last import is still seen.
        environment = {**os.environ, "PYTHONPATH": str(self.folder), "NUMBA_CACHE_DIR": str(self.cache)}
        command = [sys.executable, "-B", "-X", "utf8", "-c", code]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def insert(self, name, before, text):
        path = self.folder / "gdviz" / "engine" / name
        source = path.read_text(encoding="utf-8")
        assert before in source
        path.write_text(source.replace(before, text + before, 1), encoding="utf-8")


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Copy(tmp_path_factory.mktemp("copy"))
