"""The code on the Export tab reads a file that the visitor has, or is offered."""

import pytest

from gdviz.experiment.compare import Comparison, read_options
from gdviz.exports.code import python_call
from gdviz.settings import CompareSettings
from gdviz.ui.state.source import Source
from gdviz.ui.tabs.export import table_file

TEXT = "Marks\nhours;team;grade\n" + "".join(f"{i},25;{'ab'[i % 2]};{40 + i * 7 % 11}\n" for i in range(12))
OWN = CompareSettings(x=("hours", "team"), y="grade", separator="semicolon", header_row=2, decimal="comma")


def edited():
    source = Source("marks.csv", TEXT.encode())
    frame = source.table(read_options(OWN)).preview(12).reset_index(drop=True)
    frame.loc[3, "grade"] = 100 / 3
    source.edit(frame)
    return source


@pytest.mark.parametrize(
    ("make_source", "settings", "said"),
    [
        (lambda: Source("study"), CompareSettings(), "sample"),
        (lambda: Source("Pasted table", TEXT.encode()), OWN, "pasted"),
        (edited, OWN, "edited"),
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
