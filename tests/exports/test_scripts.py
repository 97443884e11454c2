"""Each exported script is run, and must end where the run did. Those for PyTorch run wherever it is installed."""

import ast
import dataclasses
import importlib.util

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.cli import main
from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.engine.costs import COSTS
from gdviz.engine.schedules import SCHEDULES
from gdviz.experiment.compare import Comparison, read_options
from gdviz.exports.scripts import KNOWN_SETTINGS, script, training, with_numpy
from gdviz.settings import CompareSettings
from gdviz.settings.schema import setting
from gdviz.tables.reader import read_table

NO_TORCH = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
LIBRARIES = ["numpy", "sklearn", pytest.param("torch", marks=NO_TORCH)]
BASE = {"x": ["a", "b"], "y": "y", "method": "minibatch", "batch_size": 8, "epochs": 6, "rate": 0.02, "shuffle": False}
BATCH, SGD, UNEVEN = {"method": "batch"}, {"method": "sgd"}, {"batch_size": 7}


def simulated():
    draw = np.random.default_rng(3)
    a, b = draw.uniform(1, 9, 24).round(2), draw.integers(-20, 50, 24)
    y = (3 + 2 * a - 0.1 * b + draw.normal(size=24)).round(3)
    passed = np.where(y + draw.normal(0, 4, 24) > 11, "yes", "no")
    kinds = {"team": list("pqr") * 8, "year": [2001, 2002] * 12, "kind": draw.choice(list("uvw"), 24)}
    return pd.DataFrame({"a": a, "b": b, "y": y, "passed": passed, **kinds})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulated().to_csv("table.csv", index=False)
    return tmp_path


def ran(code):
    scope = {}
    exec(code, scope)
    return scope


def check(result, library="numpy", run=0):
    """Returns the script, having run it."""
    code, expected = result.to_code(library, run), result.runs[run]
    if "cleaned.csv" in code:
        result.to_csv("cleaned.csv", "cleaned")
    found, problem = ran(code), result.experiment.problem
    close = {"rel": 1e-9, "abs": 1e-11}
    assert found["intercept"] == (pytest.approx(expected.intercept, **close) if problem.one_line else None)
    assert found["coefficients"] == pytest.approx(expected.coefficients, **close)
    if not problem.linear:
        z = problem.predict(expected.weights, problem.objective.table[:, :-1])
        assert found["predictions"] == pytest.approx(
            1 / (1 + np.exp(-z)) if problem.objective.cost.log_odds else z, **close
        )
    assert "gdviz" not in code
    return code


def of_cost(cost):
    return {"cost": cost, "y": "passed" if COSTS[cost].classifies else "y", "huber_delta": 2.5, "l2": 0.3}


def case(settings, sklearn=None, torch=None, numpy=None):
    """Each library's name gives words that its refusal must hold."""
    label = ",".join(f"{name}={value}" for name, value in settings.items())[:70]
    return pytest.param(settings, {"numpy": numpy, "sklearn": sklearn, "torch": torch}, id=label)


