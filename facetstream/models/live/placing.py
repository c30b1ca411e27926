"""Gives new values, and new or changed products, their embeddings and vectors."""

from functools import cache
from typing import Any

import numpy as np

from facetstream.arrays import Array, with_rows
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Changes
from facetstream.counts.tables import COMMONNESS
from facetstream.models.attribert.inputs import pooling
from facetstream.models.ex3.terms import title_checksum, title_keys
from facetstream.models.linking import code_values, place_products
from facetstream.models.model import Model


class Placer:
    def __init__(self, model: Model) -> None:
        self._model, self._known_values = model, len(model.catalog.vocabulary)
        self.placed: dict[int, tuple[list[int], int]] = {}
        """The regular values and the title's checksum of each product that is not as training knew it."""
        self._as_trained: dict[int, tuple[Array, Array]] = {}
        self._typical = cache(self._typical_of)

    def follow(self, changes: Changes) -> set[int]:
        """After the catalogue has. Returns the products whose vectors have changed."""
        model, catalog = self._model, self._model.catalog
        self.make_room()
        titles, restored = {}, set()
        for item_id, product in changes.items():
            row = catalog.names.own_row(item_id)
            now = product and (catalog.regular_values(row), title_checksum(product.title))
            trained = row < catalog.trained and (catalog.trained_values(row), model.ex3.title_checksums[row])
            if product and now and now != trained:
                if now != self.placed.get(row):
                    self.placed[row], titles[row] = now, product.title
            elif self.placed.pop(row, None):
                model.embeddings.products[row], model.ex3.vectors[row] = self._as_trained.pop(row)
                model.runtime.forget_tables()
                restored.add(row)
        if titles:
            self._place(titles)
        return restored | titles.keys()

    def _place(self, titles: dict[int, str | None]) -> None:
        model, rows = self._model, np.fromiter(titles, np.int64)
        for row in titles.keys() - self._as_trained.keys():
            self._as_trained[row] = model.embeddings.products[row].copy(), model.ex3.vectors[row].copy()
        values = Ragged.of_lists([self.placed[row][0] for row in titles])
        before = Ragged.of_lists(list(map(model.catalog.trained_values, titles)))
        # The difference keeps what the product's id had taught.
        trained = np.stack([self._as_trained[row][0] for row in titles])
        model.embeddings.products[rows] = trained - self._pooled(before) + self._pooled(values)
        place_products(model, rows, model.terms.describe(rows, values, title_keys(titles.values())))

    def _pooled(self, values: Ragged) -> Array:
        table = self._model.embeddings.values
        owners, numbers, weights = pooling(values, np.arange(len(values.bounds)))
        tokens = np.zeros((len(values.bounds), table.shape[1]), np.float32)
        np.add.at(tokens, owners, table[numbers] * weights[:, None])
        return tokens

    def make_room(self) -> None:
        model, vocabulary = self._model, self._model.catalog.vocabulary
        products, values, known = len(model.catalog), len(vocabulary), self._known_values
        model.neighbours = _grown(model.neighbours, products, *model.neighbours._fields)
        model.embeddings = _grown(
            _grown(model.embeddings, products, "products"), values, "values", "value_bias"
        )
        model.ex3 = _grown(_grown(model.ex3, products, "vectors"), values, "codes")
        by_value = "values", "leaders", "leader_shares", "rules", "rule_lifts"
        model.counts = _grown(_grown(model.counts, products, "products"), values, *by_value)
        if new := vocabulary.values[known:]:
            # Not by a text's spelling, which may still change.
            code_values(
                model, known, [str(vocabulary.key(one)[1]) if one.text else one.spelling for one in new]
            )
            for number, value in enumerate(new, known):
                for table, typical in zip(self._by_value(), self._typical(value.attribute), strict=True):
                    table[number] = typical
            model.counts.values[known:values, COMMONNESS], self._known_values = 0, values

    def _by_value(self) -> list[Array]:
        return [self._model.embeddings.values, self._model.embeddings.value_bias, self._model.counts.values]

    def _typical_of(self, attribute: int) -> list[Array]:
        """An unseen value starts as a middling one of its attribute."""
        vocabulary = self._model.catalog.vocabulary
        trained = 1 + np.flatnonzero(vocabulary.attributes[1 : vocabulary.trained] == attribute)
        return [np.median(table[trained if len(trained) else [0]], axis=0) for table in self._by_value()]


def _grown[Tables: tuple[Any, ...]](tables: Tables, rows: int, *fields: str) -> Tables:
    grown: Tables = tables._replace(**{field: with_rows(getattr(tables, field), rows) for field in fields})  # type: ignore[attr-defined]
    return grown
