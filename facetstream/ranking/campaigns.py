"""The pins and boosts that apply to some requests."""

from collections.abc import Sequence

import numpy as np

from facetstream.arrays import Array
from facetstream.counts.tables import Counts
from facetstream.ranking.matching import Label, Matcher
from facetstream.ranking.rules import Assortment
from facetstream.schemas.settings.rules import Boost, Pin

_PROMOTED = 16
_LEAST = np.float32(1e-4)  # Of the best chance. No factor could lift a product that has next to none.


class Campaign:
    """Valid until `follow`, which the catalogue's every change needs."""

    def __init__(
        self, assortment: Assortment, pins: Sequence[Pin], boosts: Sequence[Boost], label: Label
    ) -> None:
        self.assortment, self._pins = assortment, pins
        self._boosts = [(Matcher(rule, assortment.market, label), np.float32(rule.factor)) for rule in boosts]
        self.follow()

    def follow(self) -> None:
        rows, offered = self.assortment.market.catalog.rows, self.assortment.products
        self.pins: dict[int, int] = {}
        """By product that is on offer, its place counted from 0. Rising, and the earlier rule first."""
        for pin in sorted(self._pins, key=lambda pin: pin.position):
            if offered[row := rows.get(pin.item_id, 0)] and row not in self.pins:
                self.pins[row] = max(pin.position - 1, max(self.pins.values(), default=-1) + 1)
        for matcher, _ in self._boosts:
            matcher.follow()
        self._promoted: Array | None = None

    def boosted(self, items: Array, chances: Array) -> Array:
        least = _LEAST * chances.max(-1, keepdims=True, initial=0) * (chances > 0) if self._boosts else 0
        for matcher, factor in self._boosts:
            moved = (np.maximum(chances, least) if factor > 1 else chances) * factor
            chances = np.where(matcher.matches(items.ravel()).reshape(items.shape), moved, chances)
        return chances.clip(max=1e30) if self._boosts else chances

    def boosted_values(self, values: Array, chances: Array) -> Array:
        """A rule that names one attribute moves its values among the filters too. `chances` has targets."""
        for matcher, factor in self._boosts:
            if len(matcher.wanted) == 1:
                chances = np.where(matcher.wanted[0][values][:, None], chances * factor, chances)
        return chances.clip(max=1e30) if self._boosts else chances

    def promoted(self, counts: Counts) -> Array:
        """The most viewed of those that are boosted, so that a campaign has candidates to lift."""
        if self._promoted is None:
            rows = np.flatnonzero(self.assortment.products if self._boosts else [])
            lifted = self.boosted(rows, np.ones(len(rows), np.float32)) > 1
            self._promoted = self.assortment.most_viewed(rows[lifted], counts, _PROMOTED)
        return self._promoted

    def pinned(
        self, items: list[int], scores: list[float], barred: Sequence[int]
    ) -> tuple[list[int], list[float]]:
        """One list with each pin at its place, or last in a shorter one. A pin takes its place's score."""
        pins = {row: place for row, place in self.pins.items() if row not in barred}
        kept = [(item, score) for item, score in zip(items, scores, strict=True) if item and item not in pins]
        for row, place in pins.items():
            kept.insert(place, (row, kept[min(place, len(kept) - 1)][1] if kept else 1.0))
        kept += [(0, 0.0)] * len(items)
        return [item for item, _ in kept[: len(items)]], [score for _, score in kept[: len(items)]]

    def with_pins(self, items: Array, scores: Array, barred: Sequence[Sequence[int]]) -> tuple[Array, Array]:
        """By request. `barred` has the products that each may not be offered."""
        lists = map(self.pinned, items.tolist(), scores.tolist(), barred)
        pinned, their_scores = zip(*lists, strict=True)
        return np.array(pinned, np.int32), np.array(their_scores, np.float32)