TUNED = {"beta": 0.7, "rho": 0.8, "beta2": 0.9, "epsilon": 0.01}
STEPWISE = [name for name, optimizer in ALL_OPTIMIZERS.items() if not optimizer.batch_only]
ADAPTIVE, KINKED = ("adagrad", "rmsprop", "adam"), ("mae", "huber", "hinge")
CASES = [
    *(case(of_cost(cost) | SGD) for cost in COSTS),
    *(case(of_cost(cost), sklearn=cost * (cost in KINKED)) for cost in COSTS),
    *(case(of_cost(cost) | UNEVEN, sklearn="short last batch") for cost in ("half-sse", "log")),
    *(case({"optimizer": name, "l2": 0.1} | TUNED, sklearn=name * (name in ADAPTIVE)) for name in STEPWISE),
    *(case({"optimizer": name, "l1": 2, "schedule": "step"} | TUNED, "l1", "l1") for name in STEPWISE),
    *(case({"schedule": name, "decay_to": 0.2} | UNEVEN, sklearn=name * (name != "constant")) for name in SCHEDULES),
    *(case({"hidden": (3, 2), "activation": name, "l2": 0.1, "seed": 4}) for name in ACTIVATIONS),
    *(
        case(of_cost(cost) | BATCH | {"optimizer": "backtracking", "rate": 40}, "backtracking", "backtracking")
        for cost in COSTS
    ),
    *(
        case(
            of_cost(cost) | BATCH | {"optimizer": "newton", "rate": 0.5},
            "newton",
            "newton",
            "huber" * (cost == "huber"),
        )
        for cost in COSTS
        if COSTS[cost].curvature
    ),
    case(BATCH | {"optimizer": "backtracking", "rate": 9, "y": "kind"}, "backtracking", "backtracking"),
    case(BATCH | {"optimizer": "newton", "y": "kind"}, "newton", "newton", "softmax"),
    case(BATCH | {"schedule": "cosine", "optimizer": "adam"}, sklearn="cosine"),
    case({"optimizer": "nesterov", "beta": 0}),
    case({"cost": "half-sse", "l1": 20} | UNEVEN, "l1", "l1"),
    case(UNEVEN),
    case(BATCH | {"standardize": False, "rate": 1e-4, "start": (1, -2, 0.5)}),
    case(SGD | {"start": "random"}),
    case(SGD | {"intercept": False, "x": ["a", "team"], "start": "random", "l2": 0.1}),
    case({"intercept": False, "degree": 3}, sklearn="no intercept"),
    case({"intercept": False, "y": "kind", "start": "random"}, sklearn="no intercept"),
    case({"degree": 4}),
    case({"degree": 2, "standardize": False, "rate": 1e-8}),
    case({"degree": 3, "interactions": True, "x": ["a", "team", "b"]}),
    case({"degree": 2, "x": ["a", "year"], "rate": 0.01}),  # the square of a balanced pair of values is constant
    case({"x": ["year", "a"], "category": ["year"]}),
    case({"x": ["log(a)", "-a^2/(b+30)", "b^9", "2^-a - (a - b)"], "y": "sqrt(y+9)*2"}),
    case({"x": ["log10(a)", "max(a,b,3)", "abs(b)", "1/a", "exp(-a)*pi"]}),
    case({"y": "kind", "start": "random"}),
    case({"y": "kind", "l2": 0.2, "degree": 2, "start": "random"} | SGD),
    case({"y": "kind", "positive": "v"}),
    case({"y": "year", "cost": "log"}),
    case({"y": "passed", "cost": "mse"}),
    case({"hidden": 3, "y": "passed", "optimizer": "momentum"}),
    case({"hidden": 2, "start": tuple(np.linspace(-1, 1, 9)), "degree": 1}),
    case({"hidden": 2, "l1": 0.1, "cost": "huber"}, "l1", "l1"),
    case({"hidden": 2, "intercept": False}, sklearn="no intercept"),
    case(SGD | {"l2": 60}, sklearn="l2"),
    case(BATCH | {"rate": 9}, sklearn="blows up"),
]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("settings", "refusals"), CASES)
def test_a_script_ends_where_the_run_did_or_is_refused_by_name(settings, refusals, library):
    result = gdviz.compare("table.csv", **BASE | settings)
    if refusals[library]:
        with pytest.raises(gdviz.InputError, match=f"There is no .* script for this run: .*{refusals[library]}"):
            result.to_code(library)
    else:
        assert '"table.csv"' in check(result, library)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("more", [{"step_tolerance": 0.01}, {"cost_tolerance": 0.01, "l2": 0.1}, {"hidden": 2}])
def test_a_tolerance_stops_the_script_at_the_same_epoch(more, library):
    result = gdviz.compare("table.csv", **BASE | {"epochs": 500, "rate": 0.05, "cost_tolerance": 1e-4} | more)
    assert result.runs[0].stopped_early
    check(result, library)


