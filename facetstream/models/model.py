"""A model in memory."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.catalog.catalog import Catalog
from facetstream.counts.counter import TrainedActivity
from facetstream.counts.tables import Counts, PageCounts
from facetstream.models.attribert.inputs import Embeddings
from facetstream.models.ex3.index import Index
from facetstream.models.ex3.neighbours import Neighbours
from facetstream.models.ex3.terms import TermWeights
from facetstream.models.manifest import Manifest
from facetstream.models.runtimes.base import Runtime
from facetstream.schemas.product import Product

NEWCOMERS = 2


class Ex3Vectors(NamedTuple):
    """How EX3 sees the catalogue."""

    vectors: Array
    """By product, Extract's φ."""
    codes: Array
    """By value, the ADN's reading of its bytes."""
    title_checksums: Array
    """Of the titles that training saw."""


@dataclass
class Model:
    manifest: Manifest
    catalog: Catalog
    counts: Counts
    pages: PageCounts
    neighbours: Neighbours
    embeddings: Embeddings
    terms: TermWeights
    ex3: Ex3Vectors
    runtime: Runtime
    open_index: Callable[[], Index]
    activity: TrainedActivity
    products: Callable[[], Iterable[Product]] = tuple
    """Reads them as they were trained on, for what the tables lack: markets, details, other attributes."""
    newcomers: Array = field(default_factory=lambda: np.zeros((1, NEWCOMERS), np.int32))
    """By product, some like it that came after training."""

    @cached_property
    def index(self) -> Index:
        """Only a changed catalogue needs it, so a worker may never pay for loading it."""
        return self.open_index()
