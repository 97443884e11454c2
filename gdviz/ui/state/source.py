"""Where a visitor's table comes from. It stays in that visitor's session and nowhere else."""

import threading
from dataclasses import dataclass, field

import pandas as pd

from gdviz import progress
from gdviz.errors import InputError
from gdviz.tables.reader import read_table
from gdviz.tables.samples import sample_path
from gdviz.tables.table import ReadOptions, Table

OWN = "own"  # stands for the visitor's own table in a link, which never holds the table itself
PASTED = "Pasted table"  # the name of a table that came from no file


@dataclass(eq=False)
class Source:
    name: str  # a sample's name, or the file's
    data: bytes | None = None  # None for a sample
    edited: Table | None = None  # stands in for the file once the visitor has changed a cell
    _read: tuple[ReadOptions, Table | tuple[str, str | None]] | None = field(default=None, repr=False)
    _reading: threading.Lock = field(default_factory=threading.Lock, repr=False)  # two runs of the page may overlap

    @property
    def sample(self) -> str:
        return self.name if self.data is None else OWN

    def original(self, options: ReadOptions) -> Table:
        """The table as the file has it. The last reading is remembered, and so is its failure."""
        with self._reading:
            if self._read is None or self._read[0] != options:
                progress.report("Reading the table")
                file = sample_path(self.name) if self.data is None else self.data
                try:
                    self._read = options, read_table(file, options, self.name)
                except InputError as error:
                    self._read = options, (str(error), error.setting)
                self.edited = None
            outcome = self._read[1]
        if isinstance(outcome, tuple):
            raise InputError(*outcome)
        return outcome

    def table(self, options: ReadOptions) -> Table:
        original = self.original(options)
        return self.edited or original

    def edit(self, frame: pd.DataFrame | None) -> None:
        """It is read under the visitor's overrides, or a row that they chose to keep would be set aside again."""
        if frame is None or self._read is None:
            self.edited = None
        else:
            options = self._read[0]
            self.edited = read_table(frame, options, self.name).with_account_of(self.original(options))