def test_the_script_follows_newton_s_method_where_its_equations_have_no_solution():
    """So far out, rounding leaves only one row with any curvature."""
    table = pd.DataFrame({"a": [0, 1, 2, 3, 4, 5], "b": [3, 50, 10, 40, 70, 20], "y": [0, 1, 0, 1, 0, 1]})
    settings = {"optimizer": "newton", "standardize": False, "start": (-200, 100, 0), "epochs": 1}
    result = gdviz.compare(table, x=["a", "b"], y="y", **settings)
    assert np.linalg.matrix_rank(result.experiment.problem.hessian(np.array(settings["start"], float))) == 1
    check(result)


def test_a_tolerance_that_was_judged_on_a_sample_of_rows():
    table = pd.concat([simulated()] * 90)
    result = gdviz.compare(table, **BASE | BATCH | {"y": "passed", "rate": 1, "epochs": 99, "cost_tolerance": 1e-3})
    assert result.runs[0].stopped_early and "sample of rows" in check(result)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_shuffled_run_says_that_its_order_differs(library):
    result = gdviz.compare("table.csv", x="a", y="y", rate=0.01, epochs=60)
    assert "different order" not in check(result, library)
    for run in (1, 2):
        code = result.to_code(library, run)
        assert "different order" in code
        assert ran(code)["coefficients"] == pytest.approx(result.runs[run].coefficients, rel=0.03)


def test_a_run_that_magnifies_rounding_errors_says_so():
    chaotic = gdviz.compare("table.csv", **BASE | {"hidden": 4, "rate": 1, "optimizer": "adam", "epochs": 300})
    assert "magnifies rounding" in chaotic.to_code()
    assert "magnifies rounding" not in check(chaotic.changed(rate=0.001))


UNTIDY = {
    "decimal commas": (simulated().to_csv(index=False, sep=";", decimal=","), {}),
    "a title": ("Marks\n" + simulated().to_csv(index=False), {}),
    "two spellings": (simulated().to_csv(index=False).replace(",q,", ",Q,", 1), {"x": ["a", "team"]}),
    "a code for missing": (simulated().to_csv(index=False), {"missing": [str(simulated().b[0])]}),
    "held out": (simulated().to_csv(index=False), {"holdout": 0.25, "x": ["a", "team"]}),
    "a filter": (simulated().to_csv(index=False), {"where": ["a > 3"]}),
    "an odd root": (simulated().to_csv(index=False), {"x": ["b^(1/3)"]}),
    "dates": (simulated().assign(a=pd.date_range("2020-03-01", periods=24)).to_csv(index=False), {}),
    "a level NA": (simulated().replace({"team": {"q": "NA"}}).to_csv(index=False), {"x": ["team"], "holdout": 0.1}),
}


@pytest.mark.parametrize("kind", UNTIDY)
def test_an_untidy_table_is_read_from_a_cleaned_copy_that_is_saved_only_when_asked(kind, folder):
    text, settings = UNTIDY[kind]
    (folder / "table.csv").write_text(text)
    result = gdviz.compare("table.csv", **BASE | settings)
    assert "table.csv" not in result.to_code() and [path.name for path in folder.iterdir()] == ["table.csv"]
    check(result)


def test_blanks_and_extreme_sizes_need_no_cleaned_copy_but_a_file_that_has_changed_does():
    simulated().assign(a=lambda t: t.a.mask(t.a < 3), b=lambda t: t.b * 2.0**600).to_csv("table.csv", index=False)
    result = gdviz.compare("table.csv", **BASE).changed(rate=0.03)
    assert "dropna" in check(result)
    simulated().to_csv("table.csv", index=False)
    assert "cleaned.csv" in check(result)


