"""How the chosen target becomes numbers to predict, or classes."""

import re

import numpy as np

from gdviz import limits
from gdviz.errors import InputError
from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import Floats, level_key, listing, name_words, quote
from gdviz.tables.columns.codes import split_markers
from gdviz.tables.columns.dates import DAY
from gdviz.tables.features import Feature
from gdviz.text import listed

_CLASS_NAME = re.compile(r"\b(class|label|category|type|species|group|cluster|digit)\b")


def encode_target(
    feature: Feature, values: Floats, positive: str | None, classify: bool
) -> tuple[Floats, tuple[str, ...] | None]:
    """The target, and the labels of its classes if it has classes."""
    name, levels = quote(feature.name), feature.levels
    if feature.kind == "date":
        return (values - feature.origin) / DAY, None
    if feature.kind == "number":
        low, high = feature.lowest, feature.highest
        if positive is None and classify and low < high and ((values == low) | (values == high)).all():
            return (values == high).astype(float), (f"{low:.15g}", f"{high:.15g}")
        if positive is None and not (classify and _are_codes(values)):
            binary = (low, high) == (0, 1) and bool(((values == 0) | (values == 1)).all())
            return values.copy(), ("0", "1") if binary else None
        numbers = np.unique(values)
        values = np.searchsorted(numbers, values).astype(float)
        levels = tuple(f"{number:.15g}" for number in numbers[:1000])
        positive = positive and next((f"{number:.15g}" for number in split_markers((positive,))[0]), positive)
    if len(levels) == 1:
        raise InputError(f"{name} is {quote(levels[0])} in every row used, so there is nothing to tell apart.", "y")
    keys = [level_key(level) for level in levels]
    if positive is None and len(levels) > limits.CLASSES:
        raise InputError(
            f"{name} has {len(levels)} classes: {listing(levels)}. The limit is {limits.CLASSES} classes."
            " Set positive to the one to tell from the rest.",
            "positive",
        )
    if positive is None and len(levels) > 2:
        return values.astype(float), levels
    if positive is None:
        chosen = 0 if keys[0] in ("1", "true", "yes") and keys[1] not in ("true", "yes") else 1
    elif level_key(str(positive)) in keys:
        chosen = keys.index(level_key(str(positive)))
    else:
        raise InputError(f"{name} has no class {quote(str(positive))}. It has {listing(levels)}.", "positive")
    negative = levels[1 - chosen] if len(levels) == 2 else f"not {levels[chosen]}"
    return (values == chosen).astype(float), (negative, levels[chosen])


def _are_codes(values: Floats) -> bool:
    """A few whole numbers that repeat."""
    return not (values % 1).any() and 2 < len(np.unique(values)) <= min(limits.CLASSES, len(values) / 2)


def likely_classes(feature: Feature, values: Floats) -> list[Notice]:
    """Point out a target that is fitted as an amount, though its few whole numbers could be codes for classes."""
    low, high = feature.lowest, feature.highest
    if feature.kind != "number" or feature.unit or not -1 <= low < high <= 10 or (values[:1000] % 1).any():
        return []
    codes = [f"{code:g}" for code in np.unique(values)]
    named = _CLASS_NAME.search(name_words(feature.name)) is not None
    if len(values) < 2 * len(codes) or not (len(codes) == 2 or (len(codes) <= 12 if named else high - low == 2)):
        return []
    text = f"{quote(feature.name)} is only ever {listed(codes, 'or')}, and is fitted as an amount. If these are classes"
    if len(codes) <= limits.CLASSES:
        return [Notice(f"{text}, set cost to log.", Remedy("Treat them as classes", {"cost": "log"}), warning=True)]
    remedy = Remedy(f"Tell {codes[-1]} from the rest", {"positive": codes[-1], "cost": "log"})
    return [Notice(f"{text}, set positive to one of them: the log cost then tells it from the rest.", remedy, True)]
