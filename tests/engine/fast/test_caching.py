"""The cache on disk serves the next process, notices edits, and is never worse than no cache."""

import errno
import importlib.util

import numba
import pytest
from numba.core import caching

from gdviz.engine.fast.caching import at_hand, compiled

SLOPE = """
from gdviz.engine.costs import half_square_slope
from gdviz.engine.fast.caching import compiled

@compiled
def slope(z):
    return half_square_slope(z, 1.0, 0.0)
"""


def test_the_cache_serves_the_next_process_until_a_rule_in_another_file_changes(copy):
    (copy.folder / "user.py").write_text(SLOPE)
    ask = "from user import slope; print(slope(3.0), len(slope.stats.cache_hits))"
    assert copy.python(ask).split() == ["2.0", "0"]
    assert copy.python(ask).split() == ["2.0", "1"]
    copy.insert("costs.py", "    return z - y\n", "    z = 2 * z\n")
    assert copy.python(ask).split() == ["5.0", "0"]


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Gives a function as a new process would first meet it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")

    def load():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return compiled(module.double)

    return load


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed in the middle": lambda data: data[: len(data) // 2] + bytes(40) + data[len(data) // 2 + 40 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_written_again(afresh, tmp_path, files, damage):
    assert not at_hand(afresh())
    assert afresh()(1) == 2
    assert at_hand(afresh())
    (path,) = tmp_path.rglob(files)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    second, third = afresh(), afresh()
    assert (second(2), len(second.stats.cache_hits)) == (4, 0)
    assert (third(3), len(third.stats.cache_hits)) == (6, 1)


@pytest.mark.parametrize(
    ("owner", "name"),
    [(caching.IndexDataCacheFile, "_open_for_write"), (caching._CacheLocator, "ensure_cache_path")],
    ids=["full", "no folder can be written"],
)
def test_a_cache_that_cannot_be_written_is_done_without(afresh, tmp_path, monkeypatch, owner, name):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(owner, name, refuse)
    assert afresh()(4) == 8
    assert not list(tmp_path.rglob("*.nb?"))
    assert not at_hand(afresh())
