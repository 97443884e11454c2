"""The tables that one visitor can choose from: the samples, and their last few of their own."""

from collections import Counter

from gdviz import limits
from gdviz.lessons.presets import SAMPLES
from gdviz.ui.state.source import File, Source

MOST_OWN = 3


class Shelf:
    def __init__(self) -> None:
        self.own: list[Source] = []  # the newest first
        self._samples: dict[str, Source] = {}  # those that have been opened, since they may have been edited

    @property
    def sources(self) -> list[Source]:
        return [*self.own, *self._samples.values()]

    def copy(self) -> "Shelf":
        twin = Shelf()
        twin.own = [source.copy() for source in self.own]
        twin._samples = {name: source.copy() for name, source in list(self._samples.items())}
        return twin

    def find(self, key: str) -> Source | None:
        if key in SAMPLES:
            return self._samples.setdefault(key, Source(File(key)))
        return next((source for source in self.own if source.key == key), None)

    def titles(self) -> dict[str, str]:
        """By key. Tables of one name are numbered in the order in which they came."""
        titles, seen = {}, Counter(sample.title for sample in SAMPLES.values())
        for source in reversed(self.own):
            seen[source.name] += 1
            titles[source.key] = source.name + f" ({seen[source.name]})" * (seen[source.name] > 1)
        return dict(reversed(titles.items())) | {name: sample.title for name, sample in SAMPLES.items()}

    def add(self, new: Source) -> list[Source]:
        """Returns the tables that have had to make room: first any that never gave a result, and then the oldest."""
        earlier, dropped = sorted(self.own, key=lambda source: not source.fitted), []
        while len(earlier) >= MOST_OWN or sum(len(source.data or b"") for source in earlier) > limits.FILE_BYTES:
            dropped.append(earlier.pop())
        self.own = [new, *(source for source in self.own if source in earlier)]
        return dropped

    def rest_all_but(self, shown: Source) -> None:
        """Only one of the visitor's own tables stays in memory as read."""
        for source in self.own:
            if source is not shown:
                source.rest()
