"""Features by name. A model lists the names that it was trained on, and is fed just those."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.models.blend_inputs import FLOOR
from facetstream.ranking.context import Context
from facetstream.schemas.errors import UserError

type _Compute[Entries] = Callable[[Context, Entries], Array | list[Array]]
type _Plan[Entries] = tuple[list[_Compute[Entries]], Array]
PRESENT = "present"
"""1 for an entry and 0 for padding. Every blend has it last."""


class Feature(NamedTuple):
    """A number that is never negative."""

    weight: float = 0
    """Where its blend starts from, which is all that a shop with too little data gets."""
    origin: Literal["networks", "counts", "request"] | None = None
    """What it is made from. `training.signals` measures what the first two add, and one of the `request`
    alone can be learned from the very sessions that were counted."""
    floor: float = FLOOR
    """What is added before the logarithm is taken. A count needs a higher one than a chance."""
    assured: bool = False
    """Whether it is a chance that is so well counted that the blend may not go below it."""


class Features[Entries]:
    """Those of one blend."""

    def __init__(self, floor: float = 0.001, base: "Features[Entries] | None" = None) -> None:
        """`floor` is the first weight of an entry of which nothing is known.

        The features of a `base` are this blend's too, and start from no weight.
        """
        self._base = base
        self._features: dict[str, Feature] = {}
        self._groups: list[tuple[list[str], _Compute[Entries]]] = []
        self._plans: dict[tuple[str, ...], _Plan[Entries]] = {}
        self.register(present=Feature(floor, "request"))(
            lambda context, _: np.ones((1, len(context), 1), np.float32)
        )

    def register(self, **features: Feature) -> Callable[[_Compute[Entries]], _Compute[Entries]]:
        """For a function that gives these, in this order, all by [request, entry] or all by [request, 1]."""

        def registered(compute: _Compute[Entries]) -> _Compute[Entries]:
            self._features |= features
            self._groups.append((list(features), compute))
            return compute

        return registered

    @property
    def all(self) -> dict[str, Feature]:
        inherited = (
            {name: one._replace(weight=0) for name, one in self._base.all.items()} if self._base else {}
        )
        return dict(
            sorted((inherited | self._features).items(), key=lambda named: (named[0] == PRESENT, named[0]))
        )

    @cached_property
    def first_weights(self) -> dict[str, float]:
        return {name: feature.weight for name, feature in self.all.items() if feature.weight}

    @cached_property
    def counted_weights(self) -> dict[str, float]:
        return {name: one for name, one in self.first_weights.items() if self.all[name].origin != "networks"}

    @cached_property
    def assured(self) -> list[str]:
        return [name for name, feature in self.all.items() if feature.assured]

    def compute(self, names: Sequence[str], context: Context, entries: Entries, numbers: Array) -> Array:
        """By [request, name, entry]. All are 0 where `numbers` is."""
        if (plan := self._plans.get(key := tuple(names))) is None:
            plan = self._plans[key] = self._plan(names)
        groups, places = plan
        columns = tuple(
            np.ascontiguousarray(context.once(compute, entries), np.float32) for compute in groups
        )
        return laid_out(columns, places, numbers)

    def _inheritable(self) -> list[tuple[list[str], _Compute[Entries]]]:
        """All but `present`."""
        return (self._base._inheritable() if self._base else []) + self._groups[1:]

    def _plan(self, names: Sequence[str]) -> _Plan[Entries]:
        """What to compute, and where each result goes: -1 for a feature that the model was not trained on."""
        if lacking := set(names) - set(self.all):
            raise UserError(f"The model needs the feature {min(lacking)}, which this release lacks. Upgrade.")
        inherited = self._base._inheritable() if self._base else []
        groups = [(group, compute) for group, compute in inherited + self._groups if set(group) & set(names)]
        places = [names.index(name) if name in names else -1 for group, _ in groups for name in group]
        return [compute for _, compute in groups], np.array(places)


@kernel
def laid_out(groups: tuple[Array, ...], places: Array, numbers: Array) -> Array:
    features = np.empty((len(numbers), places.max() + 1, numbers.shape[1]), np.float32)
    done = 0
    for group in groups:
        for column in range(len(group)):
            if places[done + column] >= 0:
                _spread(group[column], places[done + column], numbers, features)
        done += len(group)
    return features


@inner
def _spread(values: Array, place: int, numbers: Array, features: Array) -> None:
    for i in range(len(numbers)):
        own, present, into = values[i], numbers[i], features[i, place]
        if len(own) == 1:
            for entry in range(len(into)):
                into[entry] = own[0] if present[entry] else np.float32(0)
        else:
            for entry in range(len(into)):
                into[entry] = own[entry] * np.float32(present[entry] != 0)
