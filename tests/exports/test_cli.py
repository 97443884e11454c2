"""The command's output, its saved page and its exit status."""

import json
import re
from pathlib import Path

import pytest

from gdviz.cli import main
from gdviz.tables.samples import sample_path

STUDY = str(sample_path("study"))


def test_html_saves_the_page_and_leaves_standard_output_to_the_json(tmp_path, capsys):
    path = tmp_path / "page.html"
    assert main(["compare", STUDY, "--start", "-1,2", "--rate", "9", "--json", "--html", str(path)]) == 0
    out, err = capsys.readouterr()
    assert [run["verdict"] for run in json.loads(out)["runs"]] == ["diverging"] * 3
    assert "the values of “grade” and “hours”" in err
    assert "<dd>-1,2</dd>" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--html", "missing/page.html"], "there is no folder “missing”. (--html)"),
        (["--html", "."], "is a folder"),
        (["--html="], "is a folder"),
        (["--html", "table.csv"], "is the table itself"),
        (["--html", "a" * 300], "cannot be written"),
        (["--batch-size", "0"], "(--batch-size)"),
        (["--epochs", "\x1b[2J"], "not “ [2J”"),
    ],
)
def test_bad_input_is_status_2_with_a_message(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_bytes(table := Path(STUDY).read_bytes())
    assert main(["compare", "table.csv", *arguments]) == 2
    out, err = capsys.readouterr()
    assert out == "" and message in err
    assert Path("table.csv").read_bytes() == table


@pytest.mark.parametrize("arguments", [["--rate", "--json"], ["--epochs"], ["--colour", "red"]])
def test_a_malformed_command_is_status_2(arguments, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["compare", STUDY, *arguments])
    assert stopped.value.code == 2
    assert arguments[0] in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("arguments", [["compare", STUDY], ["explore", "x^2"]])
def test_the_reference_names_every_key_of_the_json(arguments, capsys):
    main([*arguments, "--json"])
    answer = json.loads(capsys.readouterr().out)
    keys = {*answer, *answer["runs"][0], *answer.get("optimum", ()), *answer["runs"][0].get("metrics", ())}
    reference = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    assert keys - set(re.findall(r"`(\w+)`", reference.split("## JSON")[1].split("\n## ")[0])) == set()
