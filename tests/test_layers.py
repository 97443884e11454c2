"""Imports point down the layers only, never in a circle, and only the user interface knows of Streamlit."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "gdviz"
# From the top down. `__init__` is gdviz/__init__.py, which offers the API. Any other module in gdviz/ is a leaf.
LAYERS = [
    "__main__",
    "cli",
    "ui",
    "__init__",
    "api",
    "lessons",
    "exports",
    "player",
    "figures",
    "checking",
    "experiment",
    "settings",
    "problems",
    "tables",
    "formulas",
    "engine",
]
LEAVES = {path.stem for path in PACKAGE.glob("*.py")} - set(LAYERS)
MODULES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


def imported_names(module, source):
    """All that `source` imports, inside functions and for type checking too, as full dotted names."""
    package = ".".join(["gdviz", *module.split("/")[:-1]])
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield from (name.value for name in node.args[:1] if isinstance(name, ast.Constant))


def depth(part):
    if part in LEAVES:
        return len(LAYERS)
    return LAYERS.index(part if part in LAYERS else "__init__")


def forbidden_imports(module, source):
    own = module.split("/")[0].removesuffix(".py")
    assert own in LAYERS or own in LEAVES, f"Give gdviz/{own} a place in LAYERS."
    for name in imported_names(module, source):
        top, _, rest = name.partition(".")
        if (top == "streamlit" and own != "ui") or (top == "gdviz" and depth(rest.partition(".")[0]) < depth(own)):
            yield name


@pytest.mark.parametrize("module", MODULES)
def test_imports_point_down(module):
    assert list(forbidden_imports(module, (PACKAGE / module).read_bytes())) == []


def test_only_one_module_reaches_into_streamlit():
    def reaches(module):
        names = imported_names(module, (PACKAGE / module).read_bytes())
        return any(re.match(r"streamlit\.(?!typing\.)", name) for name in names)

    assert list(filter(reaches, (name for name in MODULES if name.startswith("ui/")))) == ["ui/server/private.py"]


@pytest.mark.parametrize(
    ("module", "source", "expected"),
    [
        ("engine/loop.py", "from gdviz.problems.table.optimum import solve", ["gdviz.problems.table.optimum.solve"]),
        ("engine/loop.py", "from .. import settings, errors", ["gdviz.settings"]),
        ("engine/__init__.py", "from ..tables import table", ["gdviz.tables.table"]),
        ("settings.py", "def late():\n    import gdviz.api", ["gdviz.api"]),
        ("figures/loss.py", "from gdviz import compare", ["gdviz.compare"]),
        ("errors.py", "from gdviz import engine, limits", ["gdviz.engine"]),
        ("__init__.py", "from gdviz import api, ui", ["gdviz.ui"]),
        ("cli.py", "import streamlit.web", ["streamlit.web"]),
        ("ui/page.py", "import streamlit, gdviz.api\nfrom . import routes", []),
    ],
)
def test_the_check_sees_each_kind_of_import(module, source, expected):
    assert list(forbidden_imports(module, source)) == expected


def circle(sources):
    """Modules that import each other, directly or by way of others. Empty if there are none."""
    files = {
        f"gdviz/{module}".removesuffix(".py").removesuffix("/__init__").replace("/", "."): module for module in sources
    }
    graph = {}
    for module, source in sources.items():
        # An import for annotations alone is never run.
        names = imported_names(module, re.sub(r"if TYPE_CHECKING:\n(    .*\n|\n)+", "", source))
        graph[module] = {files.get(name) or files.get(name.rpartition(".")[0]) for name in names} - {None, module}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return sorted(set(error.args[1]))
    return []


def test_no_imports_go_in_a_circle():
    assert circle({module: (PACKAGE / module).read_text("utf-8") for module in MODULES}) == []


@pytest.mark.parametrize(
    "closing",
    ["from . import a", "def late():\n    from gdviz.ui.a import name", "importlib.import_module('gdviz.ui.a')"],
)
def test_the_check_sees_a_circle(closing):
    chain = {"ui/a.py": "from gdviz.ui.b import name", "ui/b/__init__.py": "import gdviz.ui.c", "ui/c.py": ""}
    assert circle(chain) == []
    assert circle(chain | {"ui/c.py": closing}) == sorted(chain)
