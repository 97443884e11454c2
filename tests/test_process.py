"""What shows only in a process of its own: what it imports, how it prints, and how it stops."""

import os
import signal
import subprocess
import sys

import pytest

from devtools.server import ROOT

SLOW_TO_IMPORT = {"numba", "pandas", "scipy.special", "scipy.optimize", "clevercsv", "plotly", "streamlit"}


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=os.environ | environment, capture_output=True)


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("from gdviz.cli import main; main(['compare', '--help'])", set()),
        ("import gdviz; print(gdviz.explore('x^2'))", {"numba"}),
        ("import gdviz; print(gdviz.compare('data/study.csv'))", {"pandas", "scipy.special"}),
    ],
    ids=["help", "explore", "compare"],
)
def test_a_small_job_imports_only_what_it_needs_and_prints_to_a_windows_pipe(code, needed):
    done = python(
        f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}", PYTHONIOENCODING="cp1252"
    )
    assert done.returncode == 0, done.stderr
    assert SLOW_TO_IMPORT & set(done.stdout.decode("cp1252").splitlines()[-1].split()) == needed


@pytest.mark.skipif(os.name != "posix", reason="Windows sends Ctrl+C only to a whole console")
def test_ctrl_c_ends_the_command_quietly():
    done = python(f"""
import os, signal, sys
from gdviz import cli, progress
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background inherits one that ignores it
progress.report = lambda label, *_: label == "Descending" and os.kill(os.getpid(), {signal.SIGINT:d})
sys.argv[1:] = ["compare", "data/study.csv", "--epochs", "50000000"]
sys.exit(cli.main())""")
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")
