"""The example notebook, run cell by cell as Jupyter would, and held to what its text says."""

import ast
import json
from pathlib import Path

CELLS = json.loads((Path(__file__).parents[1] / "examples" / "tour.ipynb").read_text(encoding="utf-8"))["cells"]


def shown_by(cell, scope):
    """Run the cell, and give the value of its last line if that is an expression."""
    *statements, last = ast.parse("".join(cell["source"])).body
    ends_in_value = isinstance(last, ast.Expr)
    exec(compile(ast.Module(statements if ends_in_value else [*statements, last], []), cell["id"], "exec"), scope)
    return eval(compile(ast.Expression(last.value), cell["id"], "eval"), scope) if ends_in_value else None


def test_the_tour_runs_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code, scope = [cell for cell in CELLS if cell["cell_type"] == "code"], {}
    assert all(cell["outputs"] == [] and cell["execution_count"] is None for cell in code)
    _, player, updates, _, _, valley, _ = (shown_by(cell, scope) for cell in code)

    assert "<iframe" in player._repr_html_() and "<iframe" in valley._repr_html_()
    assert updates["update"].tolist() == [500, 1000]
    assert [run.verdict for run in scope["rates"].runs] == ["slow", "converged", "diverging"]
    assert scope["found"].cause == "sequential"
    assert "def gradient(w, X, y):" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())