HOSTILE = ['a"""\nraise SystemExit #', "b'); raise SystemExit #", "=1+1", "'=1+1", "{y}\\", "a\u202eb\rc", "held_out"]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("path", [None, "it's {a}; raise SystemExit #.csv"])
def test_users_text_stays_text(path, library):
    table = pd.DataFrame({name: np.random.default_rng(j).normal(size=42).round(2) for j, name in enumerate(HOSTILE)})
    table["@level"], table["-class\\"] = HOSTILE * 6, HOSTILE[:3] * 14
    if path:
        untidy = {HOSTILE[0]: 'a"""b', HOSTILE[3]: "+2+", HOSTILE[5]: "z\\"}  # reading the file would tidy these
        table = table.rename(columns=untidy).replace(untidy)
        table.to_csv(path, index=False)
    chosen = {"x": list(table.columns[:-1]), "y": table.columns[-1], "degree": 2, "holdout": 0 if path else 0.2}
    code = check(gdviz.compare(path or table, **BASE | chosen), library)
    assert ("cleaned.csv" in code) == (path is None) and code.replace("\n", "").isprintable()
    tree = ast.parse(code)
    assert "SystemExit" in code and not any(isinstance(node, ast.Raise) for node in ast.walk(tree))
    if not path:
        cells = pd.read_csv("cleaned.csv", header=None, dtype=str)
        assert not any(
            cell.startswith(tuple("=@-")) for cell in (*cells.iloc[0], *cells.iloc[:, -2], *cells.iloc[:, -3])
        )


def test_what_the_scripts_do_not_know_is_refused(monkeypatch):
    assert set(CompareSettings.specs()) >= KNOWN_SETTINGS

    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Later(CompareSettings):
        dropout: int = setting(0, CompareSettings.specs()["seed"].kind, "", "")

    settings = Later().changed(**BASE, dropout=1)
    with pytest.raises(gdviz.InputError, match="the setting dropout"):
        script(Comparison(read_table("table.csv", read_options(settings)), settings), "numpy")

    def halved(g):
        return g / 2

    with pytest.raises(gdviz.InputError, match="your own rule, halved"):
        gdviz.compare("table.csv", **BASE, optimizer=halved).to_code()

    chosen = {"cost": "mse", "optimizer": "adam", "schedule": "step", "activation": "relu"}
    result = gdviz.compare("table.csv", **BASE | chosen, hidden=2)
    tables = with_numpy._COSTS, with_numpy._RULES, training._SCHEDULES, with_numpy._ACTIVATIONS
    for table, (name, value) in zip(tables, chosen.items(), strict=True):
        with monkeypatch.context() as patch, pytest.raises(gdviz.InputError, match=f"the {name} {value}"):
            patch.delitem(table, value)
            result.to_code()


@pytest.mark.parametrize(("arguments", "said"), [(["keras"], "numpy"), (["numpy", 3], "run")])
def test_a_wrong_library_or_run_is_named(arguments, said):
    with pytest.raises(gdviz.InputError, match=said):
        gdviz.compare("table.csv", x="a", y="y").to_code(*arguments)


def test_the_command_prints_only_the_script_and_saves_the_cleaned_table_when_asked(capsys, folder):
    command = ["compare", "table.csv", "--x", "a", "--y", "y", "--holdout", "0.2", "--code", "numpy"]
    assert main(command) == 0
    said = capsys.readouterr().err
    assert "--cleaned" in said and "first of 3 runs" in said and len(list(folder.iterdir())) == 1

    assert main([*command, "--cleaned", "rows.csv"]) == 0
    expected = gdviz.compare("table.csv", x="a", y="y", holdout=0.2).runs[0]
    assert ran(capsys.readouterr().out)["coefficients"] == pytest.approx(expected.coefficients, rel=1e-9)

    assert main([*command, "--cleaned", "table.csv"]) == 2
    assert main([*command[:-1], "sklearn", "--l1", "1", "--cleaned", "none.csv"]) == 2
    assert "Try the NumPy script" in capsys.readouterr().err and not (folder / "none.csv").exists()
