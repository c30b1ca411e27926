"""The shop's attributes and their values, numbered."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from facetstream.catalog.values import Attribute, Value
from facetstream.schemas.product import Facet, Product, Values, number_text
from facetstream.schemas.spelling import folded, unaccented
from facetstream.sources.amounts import money_in

Spelling = tuple[int, str]
"""A value's number, and how one product writes it."""

_HIGHEST_PRICE = 1e12  # So that no stray amount overflows a feature.


class Vocabulary:
    """Spellings that differ in case, spacing, width, a hyphen or an accent are one value.

    Values that come after training get their numbers as they arrive, so nothing may depend on those.
    """

    def __init__(self, facets: list[Facet], values: Iterable[Value] = (Value(0, ""),)) -> None:
        self.facets, self.values = facets, list(values)
        self.added: set[str] = set()
        self._by_name: dict[str, list[int]] = {}
        self._by_folded_name: dict[str, list[int]] = {}
        for number, facet in enumerate(facets):
            self._by_folded_name.setdefault(folded(facet.name), []).append(number)
            self._by_name.setdefault(facet.name, []).append(number)
        self._apart = [set(facet.accents_matter) for facet in facets]
        self._numbers = {self.key(value): n for n, value in reversed(list(enumerate(self.values))) if n}
        self._by_text: dict[tuple[int, str], int] = {}
        self._spellings: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._leaves: dict[str, int] = {}
        self.settle()

    def __len__(self) -> int:
        return len(self.values)

    def settle(self) -> None:
        """Take the values so far as those that training saw."""
        texts: list[list[str]] = [[] for _ in self.facets]
        for value in self.values[1:]:
            if value.text is not None:
                texts[value.attribute].append(value.text)
        self.kinds = list(map(Attribute, self.facets, texts))
        self.trained = len(self)
        self._spellings.clear()
        self.attributes = np.zeros(1, np.int32)
        """By value, as are the next three."""
        self.ranks = np.full(1, math.nan)
        """Where it stands in its attribute's order, or NaN."""
        self.depths = np.zeros(1, np.int32)
        """The steps of a category that says what kind of thing a product is, or 0."""
        self.leaves = np.zeros(1, np.int32)
        """For such categories, a number that those with the same last step share."""
        self.describe_new_values()

    def add_attribute(self, name: str, texts: list[str]) -> None:
        """One that training never saw, judged by these values. The networks are never told of it."""
        for names, key in (self._by_name, name), (self._by_folded_name, folded(name)):
            names[key] = [len(self.facets)]
        self.facets.append(Facet(name=name))
        self.kinds.append(Attribute(self.facets[-1], texts))
        self.kinds[-1].is_ordered = False
        self._apart.append(set())
        self.added.add(name)

    def describe_new_values(self) -> None:
        """Bring the arrays up to date."""
        if new := self.values[len(self.attributes) :]:
            paths = [self.kinds[value.attribute].kind_of_thing(value.text) for value in new]
            leaves = [
                self._leaves.setdefault(path[-1], len(self._leaves) + 1) if path else 0 for path in paths
            ]
            self.attributes = np.append(
                self.attributes, np.array([value.attribute for value in new], np.int32)
            )
            self.ranks = np.append(self.ranks, list(map(self._rank, new)))
            self.depths = np.append(self.depths, np.array(list(map(len, paths)), np.int32))
            self.leaves = np.append(self.leaves, np.array(leaves, np.int32))

    def named(self, name: str) -> list[int]:
        """The attributes of that name, however it is spelled: one, or one for each currency."""
        return self._by_folded_name.get(folded(name), [])

    def key(self, value: Value) -> tuple[int, str | float | None]:
        """The same for the spellings of one value."""
        if value.text is None:
            return value.attribute, str(value[2:]) if value.currency else value.low
        word = folded(value.text)
        return value.attribute, word if (plain := unaccented(word)) in self._apart[value.attribute] else plain

    def find(self, value: Value) -> int:
        return self._numbers.get(self.key(value), 0)

    def number(self, product: Product, spellings: list[Spelling], price: Values | None = None) -> list[int]:
        """The product's values, in the order of their attributes, perhaps at another price.

        Unseen ones get new numbers. How it spells those that training did not see is added to `spellings`.
        """
        attributes = product.attributes | {"price": price} if price else product.attributes
        if self.added:
            attributes = {name: values for name, values in attributes.items() if name not in self.added}
        return self.number_each(attributes, product.currency, spellings)

    def number_each(
        self, attributes: dict[str, Values], currency: str | None, spellings: list[Spelling]
    ) -> list[int]:
        found = set()
        for name, values in attributes.items():
            for given in values if name in self._by_name else ():
                if number := self._number(name, given, currency, spellings):
                    found.add(number)
        return sorted(found, key=self._place)

    def range_number(self, value: Value) -> int:
        return self.find(value) or self._add(value)

    def price_attribute(self, currency: str | None) -> int | None:
        """The one whose ranges training made for amounts in that currency."""
        attributes = self._by_name.get("price", [])
        fitting = (n for n in attributes if not currency or self.facets[n].currency in (None, currency))
        return next(fitting, None)

    def price(self, product: Product) -> float:
        """The lowest regular one, if prices are a filter and this one is in their main currency. Or 0."""
        main = self.facets[self._by_name["price"][0]] if "price" in self._by_name else None
        if not main or (main.currency and product.currency not in (None, main.currency)):
            return 0
        amounts = [one for one in product.attributes.get("price", ()) if not isinstance(one, str)]
        return min(max(min(amounts, default=0), 0), _HIGHEST_PRICE)

    def respell(self, before: Counter[Spelling], now: Counter[Spelling]) -> list[int]:
        """Spell each new value as most of its products do. Returns the values whose spelling changed."""
        for counts, sign in (before, -1), (now, 1):
            for (number, text), count in counts.items():
                self._spellings[number][text] += sign * count
        changed = []
        for number in {number for number, _ in before + now}:
            uses = self._spellings[number] = +self._spellings[number]
            if uses and (text := max(zip(uses.values(), uses, strict=True))[1]) != self.values[number].text:
                self.values[number] = self.values[number]._replace(text=text)
                changed.append(number)
        return changed

    def dump(self) -> dict[str, Any]:
        return {
            "facets": [facet.model_dump() for facet in self.facets],
            "values": list(map(list, self.values)),
        }

    @classmethod
    def load(cls, dumped: dict[str, Any]) -> "Vocabulary":
        return cls(
            [Facet(**facet) for facet in dumped["facets"]], (Value(*value) for value in dumped["values"])
        )

    def _place(self, number: int) -> tuple[Any, ...]:
        value = self.values[number]
        if number < self.trained:
            return value.attribute, number
        return value.attribute, self.trained, str(self.key(value))

    def _number(self, name: str, given: str | float, currency: str | None, spellings: list[Spelling]) -> int:
        attribute = self._by_name[name][0]
        facet = self.facets[attribute]
        if isinstance(given, str) and (facet.edges or facet.currency) and (money := money_in(given)):
            given, currency = money[0], money[1] or currency
        if not isinstance(given, str):
            if facet.currency and currency not in (None, facet.currency):
                # A currency that training never saw has no ranges.
                attribute = next((n for n in self._by_name[name] if self.facets[n].currency == currency), -1)
                if attribute < 0:
                    return 0
            if edges := self.facets[attribute].edges:
                at = bisect_right(edges, given)
                low, high = edges[at - 1] if at else None, edges[at] if at < len(edges) else None
                return self._numbers.get((attribute, low)) or self._add(Value(attribute, None, low, high))
            given = number_text(given)
        if not (number := self._by_text.get((attribute, given), 0)):
            value = Value(attribute, given)
            number = self._by_text[attribute, given] = self.find(value) or self._add(value)
        if number >= self.trained:
            spellings.append((number, given))
        return number

    def _add(self, value: Value) -> int:
        number = self._numbers[self.key(value)] = len(self)
        self.values.append(value)
        return number

    def _rank(self, value: Value) -> float:
        # Text among a number's ranges, such as "On request", has no place in their order.
        stray = value.text is not None and self.facets[value.attribute].edges
        return value.rank if self.kinds[value.attribute].is_ordered and not stray else math.nan
