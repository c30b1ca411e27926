"""What every source and feature may read about a batch of requests. Each part is worked out once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.arrays.selection import selector, top_positions
from facetstream.counts.live import LiveCounts
from facetstream.counts.tables import COMMONNESS, EVIDENCE, STICKINESS, Counts
from facetstream.models.attribert.inputs import by_bucket, tokenise
from facetstream.models.model import Model
from facetstream.ranking.campaigns import Campaign
from facetstream.ranking.lately import Asked, Known, Lately, lately
from facetstream.ranking.requests import PAGE_NAMES, Requests
from facetstream.state.histories import TARGETS, Histories

RECENT = 10
"""How many of the session's products speak for its taste."""
LEADING_VALUES = 3
_TYPICAL_LEADER = 3  # The fourth leader's share says how few products a value's views fall on.


class Context:
    def __init__(
        self,
        model: Model,
        campaign: Campaign,
        requests: Requests,
        lately: Lately | None = None,
        *,
        plain: bool = False,
    ) -> None:
        """Without `lately` it is frozen. A `plain` one goes by counts and first weights alone."""
        self._lately, self.learning, self.plain = lately, lately is not None, plain
        self.model, self.campaign, self.assortment = model, campaign, campaign.assortment
        self.blends = {} if plain else model.manifest.features
        """The features of each that was learned."""
        self.requests, self.histories = requests, requests.histories
        self.values, self.counts, self.pages = self.assortment.market.values, model.counts, model.pages
        self._results: dict[tuple[object, ...], tuple[Any, object]] = {}

    def __len__(self) -> int:
        return len(self.requests.pages)

    @property
    def lately(self) -> Lately:
        assert self._lately, "Only a learning blend or source may read this."
        return self._lately

    def once[Result](self, compute: Callable[..., Result], *entries: object) -> Result:
        """`compute(self, *entries)`, remembered for those very entries."""
        if (key := (compute, *map(id, entries))) not in self._results:
            self._results[key] = compute(self, *entries), entries
        result: Result = self._results[key][0]
        return result

    @cached_property
    def states(self) -> Array:
        """AttriBERT's state at the mask, by [request, target]."""
        model, settings = self.model, self.model.manifest.settings.attribert
        per_value = settings.tokens == "value"
        table = model.embeddings.values if per_value else model.embeddings.products
        states = np.zeros((len(self), TARGETS, settings.width), np.float32)
        if model.manifest.settings.signals != "counts" and not self.plain:
            tokens, marks, buckets = tokenise(self.histories, self.values, settings.history, per_value)
            for length, chosen in by_bucket(buckets):
                inputs = tokens[chosen, :length], marks[chosen, :length]
                states[chosen] = model.runtime.run("attribert", *inputs, tables=[table])[0]
        return states

    @cached_property
    def recent(self) -> Ragged:
        """The session's different products: the anchor, and then from the latest back."""
        return distinct_products(self.histories)

    @cached_property
    def strangers(self) -> Array:
        """By request, whether nothing is known of the shopper's taste."""
        unknown: Array = (self.histories.items.lengths == 0) & (self.requests.wanted.lengths == 0)
        return unknown

    @cached_property
    def leading_values(self) -> Array:
        """The anchor's values that shoppers stay with, and whose views fall on few products."""
        return leading_values(self.histories.anchors, self.values, self.counts, self.assortment.binding)


def read_counts(
    model: Model,
    offered: Array,
    requests: Requests,
    positions: Array,
    lessons: Array,
    counts: LiveCounts,
) -> Lately:
    """For requests at these rising positions, between which the lessons are counted."""
    general = (requests.pages == PAGE_NAMES.index("home")) | (requests.pages == PAGE_NAMES.index("cart"))
    asked = Asked(
        positions,
        requests.times.copy(),
        distinct_products(requests.histories),
        requests.baskets,
        general | (requests.histories.anchors == 0),
    )
    known = Known(
        model.catalog.values,
        model.counts.values[:, COMMONNESS],
        model.ex3.vectors,
        model.counts.products[:, EVIDENCE],
        offered,
    )
    return lately(asked, lessons, counts, known)


@kernel
def distinct_products(histories: Histories) -> Ragged:
    items, anchors = histories.items, histories.anchors
    data = np.empty((items.bounds[:, 1] - items.bounds[:, 0]).sum() + len(anchors), np.int32)
    bounds, end = np.empty((len(anchors), 2), np.int64), 0
    for i, anchor in enumerate(anchors):
        start, data[end] = end, anchor
        end += anchor > 0
        for at in range(items.bounds[i, 1] - 1, items.bounds[i, 0] - 1, -1):
            item, new = items.data[at], True
            for other in range(start, end):
                new &= data[other] != item
            if new:
                data[end] = item
                end += 1
        bounds[i, 0], bounds[i, 1] = start, end
    return Ragged(data, bounds)


@kernel
def leading_values(anchors: Array, values: Ragged, counts: Counts, binding: Array) -> Array:
    """Padded with zeros. Values that alternatives must stay within come first."""
    leading = np.zeros((len(anchors), LEADING_VALUES), np.int32)
    most = (values.bounds[anchors, 1] - values.bounds[anchors, 0]).max()
    promise, room = np.empty(most, np.float32), selector(most)
    for i, anchor in enumerate(anchors):
        own = row_of(values, anchor)
        for n, value in enumerate(own):
            promise[n] = (
                counts.values[value, STICKINESS] * counts.leader_shares[value, _TYPICAL_LEADER]
                + binding[value]
            )
        for place, n in enumerate(top_positions(promise[: len(own)], LEADING_VALUES, room)):
            leading[i, place] = own[n]
    return leading
