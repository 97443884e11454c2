"""The code on the Export tab reads a file that the visitor has, or is offered."""

import pytest

from gdviz.experiment.compare import Comparison, read_options
from gdviz.exports.code import python_call
from gdviz.exports.disclosure import shareable_notices
from gdviz.settings import CompareSettings
from gdviz.ui.state.editor import Editor
from gdviz.ui.state.source import File, Source
from gdviz.ui.tabs.export_code import table_file

TEXT = "Marks\nhours;team;grade\n" + "".join(f"{i},25;{'ab'[i % 2]};{40 + i * 7 % 11}\n" for i in range(12))
OWN = CompareSettings(x=("hours", "team"), y="grade", separator="semicolon", header_row=2, decimal="comma")
KEPT = OWN.changed(x="hours", keep_rows=["15"], holdout=0.3)


def edited():
    """The edits would change the held-out rows, and the kept total would be set aside again, if the code let them."""
    source, options = Source(File("marks.csv", f"{TEXT}66;Total;540\n".encode())), read_options(KEPT)
    report = {"edited_rows": {3: {"c2": "33,3"}, 5: {"c2": None}}, "deleted_rows": [1]}
    source.edit(Editor(source.table(options)).edits(report), options)
    return source


@pytest.mark.parametrize(
    ("make_source", "settings", "said"),
    [
        (lambda: Source(File("study")), CompareSettings(), "sample"),
        (lambda: Source(File("Pasted table", TEXT.encode())), OWN, "pasted"),
        (edited, KEPT, "edited"),
    ],
)
def test_the_offered_file_gives_the_same_numbers(make_source, settings, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = make_source()
    race = Comparison(source.table(read_options(settings)), settings)
    settings, name, build, advice = table_file(race, source)
    (tmp_path / name).write_bytes(build())
    scope = {}
    exec(python_call(settings, name), scope)
    assert [run.coefficients for run in scope["result"].runs] == [run.answer.coefficients for run in race.runs]
    assert said in advice
    assert any("was edited" in notice.text for notice in shareable_notices(race)) == (said == "edited")
