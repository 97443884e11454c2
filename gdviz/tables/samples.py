"""Where the sample tables are."""

from pathlib import Path

from gdviz.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the checkout's top-level data/ as gdviz/data/.
_FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def sample_path(name: str) -> Path:
    """The CSV file of the sample called `name`, such as "study" or "study.csv"."""
    samples = {path.stem: path for path in sorted(_FOLDER.glob("*.csv"))}
    samples["species"] = samples["penguins"]  # the same table, with another question to ask of it
    path = samples.get(name.removesuffix(".csv"))
    if path is None:
        raise InputError(f"There is no sample called {name!r}. Choose one of: {', '.join(samples)}.")
    return path
