"""The stages of training, in order."""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from scipy import sparse

from facetstream.answers.phrases import Phrases
from facetstream.arrays import Array
from facetstream.arrays.memory import release_freed_memory
from facetstream.catalog.catalog import NO_SALES, Catalog
from facetstream.catalog.fees import is_fee
from facetstream.counts import counting
from facetstream.counts.baskets import baskets_in, bought_with_twin
from facetstream.counts.pages import count_pages
from facetstream.counts.tables import RECENT_VIEWS, WITH_TWIN, Counts, PageCounts
from facetstream.models.attribert.inputs import Embeddings
from facetstream.models.ex3.expect_inputs import MOST_ATTRIBUTES
from facetstream.models.ex3.index import Index, points_of
from facetstream.models.ex3.neighbours import BACKWARD, FORWARD, Neighbours, encoded
from facetstream.models.ex3.terms import TermWeights, title_checksum, title_keys
from facetstream.models.folder import save_model
from facetstream.models.linking import code_values, complete_neighbours, place_products
from facetstream.models.manifest import Manifest, Sizes
from facetstream.models.model import Ex3Vectors, Model
from facetstream.models.networks import Networks
from facetstream.models.runtimes.base import DeviceName
from facetstream.models.runtimes.torch import TorchRuntime, torch_device
from facetstream.ranking.blends import BLENDS
from facetstream.ranking.similarity import CLOSE
from facetstream.ranking.steering import Steering
from facetstream.schemas.product import Facet, Product
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.settings.training import TrainingSettings
from facetstream.schemas.settings.wording import Wording
from facetstream.state.histories import CART, VIEW
from facetstream.state.session import DEFAULT_TTL
from facetstream.training import labels
from facetstream.training.attribert import AttribertTrainer
from facetstream.training.blend import BlendTrainer
from facetstream.training.cases import Cases, Shopping
from facetstream.training.data import split
from facetstream.training.expect import fit_adn
from facetstream.training.extract import ExtractTrainer
from facetstream.training.fitting import TrainingRun, batches

_EVENTS_FOR_AN_ID, _MOST_IDS = 3, 40_000
_CATEGORY_STRESS = 3  # With no log to say what makes an alternative, its category does most.
_LARGE = 200_000  # Products. Beyond this, the index is built on several threads and so is not repeatable.


