"""Whether the workers have learned what an embedded replay learns."""

from functools import partial
from pathlib import Path

import numpy as np

from facetstream.counts.live import LiveCounts
from facetstream.schemas.settings import Settings
from facetstream.serving.learner import Learner
from facetstream.serving.service import Service
from facetstream.streams.cluster import Cluster
from facetstream.streams.lessons import all_entries

_ROUNDING = 1e-9


async def read_afresh(cluster: Cluster, model: Path) -> Service:
    """With the counts that a new worker would get from the topic."""
    service = Service(model, Settings(), device="cpu")
    await Learner(service).catch_up(partial(all_entries, cluster))
    return service


def pairs_of(counts: LiveCounts) -> dict[int, float]:
    """A pair's slot depends on the order in which they came."""
    used = counts.pairs != 0
    return dict(zip(counts.pairs[used].tolist(), counts.pair_weights[used].tolist(), strict=True))


def wrong_counts(found: LiveCounts, expected: LiveCounts) -> int:
    """How many products' activity and pairs' weights differ by more than rounding."""
    products = ~np.isclose(found.activity, expected.activity, rtol=_ROUNDING, atol=0).all(axis=1)
    ours, theirs = pairs_of(found), pairs_of(expected)
    weights = np.array([(ours.get(key, 0), theirs.get(key, 0)) for key in ours | theirs]).reshape(-1, 2)
    return int(products.sum() + (~np.isclose(*weights.T, rtol=_ROUNDING, atol=0)).sum())
