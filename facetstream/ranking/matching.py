"""Which products a rule names."""

from collections.abc import Callable

import numpy as np

from facetstream.arrays import Array
from facetstream.catalog.catalog import having
from facetstream.catalog.market import Market
from facetstream.catalog.values import Value
from facetstream.catalog.vocabulary import Vocabulary
from facetstream.schemas.settings.rules import Block
from facetstream.sources.values import says_yes

Label = Callable[[Value], str]
"""Gives a value as an answer has it, which is how a rule names it."""


def key_of(vocabulary: Vocabulary, attribute: int, label: str) -> object:
    """`Yes` and `true` are one answer."""
    answer = says_yes(label) if vocabulary.kinds[attribute].is_yes_no else None
    return vocabulary.key(Value(attribute, label)) if answer is None else (attribute, answer)


class Matcher:
    """Follows the catalogue, in which a value or a product may come after the rule that names it."""

    def __init__(self, rule: Block, market: Market, label: Label) -> None:
        self._rule, self._market, self._label, vocabulary = rule, market, label, market.catalog.vocabulary
        self._keys = [
            {key_of(vocabulary, attribute, text) for attribute in vocabulary.named(name) for text in texts}
            for name, texts in rule.values.items()
        ]
        self._attributes = {attribute for name in rule.values for attribute in vocabulary.named(name)}
        self.wanted = np.zeros((len(self._keys), 1), bool)
        """By attribute of the rule, and by value."""
        self._rows: set[int] = set()
        self.follow()

    def follow(self) -> set[int]:
        """Returns the products that an alias has moved the rule to or from."""
        catalog, vocabulary = self._market.catalog, self._market.catalog.vocabulary
        if self._keys and (new := vocabulary.values[self.wanted.shape[1] :]):
            keys = [
                key_of(vocabulary, one.attribute, self._label(one))
                if one.attribute in self._attributes
                else None
                for one in new
            ]
            self.wanted = np.append(self.wanted, [[key in own for key in keys] for own in self._keys], 1)
        before, self._rows = self._rows, {catalog.rows.get(item_id, 0) for item_id in self._rule.item_ids}
        self._listed = np.fromiter(self._rows, np.int64)
        return before ^ self._rows

    def matches(self, rows: Array) -> Array:
        found, values = np.full(len(rows), bool(self._keys)), self._market.values
        for wanted in self.wanted:
            found &= having(values, wanted, rows.astype(np.int64))
        return found | np.isin(rows, self._listed) if self._rows else found