class Trainer:
    """`fit` learns from the earlier sessions and fits the blend on the latest. `catch_up` then learns
    those too."""

    def __init__(
        self,
        products: Iterable[Product],
        facets: list[Facet],
        events: pl.DataFrame | None,
        pairs: pl.DataFrame | None,
        settings: TrainingSettings,
        *,
        wording: Wording = Wording(),  # noqa: B008
        device: DeviceName = "cpu",
        session_ttl: int = DEFAULT_TTL,
        report: Callable[[str], None] = lambda _: None,
    ) -> None:
        threads = settings.threads or min(os.cpu_count() or 1, 16)
        torch.set_num_threads(settings.threads or 1)
        torch.manual_seed(settings.seed)
        self.run = TrainingRun(
            torch_device(device), np.random.default_rng(settings.seed), report, settings.effort, threads
        )
        self.settings, self._products = settings, products

        catalog, titles = Catalog.of(products, facets), [None, *(product.title for product in products)]
        self._phrases = Phrases(catalog.vocabulary, wording)
        share, find = settings.validation_share, self._phrases.find
        self.data = split(events, pairs, catalog, find, share, session_ttl, self.run.random)
        self._no_fee = np.array([False, *(not is_fee(product) for product in products)])
        self.data.learned.has_markets = any(product.markets for product in products)
        size, values, keys = len(catalog), catalog.values, title_keys(titles)
        seen = np.bincount(self.data.everything.log.items, minlength=size)
        self._available = catalog.available.copy()
        if events is None and seen.any():
            # That no pair names a product says that it is new, not that nobody wants it. Left among the
            # candidates, such products would teach the blend to shun whatever is new.
            catalog.available[:size] &= seen > 0
        with_ids = np.sort(
            np.argsort(-seen, kind="stable")[: min(_MOST_IDS, (seen >= _EVENTS_FOR_AN_ID).sum())]
        )
        terms = TermWeights.of(values, keys, with_ids)
        self._described = terms.describe(np.arange(size), values, keys)

        width = settings.extract.width or (128 if len(keys.data) and size <= _LARGE else 32)
        sizes = Sizes(attributes=max(len(facets), 1), terms=len(terms.keys), vector=width)
        features = {name: list(blend.all) for name, blend in BLENDS.items()}
        manifest = Manifest(
            created=datetime.now(UTC),
            settings=settings,
            sizes=sizes,
            learned=self.data.learned,
            features=features,
        )
        self.networks = Networks(manifest).to(self.run.device)
        table = np.zeros((len(catalog.vocabulary), settings.attribert.width), np.float32)
        codes = np.zeros((len(table), settings.adn.width), np.float32)
        self.model = Model(
            manifest,
            catalog,
            *self._count(self.data.earlier, catalog),
            Embeddings(np.zeros((size, table.shape[1]), np.float32), table, table[:, :2].copy()),
            terms,
            Ex3Vectors(
                np.zeros((size, width), np.float32),
                codes,
                np.array(list(map(title_checksum, titles)), np.uint32),
            ),
            TorchRuntime(self.networks.by_graph(), self.run.device, fixed_shapes=False),
            lambda: Index(width, room=size),
            self.data.stream.activity(),
        )
        self._attribert = AttribertTrainer(self.networks.attribert, self.model, with_ids, self.run)
        self._extract = ExtractTrainer(self.networks.extract, self.model, self._described, self.run)

    def fit(self) -> None:
        release_freed_memory()
        if self.settings.signals != "counts":
            self.fit_attribert()
            self.fit_extract()
            self.fit_adn()
        self.fit_blend()
        release_freed_memory()

    def fit_attribert(self) -> None:
        data = self.data
        if self._has_sessions:
            data.learned.attribert_sessions = self._attribert.fit(
                self._cases(data.earlier), self._cases(data.held_out, 0)
            )
            self._adopt_embeddings()

    def fit_extract(self) -> None:
        data, wanted = self.data, self.settings.extract.labels
        if wanted != "co_views" and data.learned.purchases:
            found = labels.substitutes(data.everything.log, len(self.model.catalog), data.co_purchases)
            if found.nnz and (
                wanted == "substitutes" or labels.enough_substitutes(found, data.everything.log)
            ):
                data.learned.labels = "substitutes"
        if not self.related(data.everything).nnz:
            data.learned.labels = "none"
            self.model.terms.stress(np.flatnonzero(self.model.catalog.vocabulary.depths), _CATEGORY_STRESS)
            self.run.report("No products were viewed together: alternatives go by attributes and titles.")
        elif data.learned.labels == "co_views" and wanted != "co_views":
            self.run.report(
                "Too few products were bought after viewing another: alternatives are learned from co-views."
            )
        if data.learned.labels != "none":
            self._extract.fit(self.related(data.earlier), self.related(data.held_out))
        self._place_products()

    def fit_adn(self) -> None:
        if self.data.learned.labels != "none":
            fit_adn(
                self.networks,
                self.model,
                self.related(self.data.blend),
                self.related(self.data.check),
                self.run,
            )
        code_values(self.model, 1, [value.spelling for value in self.model.catalog.vocabulary.values[1:]])
        self.model.neighbours.linked[:] = False

    def fit_blend(self) -> None:
        steering = Steering(self.model.catalog, Settings.model_construct(), self._phrases.label, lambda: None)
        BlendTrainer(self.networks, self.model, steering.campaign(), self.run).fit(self.data)

    def catch_up(self) -> None:
        data, model = self.data, self.model
        self.run.report("Learning the held-out sessions too.")
        model.catalog.move_to(NO_SALES)
        del model.neighbours
        vars(model).pop("index", None)
        release_freed_memory()
        model.catalog.available[:] = self._available
        model.counts, model.pages, model.neighbours = self._count(data.everything, model.catalog)
        if self.settings.signals != "counts":
            if self._has_sessions:
                self._attribert.catch_up(self._cases(data.everything), self._cases(data.held_out))
                self._adopt_embeddings()
            release_freed_memory()
            self._extract.catch_up(self.related(data.everything), self.related(data.held_out))
            self._place_products()
        release_freed_memory()
        with ThreadPoolExecutor(1 if self.settings.threads else self.run.threads) as pool:
            for rows in batches(np.arange(len(model.catalog)), 100_000):
                list(pool.map(partial(complete_neighbours, model), batches(rows, 2000)))
                self.run.report(f"Found and weighed the candidates of {rows[-1]:,} products.")

    def save(self, folder: Path, attributes: AttributeSettings) -> None:
        self.model.manifest.attributes = attributes
        save_model(self.model, self._products, self.networks.save, folder)

    def related(self, shopping: Shopping) -> sparse.csr_array:
        log, size = shopping.log, len(self.model.catalog)
        if self.data.learned.labels == "substitutes":
            return labels.substitutes(log, size, self.data.co_purchases)
        return labels.co_views(log, size)

    @property
    def _has_sessions(self) -> bool:
        return bool(self.data.everything.cases.on("product", "cart").targets.any())

    def _cases(self, shopping: Shopping, share: float = 0.05) -> Cases:
        """AttriBERT's: the views, and the carts too where they are more. With a `share` of the sessions'
        openings, so that a shopper with no history is answered well too."""
        kinds, openings = self.data.everything.log.kinds, math.ceil(share * len(shopping.log.lengths))
        if (kinds == CART).sum() > (kinds == VIEW).sum():
            return shopping.with_openings(shopping.cases.on("product", "cart"), openings)
        return shopping.views(openings)

    def _count(self, shopping: Shopping, catalog: Catalog) -> tuple[Counts, PageCounts, Neighbours]:
        log = shopping.log
        moved = counting.moves(log, len(catalog))
        counts = counting.count(log, catalog, moved)
        self._baskets = baskets = baskets_in(log, self.data.co_purchases, self._no_fee)
        pages = count_pages(log, baskets, shopping.searches, catalog, counts)
        attributes = min(max(len(catalog.vocabulary.facets), 1), MOST_ATTRIBUTES)
        neighbours = Neighbours.empty(len(catalog), self.settings.extract.candidates, attributes)
        if self.settings.signals != "networks":
            width, views = neighbours.items.shape[1], counts.products[:, RECENT_VIEWS]
            items, forward, backward = counting.counted_neighbours(moved, width, views)
            counted = slice(items.shape[1])
            neighbours.items[:, counted] = items
            neighbours.signals[:, counted, FORWARD], neighbours.signals[:, counted, BACKWARD] = (
                encoded(forward),
                encoded(backward),
            )
        return counts, pages, neighbours

    def _adopt_embeddings(self) -> None:
        self.model.embeddings = self._attribert.embeddings()
        self.model.runtime.forget_tables()

    def _place_products(self) -> None:
        model, rows = self.model, np.arange(len(self.model.catalog))
        place_products(model, rows, self._described)
        companions = model.pages.companions.by_product
        model.pages.products[:, WITH_TWIN] = bought_with_twin(
            self._baskets, companions, model.ex3.vectors, CLOSE
        )
        model.index = model.open_index()
        available: Array = np.flatnonzero(model.catalog.available)
        threads = self.run.threads if len(rows) > _LARGE else 1
        points = points_of(model.ex3.vectors[available], model.counts.products[available, RECENT_VIEWS])
        model.index.add(available, points, threads)
