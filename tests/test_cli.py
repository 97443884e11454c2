"""The `gdviz compare` and `gdviz explore` commands."""

import json

import pytest

from gdviz.cli import main


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "study.csv"
    path.write_text("hours,grade\n1,46\n2,49\n3,54\n4,61\n5,66\n6,69\n7,74\n8,81\n")
    return str(path)


def answer(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def refusal(capsys, *arguments):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    return printed.err


def test_options_reach_the_run(capsys, table):
    options = "--method batch --method sgd --no-standardize --no-shuffle --rate 0.01 --epochs 1 --start -1,2"
    batch, sgd = answer(capsys, "compare", table, *options.split())["runs"]
    # The misses at the start average −54.5, and −261 when weighted by the hours.
    assert (batch["intercept"], batch["coefficients"]["hours"]) == pytest.approx((-0.455, 4.61))
    assert (batch["updates"], sgd["updates"]) == (1, 8)


def test_a_diverging_run_is_a_result_in_a_readable_table(capsys, table):
    assert main(["compare", table, "--rate", "1000"]) == 0
    printed = capsys.readouterr().out
    assert "Exact fit: grade = 40 + 5 × hours" in printed
    assert "Batch: The rate 1,000 is above the limit of 2" in printed


def test_a_formula_may_begin_with_a_minus_sign(capsys):
    (run,) = answer(capsys, "explore", "-x^2", "--start=-1", "--rate", "0.5", "--steps", "3")["runs"]
    assert (run["point"], run["value"], run["verdict"]) == ({"x": -8}, -64, "no-minimum")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--x huors", "hours"),
        ("--rate=-0.1", "(--rate)"),
        ("--rate nan", "(--rate)"),
        ("--epochs 0", "(--epochs)"),
        ("--epochs 1000000000", "5,000,000,000 row visits"),
        ("--hidden 33", "from 0 to 32"),
        ("--hidden 2,2,2,2,2", "up to 4 layers"),
        ("--hidden 8,0", "from 1 to 32"),
        ("--optimizer adamw", "newton or backtracking"),
    ],
)
def test_bad_options_are_refused(capsys, table, options, words):
    assert words in refusal(capsys, "compare", table, *options.split())


def test_too_many_model_inputs_are_refused(capsys, tmp_path):
    path, names = tmp_path / "wide.csv", [f"c{j}" for j in range(12)]
    rows = [[str((i + 2) ** 2 * (j + 3) % 101 + 0.5) for j in range(12)] for i in range(9)]
    path.write_text("\n".join(map(",".join, [names, *rows])))
    inputs = [f"--x={name}" for name in names[1:]]
    assert "200 inputs" in refusal(capsys, "compare", str(path), *inputs, "--y", "c0", "--degree", "20")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x^2", "--steps", "1000001"], "1,000,000"),
        (["x" + "+x" * 250], "500 characters"),
        (["ln(x)", "--start=-1"], "outside the function's domain"),
        (["x^2", "--start=1,2"], "needs 1"),
    ],
)
def test_bad_explorations_are_refused(capsys, arguments, words):
    assert words in refusal(capsys, "explore", *arguments)


def test_a_missing_file_is_refused(capsys, tmp_path):
    assert "absent.csv" in refusal(capsys, "compare", str(tmp_path / "absent.csv"))
