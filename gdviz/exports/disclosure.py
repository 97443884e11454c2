"""What an exported page gives away about the table, and what is kept out of it."""

from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.notices import Notice
from gdviz.text import at_most, count, listed

_NAMED_COLUMNS = 8
_EDITED = "The table was edited in gdviz, so these are not the results for the file as it was."


def values_held(race: Comparison) -> str:
    dataset = race.dataset
    names = at_most(_NAMED_COLUMNS, [f"“{name}”" for name in (dataset.y, *dataset.x)], "the {} other inputs")
    rows = count(len(dataset.target), "row")
    which = f"{'a sample of ' * (len(race.problem.shown_rows) < race.problem.rows)}the {rows} used"
    return f"the values of {listed(names)} in {which}"


def contents(race: Comparison | Exploration) -> str:
    if isinstance(race, Exploration):
        what = "your function's name and values, but not its code," if race.function else "the formula,"
        return f"It holds {what} the runs, their results and the settings."
    return (
        f"It holds the runs, their results, the settings, and {values_held(race)}."
        f"{' It holds the filters as you typed them.' * bool(race.settings.where)}"
        " It holds no other column, and not the name of the table's file or sheet."
    )


def shareable_notices(race: Comparison | Exploration) -> list[Notice]:
    """The reader's notices quote titles, row labels and unreadable cells, any of which may name a person."""
    if isinstance(race, Exploration):
        return list(race.notices)
    table, dataset = race.table, race.dataset
    notices = [Notice(_EDITED, warning=True)] if table.unedited else []
    if lines := sum(len(group.lines) for group in table.left_out):
        notices.append(Notice(f"Left out {count(lines, 'line')} of the file that held no usable observation."))
    if doubts := sum(notice.warning for notice in table.notices):
        text = f"Reading the file gave {count(doubts, 'warning')}, not repeated here as warnings may quote other cells."
        notices.append(Notice(text, warning=True))
    for group in filter(lambda group: group.dropped, dataset.omitted[len(table.left_out) :]):
        notices.append(Notice(f"Dropped {count(len(group.lines), 'row')} where {group.reason}."))
    return notices + [n for n in race.notices if n not in table.notices and not n.text.startswith("Dropped ")]
