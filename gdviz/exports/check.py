"""A checked path as HTML: its words, for the dashboard too, and a page that works offline."""

from gdviz.checking import facts
from gdviz.checking.diagnosis import Diagnosis
from gdviz.exports.markup import Markup, tag
from gdviz.exports.report import offline_page
from gdviz.figures.check import check_panels
from gdviz.player.payload import charts

CONTENTS = (
    "It holds your path, the right one, the costs near them and the names of the inputs, but no row of the table."
)
_HEADINGS = {
    facts.Difference: "Where",
    facts.Arithmetic: "Arithmetic",
    facts.Mend: "What to do",
    facts.BlowsUp: "The rate",
    facts.Rivals: "Or else",
    facts.SameSteps: "Or else",
}


def diagnosis_html(found: Diagnosis) -> Markup:
    first, *others = found.facts
    outcome = {None: "right", "factor-two": "right", "unknown": "unknown"}.get(found.cause, "slip")
    rows = (tag("div", tag("dt", _HEADINGS.get(type(fact), "Note")), tag("dd", fact.sentence)) for fact in others)
    return tag("div", tag("p", first.sentence, role="status"), tag("dl", *rows), kind=f"gd-check gd-check-{outcome}")


def check_html(found: Diagnosis, framed: bool = False) -> str:
    dataset = found.race.dataset
    subtitle = f"Predicting {dataset.y} on {found.race.problem.rows:,} rows"
    payload = charts(check_panels(found)) | {"height": 380}
    return offline_page("Check my descent", subtitle, payload, diagnosis_html(found), CONTENTS, framed)
