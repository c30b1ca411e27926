"""A shop's folder: `catalog.*`, `train.*` or `train_pairs.*`, `test.*` and perhaps `test_pairs.*`."""

import time
from pathlib import Path

import numpy as np
from scipy import sparse

from facetstream.cli.config import settings_from
from facetstream.evaluation.scored import Scored
from facetstream.evaluation.text import with_margin
from facetstream.operations.training import train_model
from facetstream.recommender import Recommender
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import read_events
from facetstream.sources.pairs import read_pairs
from facetstream.state.session import DEFAULT_TTL
from facetstream.training.cases import shopping_in
from facetstream.training.data import rows_of
from facetstream.training.labels import co_views


class ShopFolder:
    def __init__(self, folder: Path, models: Path):
        def read(name, reader):
            return next((reader(path).frame for path in folder.glob(f"{name}.*")), None)

        self.name, self._models = folder.name, models
        self.products = read_catalog(next(folder.glob("catalog.*")))
        self.train, self.test = read("train", read_events), read("test", read_events)
        self.train_pairs, self.test_pairs = read("train_pairs", read_pairs), read("test_pairs", read_pairs)

    def recommender(self, variant="default", training=(), serving=()) -> Recommender:
        """Trains the variant, unless the folder of models has it."""
        folder = self._models / f"{self.name}-{variant}"
        if not folder.exists():
            started, settings = time.process_time(), training_settings(training)
            train_model(self.products, self.train, self.train_pairs, folder, settings, device="cpu")
            print(f"({folder.name} took {time.process_time() - started:.0f} CPU seconds to train)")
        return Recommender.load(folder, settings_from(None, list(serving)))

    def related(self, catalog):
        """The pairs that the test files hold, as a matrix."""
        if self.test_pairs is None:
            shopping = shopping_in(self.test, catalog, lambda *_: [], DEFAULT_TTL, known_only=True)
            return co_views(shopping.log, len(catalog))
        rows = tuple(rows_of(self.test_pairs[name], catalog) for name in ("item_id", "other_id"))
        return sparse.csr_array((np.ones(len(self.test_pairs)), rows), (len(catalog), len(catalog)))

    def scored(self, recommender: Recommender) -> Scored:
        scored = Scored(recommender, self.test)
        if self.test_pairs is not None:
            related, pivots = self.related(recommender.model.catalog), scored.views.cases.requests.pivots
            wanted = (related > 0).sum(1)[pivots]
            hits = np.count_nonzero(
                weights_of(related, pivots, scored.offers["product"].alternatives), axis=1
            )
            scored.scores = {"pair_recall": hits / np.where(wanted, wanted, np.nan)}
        return scored


def training_settings(assignments):
    return settings_from(None, [f"training.{one}" for one in ["threads=1", *assignments]])


def weights_of(related, pivots, candidates):
    return related[np.repeat(pivots, candidates.shape[1]), candidates.ravel()].reshape(candidates.shape)


def cell(bootstrap, scores, reference=None) -> str:
    """A mean with its margin, or with its difference from a reference and the margin of that."""
    if scores is None or not (mean := bootstrap.mean(scores)):
        return "-"
    if reference is None or reference is scores:
        return with_margin(mean)
    return f"{mean.value:.3f} ({with_margin(bootstrap.mean(scores - reference), '+')})"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)
