"""Properties: a random table in a random ordinary form reads back the same, and nothing but InputError is raised."""

import contextlib
import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gdviz.errors import InputError
from gdviz.tables.choose import guess_columns
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table

STYLES = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} €", "{:.2f}%", "{:.2f} kg", "{:.2f} / 100", "{:.8e}"]


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    rows=st.sampled_from([5, 12, 40, 350]),
    styles=st.lists(st.sampled_from(STYLES), min_size=2, max_size=5),
    separator=st.sampled_from(",;\t| "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    gap=st.sampled_from([None, "NA", "n/a", "?", "-", "#N/A"]),
    extras=st.sets(st.sampled_from(["comma", "title", "names", "units", "blank", "total", "footer"])),
)
def test_a_random_table_reads_back(seed, rows, styles, separator, encoding, end, quoting, gap, extras):
    random = np.random.default_rng(seed)
    numbers = random.integers(-50_000, 900_000, (rows, len(styles))) / 100
    marks = str.maketrans(",.", ".,") if "comma" in extras else {}
    names = [f"v{place}" for place in range(len(styles))]

    def cells(label, row):
        return [label] * ("names" in extras) + list(row)

    def written(label, row):
        return cells(label, (style.format(value).translate(marks) for style, value in zip(styles, row, strict=True)))

    body = [written(f"Pupil {place}", row) for place, row in enumerate(numbers)]
    total = [written("Total", numbers.sum(axis=0))] * ({"total", "names"} <= extras and not gap)
    if gap:
        body[hole := random.integers(rows)][-1] = gap
        numbers = np.delete(numbers, hole, axis=0)
    if "blank" in extras:
        body.insert(random.integers(rows), [])
    top = [["Spring report"], []] * ("title" in extras) + [cells("name", names)]
    top += [cells("-", ["(units)"] * len(names))] * ("units" in extras)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows(top + body + total + [[], ["Source: the register"]] * ("footer" in extras))

    dataset = make_dataset(read_table(text.getvalue().encode(encoding)), tuple(names[:-1]), names[-1])
    np.testing.assert_array_equal(np.c_[dataset.inputs, dataset.target], numbers)
    assert dataset.rows_dropped == bool(gap)


PIECES = [
    *',,,,;\t "\n\n\n\n.-%#',
    "1",
    "25",
    "3.5",
    "1,234",
    "1e999",
    "a",
    "x",
    "Total",
    "Max",
    "NA",
    "1/2/24",
    "é",
    "²",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_any_text_gives_a_dataset_or_an_input_error(pieces):
    with contextlib.suppress(InputError):
        table = read_table("".join(pieces).encode())
        assert len(table.preview(5)) == min(5, table.rows) and table.read_as.separator
        assert np.isfinite(make_dataset(table, *guess_columns(table)).inputs).all()


CELLS = [
    "",
    "0",
    "850",
    "1.050",
    "0.46",
    "42%",
    "5:30",
    "0:00",
    "1:06:06",
    "9" * 400 + ":00",
    "3h 5m",
    "0 s",
    "NA",
    "EU",
]
CELLS += [
    "5 - Very",
    "114 p",
    "Jan-22",
    "3-Jan",
    "2020-Q1",
    "0000-01-01",
    "2021-04-01",
    "1/16/2021",
    "04-01-21",
    "1e999",
]
CELLS += ["20240120", "240120", "45000", "07.2022", "Total", "Response", "Source: us", "1.535 €"]


@settings(max_examples=150)
@given(st.sampled_from(["x", "date"]), st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), st.randoms())
def test_any_mixture_of_cells_gives_a_dataset_or_an_input_error(name, cells, random):
    rows = (f"{random.choice(cells)};{random.choice([*cells, '1', '2', '3', '7'])}" for _ in range(8))
    with contextlib.suppress(InputError):
        table = read_table("\n".join([f"{name};y", *rows]).encode())
        assert len(table.preview(5)) == min(5, table.rows)
        dataset = make_dataset(table, *guess_columns(table))
        assert np.isfinite(dataset.inputs).all() and np.isfinite(dataset.target).all()
