"""Features by name. A model lists the names that it was trained on, and is fed just those."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.ranking.context import Context
from facetstream.schemas.errors import UserError

_Entries = TypeVar("_Entries")
PRESENT = "present"
"""1 for an entry and 0 for padding. Every blend has it last."""


class Feature(NamedTuple):
    """A number that is never negative."""

    weight: float = 0
    """Where its blend starts from, which is all that a shop with too little data gets."""
    origin: Literal["networks", "counts"] | None = None
    """For `training.signals`, which measures what each adds."""


class Features(Generic[_Entries]):
    """Those of one blend."""

    def __init__(self, floor: float = 0.001) -> None:
        """`floor` is the first weight of an entry of which nothing is known."""
        self._features: dict[str, Feature] = {}
        self._floor = floor
        self._groups: list[tuple[list[str], Callable[[Context, _Entries], Iterable[Array]]]] = []

    def register(self, **features: Feature) -> Callable[["_Compute[_Entries]"], "_Compute[_Entries]"]:
        """For a function that gives these, in this order, each by [request, entry] or [request, 1]."""

        def registered(compute: "_Compute[_Entries]") -> "_Compute[_Entries]":
            self._features |= features
            self._groups.append((list(features), compute))
            return compute

        return registered

    @property
    def all(self) -> dict[str, Feature]:
        return dict(sorted(self._features.items())) | {PRESENT: Feature(self._floor)}

    def compute(self, names: Sequence[str], context: Context, entries: _Entries, numbers: Array) -> Array:
        """By [request, entry, name]. All are 0 where `numbers` is."""
        places = {name: place for place, name in enumerate(names)}
        table = np.empty((len(names), *numbers.shape), np.float32)
        table[places.pop(PRESENT)] = 1
        for group, compute in self._groups:
            if not places.keys().isdisjoint(group):
                for name, column in zip(group, compute(context, entries), strict=True):
                    if name in places:
                        table[places.pop(name)] = column
        if places:
            raise UserError(f"The model needs the feature {min(places)}, which this release lacks. Upgrade.")
        return by_entry(table, numbers)


_Compute = Callable[[Context, _Entries], Iterable[Array]]


@kernel
def by_entry(table: Array, numbers: Array) -> Array:
    features = np.empty((*numbers.shape, len(table)), np.float32)
    for i in range(len(numbers)):
        for entry in range(numbers.shape[1]):
            for name in range(len(table)):
                features[i, entry, name] = table[name, i, entry] if numbers[i, entry] else 0
    return features
