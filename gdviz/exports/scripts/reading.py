"""The part of a script that reads the table into `X`, `y` and `names`, and the cleaned table that it may need."""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gdviz.exports.scripts.formulas import Untranslatable, in_numpy
from gdviz.exports.scripts.writing import Lines, bracketed, comment, literal
from gdviz.exports.spreadsheet import inert
from gdviz.tables.design import Design
from gdviz.tables.features import Feature
from gdviz.text import printable

CLEANED = "cleaned.csv"


@dataclass(frozen=True)
class File:
    path: str  # as the script will give it
    contents: bytes | Path


class _Untidy(Exception):
    """Plain pandas does not find the run's numbers in this file."""


def _spelled(texts: Iterable[str]) -> list[str]:
    """As the cleaned table has them: printable, safe in a spreadsheet, and still all different."""
    spelled: list[str] = []
    for text in texts:
        word = inert(printable(text))
        while not word or word in spelled:
            word += "_"
        spelled.append(word)
    return spelled


def cleaned_table(design: Design) -> pd.DataFrame:
    """The chosen columns in the rows that were used, with formulas worked out and dates as days."""
    features = design.dataset.features
    *headers, held_out = _spelled([*(feature.name for feature in features), "held_out"])
    columns: dict[str, object] = {}
    for header, feature in zip(headers, features, strict=True):
        values, labels = design.values_of(feature)
        columns[header] = (
            pd.Categorical.from_codes(values.astype(int), pd.Index(_spelled(labels))) if labels else values
        )
    return pd.DataFrame(columns if design.held_out is None else columns | {held_out: design.held_out})


def from_cleaned(design: Design, path: str) -> Lines:
    features, frame = design.dataset.features, cleaned_table(design)
    headers = dict(zip((feature.name for feature in features), frame.columns, strict=False))
    words = [f"{literal(name)}: str" for name in frame.columns if frame[name].dtype == "category"]
    options = [f"dtype={{{', '.join(words)}}}", "keep_default_na=False"] if words else []
    lines = [
        *comment(
            f"Read the cleaned table: the {len(frame):,} rows that the run used, ready for pandas. To get it, use"
        ),
        '# the Export tab, the option --cleaned, or result.to_csv("cleaned.csv", "cleaned").',
        *["# A date is counted in days since the earliest."] * any(feature.kind == "date" for feature in features),
        *bracketed("data = pd.read_csv(", [_path(path), *options], ")"),
    ]
    if design.held_out is not None:
        lines.append(f"data = data[~data[{literal(frame.columns[-1])}]]  # train without the held-out rows")
    return lines + _encoding(design, frame, headers)


def from_file(design: Design, file: File) -> Lines | None:
    """None unless the script, reading the user's own file, would get just the numbers that the run had."""
    if design.held_out is not None or not file.path.lower().endswith((".csv", ".txt")):
        return None
    features = design.dataset.features
    kinds: dict[str, type] = {f.name: str if design.values_of(f)[1] else float for f in features if not f.formula}
    kinds |= {name: float for feature in features if feature.formula for name in feature.ingredients}
    source = io.BytesIO(file.contents) if isinstance(file.contents, bytes) else file.contents
    try:
        whole = pd.read_csv(source, usecols=list(kinds), dtype=kinds)
    except (ValueError, OSError):
        return None
    frame = whole.dropna()
    if len(frame) != len(design.dataset.target):
        return None
    try:
        encoding = _encoding(design, frame, {name: name for name in kinds})
    except (_Untidy, Untranslatable):
        return None
    return [
        "# Read the table.",
        *bracketed("columns = {", (f"{literal(name)}: {kind.__name__}" for name, kind in kinds.items()), "}"),
        f"data = pd.read_csv({_path(file.path)}, usecols=list(columns), dtype=columns)",
        *["data = data.dropna()  # leave out the rows that lack a value"] * (len(frame) < len(whole)),
        *encoding,
    ]


def _path(path: str) -> str:
    """pandas would take a name such as http:x.csv for an address."""
    return literal(f"./{path}" if ":" in path and not os.path.isabs(path) and not path.startswith("~/") else path)


def _encoding(design: Design, frame: pd.DataFrame, headers: Mapping[str, str]) -> Lines:
    """From `data`, which holds `frame`. `headers` gives the frame's name for each column that it has."""
    *features, target = design.dataset.features
    inputs: dict[str, str] = {}
    for feature in features:
        if feature.levels:
            tests = _labels(design, feature, frame, headers, range(feature.first, len(feature.levels)))
            written = [f"{_column(headers[feature.name])} == {label}" for label in tests]
        else:
            written = [_numbers(design, feature, frame, headers)]
        inputs.update(zip(feature.names, written, strict=True))
    if all(code == _column(name) for name, code in inputs.items()):
        lines = [*bracketed("names = [", map(literal, inputs), "]"), "X = data[names].to_numpy(float)"]
    else:
        lines = [
            *["# A category becomes columns of 0 and 1."] * any(design.dataset.indicator),
            *bracketed("inputs = {", (f"{literal(name)}: {code}" for name, code in inputs.items()), "}"),
            "names = list(inputs)",
            "X = pd.DataFrame(inputs).to_numpy(float)",
        ]
    classes = design.dataset.classes
    if not classes:
        return [*lines, f"y = {_numbers(design, target, frame, headers, alone=True)}.to_numpy(float)"]
    labels = _labels(design, target, frame, headers, range(len(classes)) if len(classes) > 2 else [1])
    column = _column(headers[target.name])
    if len(classes) == 2:
        return [*lines, f"y = ({column} == {labels[0]}).to_numpy(float)"]
    return [*lines, *bracketed("classes = [", labels, "]"), f"y = np.array([classes.index(c) for c in {column}])"]


def _column(header: str) -> str:
    return f"data[{literal(header)}]"


def _numbers(
    design: Design, feature: Feature, frame: pd.DataFrame, headers: Mapping[str, str], alone: bool = False
) -> str:
    """The code for a column of numbers. `alone` brackets a formula, so that a method can be called on it."""
    if feature.formula and feature.name not in headers:
        found = feature.formula.values({name: frame[name].to_numpy() for name in feature.ingredients}, len(frame))
        code = in_numpy(feature.formula.tree, _column, alone)
    else:
        found, code = frame[headers[feature.name]].to_numpy(), _column(headers[feature.name])
    # Two readers may round the last digit differently.
    if found.dtype != float or not np.allclose(found, design.values_of(feature)[0], rtol=1e-15, atol=0):
        raise _Untidy
    return code


def _labels(
    design: Design, feature: Feature, frame: pd.DataFrame, headers: Mapping[str, str], wanted: Iterable[int]
) -> list[str]:
    """The frame's one spelling of each of these levels or classes."""
    if feature.name not in headers:
        raise _Untidy
    column, codes, labels = frame[headers[feature.name]], design.values_of(feature)[0], []
    for code in wanted:
        rows = codes == code
        label = column.iloc[int(rows.argmax())]
        if not np.array_equal(column == label, rows):
            raise _Untidy
        labels.append(literal(label))
    return labels
