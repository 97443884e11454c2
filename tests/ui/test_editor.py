import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.settings import CompareSettings
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions
from gdviz.ui.state.editor import Editor
from gdviz.ui.state.source import File, Source

FILE = b"line,day,group\n1.5,2024-01-01,a\n2.5,2024-01-02,b\n3.5,2024-01-03,a\n4.5,2024-01-04,b\nSource: none\n"
PLAIN = ReadOptions()


def edited(data, *reports, options=PLAIN):
    """Each report comes from a grid that was drawn afresh."""
    source = Source(File("t.csv", data))
    for report in reports:
        source.edit(Editor(source.table(options), source.edits).edits(report), options)
    return source


def test_an_edit_leaves_the_other_cells_and_their_kinds():
    again = edited(FILE, {"edited_rows": {0: {"c0": "1.5"}}}).table(PLAIN)
    assert again.unedited
    assert again.preview(10).equals(read_table(FILE).preview(10))


def test_rows_keep_their_lines_through_changes_deletions_and_additions():
    first = {"edited_rows": {0: {"c0": "99"}, 3: {"c0": None}}, "deleted_rows": [1], "added_rows": [{"c0": "7"}]}
    second = {"edited_rows": {3: {"c2": "a"}}, "added_rows": [{"c0": "8", "c1": "2024-02-01", "c2": "b"}]}
    source = edited(FILE, first, second)
    frame = source.edits.frame(source.original(PLAIN))
    assert frame.index.tolist() == [2, 4, 5, 7, 8]
    np.testing.assert_array_equal(frame["line"], [99, 3.5, np.nan, 7, 8])
    assert frame["group"].tolist() == ["a", "a", "b", "a", "b"]


@pytest.mark.parametrize(
    ("data", "typed", "value"),
    [
        (b"x,y\n1,2.5\n2,3\n", "70,5", 70.5),
        (b"x,y\n1,2.5\n2,3\n", "1,500", 1500),
        (b"x,y\n1,2.5\n2,3\n", " -1e3 ", -1000),
        (b"x;y\n1;2,5\n2;3\n", "70.5", 70.5),
        (b"x;y\n1;2,5\n2;3\n", "1,500", 1.5),
        (b"x,y\n1,2 kg\n2,3 kg\n", "4 kg", 4),
    ],
)
def test_a_typed_number_is_read_as_the_file_would_have_it(data, typed, value):
    report = {"edited_rows": {0: {"c1": typed}}}
    assert edited(data, report).table(PLAIN).column("y").values.tolist() == [value, 3]
    assert Editor(read_table(data)).may_mislead(report) == (typed == "1,500")


@pytest.mark.parametrize(
    ("report", "cause"), [({"edited_rows": {0: {"c0": "7o"}}}, "7o"), ({"deleted_rows": [0, 1, 2, 3]}, "no rows")]
)
def test_an_edit_that_cannot_stand_is_refused(report, cause):
    with pytest.raises(InputError, match=cause):
        edited(FILE, report)


def test_edits_outlast_keeping_a_row_and_wait_while_the_columns_are_others():
    source = edited(b"name,x,y\na,1,2\nb,2,5\nc,3,7\nTotal,6,14\n", {"edited_rows": {0: {"c2": "99"}}})
    assert source.table(ReadOptions(keep_rows=("5",))).column("y").values.tolist() == [99, 5, 7, 14]
    assert source.table(ReadOptions(header_row=2)).unedited is None
    assert source.table(PLAIN).column("y").values.tolist() == [99, 5, 7]


@pytest.mark.parametrize(
    "report",
    [
        {"deleted_rows": [0, 7]},
        {"edited_rows": {1: {"c1": None}}},
        {"edited_rows": {4: {"c1": "3"}}},
        {"added_rows": [{"c0": "3", "c1": "4"}]},
    ],
)
def test_an_edit_moves_no_other_row_in_or_out_of_the_held_out_ones(report):
    def lines(source):
        race = Comparison(source.table(PLAIN), CompareSettings(x="x", y="y", holdout=0.3, seed=4))
        return set(race.dataset.lines), set(race.dataset.lines[race.problem.design.held_out])

    data = ("x,y\n" + "".join(f"{i},{'' if i == 4 else i * 7 % 11}\n" for i in range(31))).encode()
    (before, held), (after, still_held) = lines(edited(data)), lines(edited(data, report))
    assert held == {sorted(before)[place] for place in np.random.default_rng(4).choice(30, 9, replace=False)}
    assert after != before
    assert still_held == held & after


def test_a_long_table_is_previewed_and_not_editable():
    editor = Editor(read_table(b"x,y\n" + b"1,2\n3,5\n" * 600))
    assert (editor.editable, len(editor.grid)) == (False, 1000)


def test_held_out_rows_are_marked_and_the_target_comes_first():
    editor = Editor(read_table(b"a,b,c,d,e\n1,2,3,4,5\n2,3,5,7,1\n4,1,2,2,8\n"), None, ("e", "b"), frozenset({3}))
    assert [editor.names.get(column, column) for column in editor.order] == ["line", "held out", *"ebacd"]
    assert editor.grid["held out"].tolist() == ["", "✓", ""]


def test_the_notices_outlast_an_edit():
    source = edited(b"Title\nx,y\n1 kg,2\n2 kg,5\n3 kg,7\nSource: none\n", {"edited_rows": {0: {"c1": "99"}}})
    before, after = (make_dataset(which, ("x",), "y") for which in (source.original(PLAIN), source.table(PLAIN)))
    assert (after.target.tolist(), len(after.notices), after.features[0].unit) == ([99, 5, 7], 3, "kg")
    assert after.notices == before.notices
