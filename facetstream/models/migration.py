"""Opens a model folder of format 1 as one of today's. Nothing else knows of format 1."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import CatalogArrays
from facetstream.catalog.fees import is_fee
from facetstream.catalog.vocabulary import Vocabulary
from facetstream.counts.counter import TrainedActivity
from facetstream.counts.tables import PageCounts
from facetstream.models.files import ModelFiles
from facetstream.models.manifest import CATALOG, Manifest, read_manifest
from facetstream.models.replacing import surviving
from facetstream.models.runtimes.base import Graph, Runtime
from facetstream.models.runtimes.onnx import OnnxRuntime
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.spelling import plain_value
from facetstream.sources import privacy
from facetstream.sources.facets import meant_apart
from facetstream.state.histories import TARGETS
from facetstream.state.products import ProductFile

_WIDTH = 64
# Format 1 knew its features by their places.
_FEATURES = {
    "candidates": """from_pivot to_pivot pivot_closeness pivot_relevance from_previous with_earlier
    earlier_relevance as_leader seen_lately seen_times carted network like_pivot like_session views
    recent_views latest_views purchases pivot_evidence pivot_returns length pause present""",
    "values": """by_journey by_decision by_alternative in_pivot in_previous echo times carted rule
    network_journey network_decision within_attribute pivot_has_attribute variety length pause uncovered
    viewed recently_viewed bought stickiness attribute_stickiness present""",
}


def current_manifest(manifest: Manifest, folder: Path, described: dict[str, Any] | None = None) -> Manifest:
    """It held nothing back and recorded no exclusions, so both are worked out from its products."""
    if manifest.format > 1:
        return manifest
    used = {facet["name"] for facet in (described or orjson.loads((folder / CATALOG).read_bytes()))["facets"]}
    with closing(ProductFile(folder)) as products:
        sample = list(map(Product.model_validate_json, products.sample(privacy.SAMPLE)))
    unused = {name for product in sample for name in product.attributes} - used
    excluded = sorted({*unused, *privacy.held_back(used, sample, AttributeSettings())})
    features = {blend: names.split() for blend, names in _FEATURES.items()}
    return manifest.model_copy(
        update={"features": features, "attributes": AttributeSettings(exclude=excluded)}
    )


def attribute_choices(folder: Path) -> AttributeSettings:
    """What a model of any format was trained to show and to hold back, without loading it."""
    return current_manifest(read_manifest(folder := surviving(folder)), folder).attributes


def added_tables(files: ModelFiles, folder: Path) -> dict[str, Any]:
    """It counted nothing for other pages or by time, needed no titles or prices, and offered fees."""
    if files.manifest.format > 1:
        return {}
    available, popular = files.array("catalog.available.npy"), files.array("counts.leaders.npy")[0]
    with closing(ProductFile(folder)) as products:
        for row, (item_id, title) in enumerate(products.titles(), 1):
            available[row] &= not is_fee(Product.model_construct(item_id=item_id, title=title))
    return {
        "catalog.available": available,
        "catalog.titles": Ragged.of(np.zeros(0, np.uint8), np.zeros(len(available), np.int64)),
        "catalog.prices": np.zeros(len(available), np.float32),
        "pages": PageCounts.none(popular[popular > 0]),
        "activity": TrainedActivity.none(files.manifest.learned.last_session_start),
    }


class _OldGraphs:
    """Its blends' graphs have the features last, and take just 64 candidates."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self.cells_at_once, self.threads = runtime, runtime.cells_at_once, runtime.threads

    def run(self, graph: Graph, *inputs: Array, tables: Sequence[Array] = ()) -> Sequence[Array]:
        if graph in _FEATURES:
            inputs = tuple(np.ascontiguousarray(one.transpose(0, 2, 1)) for one in inputs)
        if graph == "candidates" and inputs[0].shape[1] != _WIDTH:
            return [self._in_parts(inputs)]
        return self._runtime.run(graph, *inputs, tables=tables)

    def _in_parts(self, inputs: Sequence[Array]) -> Array:
        """Each part's odds are against the same rest, so they can be put side by side."""
        count, width, features = inputs[0].shape
        padded = (np.pad(one, [(0, 0), (0, -width % _WIDTH), (0, 0)]) for one in inputs)
        [chances] = self._runtime.run("candidates", *(one.reshape(-1, _WIDTH, features) for one in padded))
        odds = chances[..., :-1] / (chances[..., -1:] + np.float32(1e-20))
        odds = odds.reshape(count, -1, TARGETS, _WIDTH).transpose(0, 2, 1, 3).reshape(count, TARGETS, -1)
        odds = np.pad(odds[..., :width], [(0, 0), (0, 0), (0, 1)], constant_values=1)
        shares: Array = odds / odds.sum(2, keepdims=True)
        return shares

    def forget_tables(self) -> None:
        self._runtime.forget_tables()


def current_runtime(manifest: Manifest, runtime: Runtime) -> Runtime:
    return _OldGraphs(runtime) if manifest.format == 1 and isinstance(runtime, OnnxRuntime) else runtime


def update_catalog(manifest: Manifest, described: dict[str, Any], arrays: CatalogArrays) -> None:
    """It knew no sales, and told apart spellings that are one value. Their products get the first of them."""
    if manifest.format > 1:
        return
    described["sales"], values = [], described["values"]
    for value in values:
        value[1] = value[1] and plain_value(value[1])
    for number, facet in enumerate(described["facets"]):
        facet["accents_matter"] = meant_apart(text for own, text, *_ in values if own == number and text)
    vocabulary = Vocabulary.load(described)
    merged = np.array([0, *map(vocabulary.find, vocabulary.values[1:])], np.int32)
    if (merged != np.arange(len(merged))).any():
        arrays.values.data[:] = merged[arrays.values.data]
