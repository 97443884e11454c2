"""The tables of an author's slides: which of their columns are used, and copies that hold no others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import PurePath
from typing import Any

from gdviz.errors import InputError
from gdviz.experiment.compare import dataset_for, read_options
from gdviz.formulas.column_tokens import unquoted
from gdviz.lessons.course import Lesson, Slide, TableFile
from gdviz.settings import CompareSettings
from gdviz.tables.cells import Integers, fold, listing, quote
from gdviz.tables.choose import guess_columns
from gdviz.tables.columns.column import Column
from gdviz.tables.dataset import read_marked
from gdviz.tables.derived import ingredients
from gdviz.tables.formats.snapshot import write_snapshot
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions, Table
from gdviz.tables.where import truth_of
from gdviz.text import count

_READING = tuple(item.name for item in fields(ReadOptions))


def _variants(slide: Slide) -> list[Any]:
    """Every set of settings that the slide names."""
    offered = (
        slide.settings.changed(**{name: value})
        for name, values in slide.choices.items()
        for value in values
        if name in CompareSettings.specs()
    )
    return [slide.settings, *slide.kept, *offered]


def used_columns(table: Table, slides: Iterable[Slide]) -> list[str]:
    """In the table's order. Those that a formula or a filter reads are used."""
    used: set[str] = set()
    for settings in (settings for slide in slides for settings in _variants(slide)):

        def read(name: str, missing: tuple[str, ...] = settings.missing) -> Column:
            used.add(name)
            return read_marked(table, name, missing)

        x, y = guess_columns(table, settings.x, settings.y)
        used.update(ingredients(table, (*x, y)))
        for condition in filter(str.strip, settings.where):
            truth_of(table, condition, read)
    return [name for name in table.columns if name in used]


def snapshot(
    table: Table, name: str, columns: Sequence[str], missing: tuple[str, ...], unedited_lines: Integers | None
) -> TableFile:
    """These columns as they were read. `unedited_lines` are those that the held-out rows are drawn among."""

    def read(column: str) -> Column | None:
        try:
            return read_marked(table, column, missing)
        except InputError:
            return None

    kept = {column: read(column) for column in columns}
    if len(kept) == 1:  # as in a fit of a to log(a). A table has two columns.
        kept[f"line of {columns[0]}"] = Column("number", table.lines.astype(float))
    return TableFile(f"{PurePath(name).stem or 'table'}.parquet", write_snapshot(table, kept, unedited_lines))


def on_snapshot(slide: Slide, table: Table, file: TableFile, columns: Collection[str]) -> Slide:
    """The slide on a snapshot of these columns of its table, which needs no word on how it is to be read."""
    held = {fold(name).replace(" ", "") for name in columns}

    def moved(settings: Any) -> Any:
        x, y = guess_columns(table, settings.x, settings.y)
        coded = [c for c in settings.category if c in columns or fold(unquoted(c)).replace(" ", "") in held]
        return settings.changed(x=x, y=y, category=coded, **dict.fromkeys(_READING))

    return replace(slide, sample=None, table=file, settings=moved(slide.settings), kept=tuple(map(moved, slide.kept)))


@dataclass(frozen=True)
class Held:
    """What a saved file holds of one table."""

    name: str
    rows: int
    columns: Sequence[str]
    unused: int  # how many columns are left out
    whole: bool = False  # the file itself, with anything round the table

    def __str__(self) -> str:
        table = quote(self.name, 80) if self.name else "the table"
        if self.whole:
            return f"It holds the whole of {table}, since a slide reads that in more than one way."
        text = f"It holds {listing(list(self.columns), 30)} in all {count(self.rows, 'row')} of {table}."
        return text + f" It leaves out {count(self.unused, 'unused column')}." * bool(self.unused)


def select(table: Table, name: str, slides: Iterable[Slide], all_columns: bool) -> Held:
    columns = table.columns if all_columns else used_columns(table, slides)
    return Held(name, table.rows, columns, len(table.columns) - len(columns))


def _reading(slide: Slide) -> tuple[ReadOptions, tuple[str, ...]] | None:
    """None if its table is read in more than one way, for which no one snapshot can stand."""
    ways = {(read_options(settings), settings.missing) for settings in _variants(slide)}
    return ways.pop() if len(ways) == 1 and not {*_READING, "missing"} & set(slide.live) else None


def _drawn_among(table: Table, slide: Slide) -> Integers | None:
    """The lines that the slide's held-out rows are drawn among, where a snapshot would no longer have them all."""
    if table.unedited:
        return table.unedited.lines
    if table.unskipped and (settings := next((own for own in _variants(slide) if own.holdout), None)):
        x, y = guess_columns(table, settings.x, settings.y)
        return dataset_for(table, settings.changed(x=x, y=y)).unedited_lines
    return None


def trimmed(lessons: Sequence[Lesson], all_columns: bool) -> tuple[list[Lesson], list[Held]]:
    """The lessons as they are saved, and what they then hold. Slides on one table share one snapshot of it."""
    groups: defaultdict[tuple[TableFile, Any], list[Slide]] = defaultdict(list)
    for slide in (slide for lesson in lessons for slide in lesson.slides):
        if slide.table:
            groups[slide.table, _reading(slide)].append(slide)
    moved: dict[int, Slide] = {}
    holdings = []
    for (file, reading), slides in groups.items():
        if reading is None:
            holdings.append(Held(file.name, 0, (), 0, whole=True))
            continue
        table = read_table(file.data, reading[0], file.name)
        holdings.append(held := select(table, file.name, slides, all_columns))
        copies: dict[bytes, TableFile] = {}
        for slide in slides:
            lines = _drawn_among(table, slide)
            if (key := b"" if lines is None else lines.tobytes()) not in copies:
                copies[key] = snapshot(table, file.name, held.columns, reading[1], lines)
            moved[id(slide)] = on_snapshot(slide, table, copies[key], held.columns)
    return [replace(own, slides=tuple(moved.get(id(s), s) for s in own.slides)) for own in lessons], holdings
