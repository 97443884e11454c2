import numpy as np

from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions
from gdviz.ui.state.editor import Sheet
from gdviz.ui.state.source import Source

FILE = b"line,day,group\n1.5,2024-01-01,a\n2.5,2024-01-02,b\n3.5,2024-01-03,a\n4.5,2024-01-04,b\nSource: none\n"


def test_no_edits_give_the_same_table_back():
    table = read_table(FILE)
    again = read_table(Sheet(table, table).edited({}))
    assert again.preview(10).equals(table.preview(10))
    assert [again.kind(name) for name in again.columns] == ["number", "date", "category"]


def test_rows_keep_their_lines_through_changes_deletions_and_additions():
    table = read_table(FILE)
    edits = {"edited_rows": {0: {"c0": 99}, 3: {"c0": None}}, "deleted_rows": [1], "added_rows": [{"c0": 7}]}
    frame = Sheet(table, table).edited(edits)
    assert frame.index.tolist() == [2, 4, 5, 7]
    np.testing.assert_array_equal(frame["line"], [99, 3.5, np.nan, 7])
    assert frame["group"].fillna("").tolist() == ["a", "a", "b", ""]


def test_a_long_table_is_previewed_and_not_editable():
    table = read_table(b"x,y\n" + b"1,2\n3,5\n" * 600)
    sheet = Sheet(table, table)
    assert (sheet.editable, len(sheet.grid)) == (False, 1000)


def test_held_out_rows_are_marked_and_the_target_comes_first():
    table = read_table(b"a,b,c,d,e\n1,2,3,4,5\n2,3,5,7,1\n4,1,2,2,8\n")
    sheet = Sheet(table, table, ("e", "b"), frozenset({3}))
    assert [sheet.names.get(column, column) for column in sheet.order] == ["line", "held out", *"ebacd"]
    assert sheet.grid["held out"].tolist() == ["", "✓", ""]
    assert list(sheet.edited({})) == list("abcde")


def test_the_notices_outlast_an_edit():
    source, options = Source("t.csv", b"Title\nx,y\n1 kg,2\n2 kg,5\n3 kg,7\nSource: none\n"), ReadOptions()
    table = source.table(options)
    source.edit(Sheet(table, table).edited({"edited_rows": {0: {"c1": 99}}}))
    before, after = (make_dataset(which, ("x",), "y") for which in (table, source.table(options)))
    assert (after.target.tolist(), len(after.notices), after.features[0].unit) == ([99, 5, 7], 3, "kg")
    assert after.notices == before.notices
