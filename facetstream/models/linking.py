"""Runs Extract and Expect for products, and keeps the results in the model's tables."""

from collections.abc import Sequence

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.counts.tables import COMMONNESS
from facetstream.models.ex3.expect_inputs import compare, popularity_hints, spelled
from facetstream.models.ex3.neighbours import CLOSENESS, RELEVANCE, add_nearest, encoded
from facetstream.models.model import Model

_ROWS_AT_ONCE = 2048
_FADING = 3  # Closeness is 1 for equal vectors, and 0.05 at a squared distance of 1.


def place_products(model: Model, rows: Array, described: Ragged) -> None:
    """Compute φ from the products' terms."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        positions = np.arange(start, min(start + _ROWS_AT_ONCE, len(rows)))
        inputs = model.terms.inputs(described, positions)
        model.ex3.vectors[rows[positions]] = model.runtime.run("extract", *inputs)[0]
    model.runtime.forget_tables()


def code_values(model: Model, first: int, texts: Sequence[str]) -> None:
    """Read the bytes of the values from `first` on."""
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        codes = model.runtime.run("coder", spelled(texts[start : start + _ROWS_AT_ONCE]))[0]
        model.ex3.codes[first + start :][: len(codes)] = codes
    model.runtime.forget_tables()


def adn_inputs(model: Model, pivots: Array, candidates: Array) -> tuple[Array, ...]:
    pivots, candidates = pivots.astype(np.int32), np.ascontiguousarray(candidates, np.int32)
    catalog, commonness = model.catalog, model.counts.values[:, COMMONNESS]
    width = model.neighbours.importances.shape[2]
    compared = compare(pivots, candidates, catalog.values, catalog.vocabulary.attributes, commonness, width)
    return pivots, candidates, popularity_hints(model.counts.products, pivots, candidates), *compared


def expect(model: Model, pivots: Array, candidates: Array) -> tuple[Array, Array, Array]:
    """The ADN's relevance logits, its importances, and the attributes of those, counted from 1."""
    inputs, tables = adn_inputs(model, pivots, candidates), (model.ex3.vectors, model.ex3.codes)
    step = max(1, model.runtime.cells_at_once // inputs[-1][0].size)
    parts = [
        model.runtime.run("adn", *(array[start : start + step] for array in inputs), tables=tables)
        for start in range(0, len(pivots), step)
    ]
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts]), inputs[3]


def find_neighbours(model: Model, rows: Array, threads: int = 1) -> Array:
    """Fill up the rows' counted neighbours with Extract's."""
    neighbours = model.neighbours
    nearest, _ = model.index.nearest(model.ex3.vectors[rows], neighbours.items.shape[1] + 1, threads)
    add_nearest(neighbours, rows, nearest)
    found: Array = neighbours.items[rows]
    return found


def weigh_neighbours(model: Model, rows: Array) -> None:
    neighbours, vectors, candidates = model.neighbours, model.ex3.vectors, model.neighbours.items[rows]
    distances = np.square(vectors[candidates] - vectors[rows, None]).sum(2)
    if model.manifest.learned.labels == "none":  # The ADN had nothing to learn from.
        logits, importances = -_FADING * (1 + distances), np.ones(neighbours.importances[rows].shape)
    else:
        logits, importances, _ = expect(model, rows, candidates)
    relevance = (candidates > 0) / (1 + np.exp(-logits.clip(-30, 30)))
    neighbours.signals[rows, :, CLOSENESS] = encoded(np.exp(-_FADING * distances))
    neighbours.signals[rows, :, RELEVANCE] = encoded(relevance / (relevance.sum(1, keepdims=True) + 1e-30))
    neighbours.importances[rows] = np.ceil(255 * (importances / importances.max(2, keepdims=True)))


def complete_neighbours(model: Model, products: Array, threads: int = 1) -> None:
    """Find and weigh the neighbours of those products for which training has not done so yet."""
    if len(waiting := products[~model.neighbours.linked[products]]):
        for rows in np.array_split(unique := np.unique(waiting), 1 + len(unique) // _ROWS_AT_ONCE):
            if model.manifest.settings.signals != "counts":
                find_neighbours(model, rows, threads)
                weigh_neighbours(model, rows)
            model.neighbours.linked[rows] = True


def importances(model: Model, pivot_id: str, item_ids: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each known product, how the ADN shares its attention among the pivot's attributes."""
    rows, facets = model.catalog.rows, model.catalog.vocabulary.facets
    if model.manifest.learned.labels == "none":
        return {}
    if pivot_id not in rows or not (known := [item_id for item_id in item_ids if item_id in rows]):
        return {}
    _, [shares], [names] = expect(model, np.array([rows[pivot_id]]), np.array([[rows[one] for one in known]]))
    return {
        item_id: {facets[name - 1].name: float(share) for name, share in zip(names, row, strict=True) if name}
        for item_id, row in zip(known, shares, strict=True)
    }
