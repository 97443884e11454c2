"""One table of a visitor's, with all that belongs to it: its file, its edits, its settings and Predict's values."""

import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gdviz import progress
from gdviz.errors import InputError
from gdviz.settings import CompareSettings, Settings
from gdviz.tables.reader import read_table
from gdviz.tables.samples import sample_path
from gdviz.tables.table import ReadOptions, Table
from gdviz.ui.server.shared import SHARED
from gdviz.ui.state.editor import Editor
from gdviz.ui.state.edits import Edits
from gdviz.words import NO_WORDS, Words

OWN = "own"  # stands for the visitor's own table in a link, which never holds the table itself
PASTED = "Pasted table"  # the name of a table that came from no file


def _sample_table(name: str) -> Table:
    table: Table | None = SHARED.get(("table", name))
    if table is None:
        table = read_table(sample_path(name), ReadOptions(), name)
        SHARED.put(("table", name), table, table.nbytes)
    return table


@dataclass(eq=False)
class File:
    """Every copy of a visitor's work shares this one object, so erasing it erases the file in all of them."""

    name: str
    data: bytes | None = field(default=None, repr=False)  # None for the sample of this name
    packed: bool = False  # it came inside a saved file
    erased: bool = False
    token: str = field(default_factory=lambda: secrets.token_hex(8))

    def erase(self) -> None:
        self.data, self.erased = b"", True


@dataclass(frozen=True)
class OwnDescent:
    """What a visitor gave to Check my descent, as they typed it. A file, with its name, goes before the text."""

    text: str = field(default="", repr=False)
    file: tuple[str, bytes] | None = field(default=None, repr=False)
    rate: str = ""
    start: str = ""
    method: str = ""


@dataclass(eq=False)
class Source:
    file: File
    to_fit: bool = True  # False for a file of rows to predict
    edits: Edits | None = None
    settings: CompareSettings = field(default_factory=CompareSettings)  # as they were when it last left the screen
    typed: Mapping[str, str] = field(default_factory=dict)  # Predict's boxes, by column
    new_rows: "Source | None" = None  # the file that Predict was given
    words: Words = NO_WORDS  # the visitor's, about the view of it
    words_for: Settings | None = None  # the settings that they were saved with, if they came from a file
    descent: OwnDescent = field(default_factory=OwnDescent)
    filters: dict[tuple[str, ...], str] = field(default_factory=dict, repr=False)  # all that it has had, numbered
    given_epochs: int | None = None  # the last number of them that gdviz chose for it, not the visitor
    fitted: bool = False  # it has given a result
    editor: Editor | None = field(default=None, init=False, repr=False)  # the grid that shows it
    _read: tuple[ReadOptions, Table | tuple[str, str | None]] | None = field(default=None, init=False, repr=False)
    _edited: tuple[Edits, Table] | None = field(default=None, init=False, repr=False)
    # Two runs of the page may overlap.
    _reading: threading.RLock = field(default_factory=threading.RLock, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def data(self) -> bytes | None:
        return self.file.data

    @property
    def sample(self) -> str:
        return self.name if self.data is None else OWN

    @property
    def key(self) -> str:
        """Tells this table from the visitor's others."""
        return self.name if self.data is None else self.file.token

    def copy(self) -> "Source":
        """Without the table as read, which takes more memory than the file and can be read again."""
        return replace(self, new_rows=self.new_rows and self.new_rows.copy())

    def rest(self) -> None:
        """Let go of the table as read."""
        self._read = self._edited = self.editor = None
        self.new_rows = self.new_rows and self.new_rows.copy()

    def original(self, options: ReadOptions) -> Table:
        """The table as the file has it. The last reading is remembered, and so is its failure."""
        with self._reading:
            if (read := self._read) is None or read[0] != options:
                progress.report("Reading the table")
                try:
                    read = self._read = options, self._read_file(options)
                except InputError as error:
                    read = self._read = options, (str(error), error.setting)
        outcome = read[1]
        if isinstance(outcome, tuple):
            raise InputError(*outcome)
        return outcome

    def _read_file(self, options: ReadOptions) -> Table:
        if self.data is None and options == ReadOptions():
            return _sample_table(self.name)
        return read_table(sample_path(self.name) if self.data is None else self.data, options, self.name, self.to_fit)

    def table(self, options: ReadOptions) -> Table:
        """With the edits, unless they were made when the file was read with other columns."""
        return self._with(self.edits, options)

    def edit(self, edits: Edits | None, options: ReadOptions) -> None:
        """Edits that leave no table are refused."""
        self._with(edits, options)
        self.edits = edits

    def _with(self, edits: Edits | None, options: ReadOptions) -> Table:
        with self._reading:
            original = self.original(options)
            if not (edits and edits.suit(original)):
                return original
            made = self._edited
            if not (made and made[0] == edits and made[1].unedited is original):
                # It is read under the overrides too, or a row that the visitor chose to keep would be set aside again.
                table = read_table(edits.frame(original), options, self.name)
                made = self._edited = edits, table.with_account_of(original)
            return made[1]
