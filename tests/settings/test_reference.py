"""The tables of settings in docs/reference.md say what the schema says."""

from pathlib import Path

import pytest

from gdviz.settings import CompareSettings, ExploreSettings, Settings, View

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"
SECTIONS = {
    "Settings for both": Settings,
    "Settings for a table": CompareSettings,
    "Settings for a formula": ExploreSettings,
    "Settings for the view": View,
}


def rows_for(schema):
    for name, spec in schema.specs().items():
        if schema is Settings or name not in Settings.specs():
            default = "" if spec.default in (None, ()) else f"`{' '.join(spec.texts(spec.default))}`"
            yield f"| `{name}` | {default} | {spec.kind.wanted} | {spec.help} |"


@pytest.mark.parametrize(("heading", "schema"), SECTIONS.items())
def test_the_reference_lists_every_setting(heading, schema):
    section = REFERENCE.read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    expected = list(rows_for(schema))
    found = [line for line in section.splitlines() if line.startswith("| `")]
    assert found == expected, "The table should be:\n" + "\n".join(expected)
