"""One HTML file that plays a race offline, and the same page in a frame for a notebook."""

from html import escape

from gdviz.experiment import dial
from gdviz.experiment.compare import Comparison
from gdviz.experiment.exercise import Exercise
from gdviz.experiment.explore import Exploration
from gdviz.experiment.summary import aim, cost_formula
from gdviz.exports import bundle
from gdviz.exports.disclosure import contents, shareable_notices
from gdviz.exports.offline import has_dial, offline_payload
from gdviz.exports.results import results_html
from gdviz.figures.figures import Figures
from gdviz.player.packing import pack
from gdviz.player.payload import Payload
from gdviz.settings.kinds import Flag
from gdviz.text import count, listed
from gdviz.words import NO_WORDS, Words

NO_DIAL = "This job is too large to run at every rate in advance, so the page plays these runs and has no dial."
_ALWAYS_LISTED = ("rate", "epochs", "steps", "batch_size", "standardize", "cost", "optimizer", "seed")
_FILE_BUDGET, _FRAME_BUDGET = 4_500_000, 1_500_000  # a notebook may hold many players
_FRAME_HEIGHT = 700  # pixels, until the page inside has measured itself

_PAGE = """<header><h1>{title}</h1><p>{subtitle}</p></header>
{words}
<main id="player">{waiting}</main>
{body}
{footer}"""
_BODY = """{notices}
<details{open}><summary>Results <small>of the runs as saved</small></summary>{results}</details>
<details{open}><summary>Settings</summary><dl class="gd-settings">{settings}</dl></details>"""


def _heading(race: Comparison | Exploration) -> tuple[str, str]:
    if isinstance(race, Exploration):
        return race.definition, race.problem.landscape.summary
    x, rows = race.dataset.x, count(len(race.dataset.target), "row")
    title = f"Predicting {race.dataset.y} from {listed(x) if len(x) <= 3 else count(len(x), 'input')}"
    job = f"Gradient descent on {rows}, for {count(race.settings.epochs, 'epoch')}. Cost: {cost_formula(race)}"
    _, equation = aim(race)
    return title, f"{equation}. {job}" if equation and len(x) <= 3 else job


def _settings(race: Comparison | Exploration) -> str:
    """The main settings, and any other that is not at its default."""
    settings = race.settings
    values = {name: getattr(settings, name) for name in _ALWAYS_LISTED if hasattr(settings, name)} | settings.chosen()
    if isinstance(race, Comparison):
        values |= {"batch_size": race.batch_size, "cost": race.problem.objective.cost.name}
        values.pop("sheet", None)
    items = []
    for name, value in values.items():
        spec = settings.specs()[name]
        text = ("yes" if value else "no") if isinstance(spec.kind, Flag) else ", ".join(spec.texts(value))
        items.append(f'<div title="{escape(spec.help)}"><dt>{escape(spec.label)}</dt><dd>{escape(text)}</dd></div>')
    return "".join(items)


def offline_page(
    title: str, subtitle: str, payload: Payload, body: str, footer: str, framed: bool, words: Words = NO_WORDS
) -> str:
    """The payload's player or charts, and then `body`, which is HTML. A `framed` page is for `in_frame`."""
    page = _PAGE.format(
        title=escape(title),
        subtitle=escape(subtitle),
        words=words.html(),
        waiting=bundle.WAITING,
        body=body,
        footer=bundle.footer(footer),
    )
    return bundle.document(title, "gd-framed" * framed, page, "report.js", [bundle.squeezed(pack(payload))])


def _page(
    race: Comparison | Exploration,
    figures: Figures,
    with_dial: bool,
    framed: bool,
    credit: str = "",
    words: Words = NO_WORDS,
    exercise: Exercise | None = None,
) -> str:
    notices = [(notice.text, notice.warning) for notice in shareable_notices(race)]
    notices += [] if with_dial else [(NO_DIAL, False)]
    payload = offline_payload(race, figures, with_dial, _FRAME_BUDGET if framed else _FILE_BUDGET, exercise)
    body = _BODY.format(
        notices="".join(f'<p class="gd-notice{" gd-doubt" * doubt}">{escape(text)}</p>' for text, doubt in notices),
        open="" if framed else " open",
        results=results_html(race),
        settings=_settings(race),
    )
    return offline_page(*_heading(race), payload, body, f"{contents(race)} {credit}", framed, words)


def report_html(
    race: Comparison | Exploration,
    figures: Figures,
    credit: str = "",
    words: Words = NO_WORDS,
    exercise: Exercise | None = None,
) -> str:
    """`credit` says whose data it is, and `words` are the author's conclusion."""
    return _page(race, figures, has_dial(race), framed=False, credit=credit, words=words, exercise=exercise)


def notebook_html(race: Comparison | Exploration, figures: Figures) -> str:
    return in_frame(_page(race, figures, dial.has_sweep(race), framed=True))


def in_frame(page: str) -> str:
    """The frame keeps each player's script, style and keys apart from the notebook's and from other players'."""
    return (
        f'<iframe title="gdviz player" allow="fullscreen" style="width:100%;height:{_FRAME_HEIGHT}px;border:0"'
        f' srcdoc="{escape(page)}"></iframe>'
    )
