"""How alike products are by their values, of which the rarer count for more."""

import numpy as np
from scipy import sparse

from facetstream.arrays import Array, spans
from facetstream.arrays.matrices import strongest
from facetstream.catalog.catalog import Catalog
from facetstream.evaluation.baselines.lists import entries, untied

_HOLDERS = 2048  # Of each value, the most appealing that are looked at. It bounds the cost of a product.
_SHORTLIST = 128
_SHARPNESS = 8  # The power of likeness, which makes a near twin worth more than a best seller.
_AT_ONCE = 256


class Likeness:
    def __init__(self, catalog: Catalog) -> None:
        self.holds = catalog.holdings()
        rarity = np.sqrt(np.log1p(len(catalog) / (self.holds.sum(0) + 1)))
        values = self.holds @ sparse.diags_array(rarity)
        lengths = np.sqrt((values * values).sum(1)) + 1e-20
        self.vectors = (sparse.diags_array(1 / lengths) @ values).astype(np.float32)
        """By product and value. Each row has length 1."""

    def between(self, tastes: sparse.csr_array, rows: Array, items: Array) -> Array:
        """For each pair of a row of `tastes` and a product, the dot product of their vectors."""
        held = self.vectors[items].tocoo()
        return np.bincount(held.row, held.data * entries(tastes, rows[held.row], held.col), len(items))

    def nearest(self, items: Array, appeal: Array) -> sparse.csr_array:
        """For each of the products, the others that are both alike and appealing. A row sums to 1 at most."""
        holders, parts = self._leading_holders(appeal), []
        for start in range(0, len(items) + 1, _AT_ONCE):
            own = items[start : start + _AT_ONCE]
            tastes = self.vectors[own]
            shortlist = strongest(tastes @ holders, _SHORTLIST)[0]
            rows, places = np.nonzero(shortlist * (shortlist != own[:, None]))
            others = shortlist[rows, places]
            worth = self.between(tastes, rows, others) ** _SHARPNESS * appeal[others]
            worth = worth / (np.bincount(rows, worth)[rows] + 1e-30)
            parts.append(sparse.csr_array((worth, (rows, others)), (len(own), len(appeal)), np.float32))
        return sparse.vstack(parts, "csr")

    def _leading_holders(self, appeal: Array) -> sparse.csr_array:
        order = np.argsort(-untied(appeal, np.arange(len(appeal))))[: np.count_nonzero(appeal)]
        ranked = self.vectors[order].T.tocsr()
        starts = ranked.indptr[:-1]
        values, at = spans(starts, np.minimum(ranked.indptr[1:], starts + _HOLDERS))
        items = order[ranked.indices[at]]
        weights = ranked.data[at] * untied(appeal[items], items) ** (1 / _SHARPNESS)
        return sparse.csr_array((weights, (values, items)), self.vectors.shape[::-1], np.float32)
