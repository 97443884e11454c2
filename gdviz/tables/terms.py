"""A model's terms: each column, its powers, and the cross terms between columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, islice, product

from gdviz import limits
from gdviz.errors import InputError
from gdviz.tables.dataset import Dataset

Term = tuple[int, ...]  # The dataset's columns that are multiplied together: (0, 0, 1) is x₀² × x₁.


def make_terms(dataset: Dataset, degree: int, interactions: bool) -> tuple[Term, ...]:
    """Each column with its powers, and then any cross terms. Whatever divides a term is a term too."""
    powers = [(j,) * p for j, flag in enumerate(dataset.indicator) for p in range(1, 2 if flag else degree + 1)]
    rows = len(dataset.target)
    if len(powers) > limits.MODEL_INPUTS or len(powers) * rows > limits.MODEL_VALUES:
        raise InputError(
            f"Degree {degree} makes {len(powers):,} inputs and {len(powers) * rows:,} values. The limits"
            f" are {limits.MODEL_INPUTS} inputs and {limits.MODEL_VALUES:,} values: lower the degree."
            f"{limits.share_note('MODEL_VALUES') * (len(powers) <= limits.MODEL_INPUTS)}",
            "degree",
        )
    most = min(limits.MODEL_INPUTS, limits.MODEL_VALUES // rows)
    terms = (*powers, *islice(_cross_terms(dataset, degree), most + 1 if interactions else 0))
    if len(terms) > most:
        raise InputError(
            f"With their cross terms, these columns make more than {most} inputs, the limit"
            f"{f' for {rows:,} rows' * (most < limits.MODEL_INPUTS)}. Choose fewer columns"
            f"{', lower the degree' * (degree > 2)}, or type just the products that you want as inputs, such as a*b."
            f"{limits.share_note('MODEL_VALUES') * (most < limits.MODEL_INPUTS)}",
            "interactions",
        )
    return terms


def _cross_terms(dataset: Dataset, degree: int) -> Iterator[Term]:
    """Products of up to `degree` columns, and at least of pairs. No row has two levels of one category."""
    owners = [place for place, feature in enumerate(dataset.features[:-1]) for _ in feature.names]
    longest = min(degree, len(dataset.x)) if all(dataset.indicator) else degree
    for size in range(2, max(longest, 2) + 1):
        for chosen in combinations_with_replacement(range(len(dataset.x)), size):
            repeated = (dataset.features[place] for place, times in Counter(chosen).items() if times > 1)
            if chosen[0] != chosen[-1] and not any(feature.levels for feature in repeated):
                yield from product(*([j for j, owner in enumerate(owners) if owner == place] for place in chosen))


def written(term: Term, factors: Sequence[str], times: str) -> str:
    """A term as text, from the text of each column."""
    return times.join(factors[j] + f"^{power}" * (power > 1) for j, power in Counter(term).items())


def names_of(dataset: Dataset, terms: tuple[Term, ...]) -> tuple[str, ...]:
    names = tuple(written(term, dataset.factors, "*") if len(term) > 1 else dataset.names[term[0]] for term in terms)
    for name, times in Counter(names).items():
        if times > 1:
            crossed = any(len(set(term)) > 1 for term, own in zip(terms, names, strict=True) if own == name)
            what, setting = ("a cross term", "interactions") if crossed else ("a power of another", "degree")
            raise InputError(f"“{name}” is both a column and {what}. Leave one out.", setting)
    return names
