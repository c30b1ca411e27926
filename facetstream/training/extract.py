"""Trains Extract on pairs of alternatives."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from facetstream.arrays import Array, ranks_within
from facetstream.arrays.ragged import Ragged
from facetstream.counts.tables import VIEWS
from facetstream.models.ex3.extract import Extract, hinge_loss
from facetstream.models.ex3.index import SHARPNESS, popularity_logits
from facetstream.models.ex3.terms import ID, MOST_TERMS, TEXT
from facetstream.models.model import Model
from facetstream.training.fitting import Fitter, TrainingRun

_BATCH, _RELATED, _SAMPLED = 384, 4, 1024
_FEWEST_STEPS, _MOST_STEPS, _VALIDATION_STEPS = 20, 250, 12
_TERM_DROPOUT, _ID_DROPOUT = 0.1, 0.6


class ExtractTrainer:
    def __init__(self, network: Extract, model: Model, described: Ragged, run: TrainingRun) -> None:
        self._network, self._model, self._described, self._run = network, model, described, run
        self._settings = model.manifest.settings.extract
        self._is_id = (model.terms.keys >= ID) & (model.terms.keys < TEXT)
        with torch.no_grad():
            network.table[run.tensor(self._is_id)] = 0
        self._fitter = Fitter(
            "Extract", network, run, rate=1e-3 if self._settings.hidden else 2.5e-3, decay=0.05
        )

    def fit(self, training: sparse.csr_array, validation: sparse.csr_array) -> None:
        def check() -> Iterator[Tensor]:
            return self._losses(validation, self._run.fixed(), _VALIDATION_STEPS)

        self._fitter.fit(partial(self._epoch, training), check, self._settings.epochs)

    def catch_up(self, everything: sparse.csr_array, latest: sparse.csr_array) -> None:
        for related in everything + 2 * latest, everything + latest:
            self._fitter.train(partial(self._epoch, related))

    def _epoch(self, related: sparse.csr_array) -> Iterator[Tensor]:
        steps = np.clip(related.nnz / (_BATCH * _RELATED), _FEWEST_STEPS, _MOST_STEPS)
        return self._losses(related, self._run, int(np.ceil(steps * self._run.effort)))

    def _losses(self, related: sparse.csr_array, run: TrainingRun, steps: int) -> Iterator[Tensor]:
        """Pivots are drawn by a root of their weight, and for each a few related products by theirs."""
        totals = related.sum(1).astype(np.float64)
        if not totals.any():
            return
        running = np.concatenate([[0], np.cumsum(related.data, dtype=np.float64)])
        chances = totals**0.6 / (totals**0.6).sum()
        shares = related.T @ (chances / np.maximum(totals, 1e-12))
        for pivots in run.random.choice(len(totals), (steps, _BATCH), p=chances):
            first, end = related.indptr[pivots, None], related.indptr[pivots + 1, None]
            points = running[first] + run.random.random((_BATCH, _RELATED)) * totals[pivots, None]
            partners = related.indices[(np.searchsorted(running, points, "right") - 1).clip(first, end - 1)]
            if self._settings.loss == "hinge":
                yield self._hinge(pivots, partners, run)
            else:
                yield self._softmax(pivots, partners, shares, run)

    def _softmax(self, pivots: Array, partners: Array, shares: Array, run: TrainingRun) -> Tensor:
        # A product that is related to none may just be new, so it is not pushed away from any.
        paired = np.append(0, np.flatnonzero(shares))
        places, drawn = run.columns(paired.searchsorted(partners.ravel()), shares[paired], _SAMPLED)
        columns = paired[places]
        vectors = self._place(np.concatenate([pivots, columns]), run)
        offsets = run.tensor(popularity_logits(self._model.counts.products[columns, VIEWS])) - drawn
        logits = torch.addmm(offsets, SHARPNESS * vectors[:_BATCH], vectors[_BATCH:].T)
        places = np.searchsorted(columns, pivots).clip(max=len(columns) - 1)
        itself = np.flatnonzero(columns[places] == pivots)
        logits[itself, places[itself]] = -1e4
        return -logits.log_softmax(1).gather(1, run.tensor(np.searchsorted(columns, partners))).mean()

    def _hinge(self, pivots: Array, partners: Array, run: TrainingRun) -> Tensor:
        others = run.random.integers(1, len(self._model.catalog), partners.shape)
        vectors = self._place(np.column_stack([pivots, partners, others]).ravel(), run).unflatten(
            0, (_BATCH, -1)
        )
        return hinge_loss(vectors[:, 0], vectors[:, 1 : 1 + _RELATED], vectors[:, 1 + _RELATED :])

    def _place(self, rows: Array, run: TrainingRun) -> Tensor:
        """φ as the network gives it, but from unpadded terms, which trains several times faster."""
        owners, terms = self._described.flat(rows)
        kept = ranks_within(owners) < MOST_TERMS
        if self._network.training:
            kept &= run.random.random(len(terms)) > np.where(self._is_id[terms], _ID_DROPOUT, _TERM_DROPOUT)
        owners, terms = owners[kept], terms[kept]
        weights = self._model.terms.weights[terms]
        weights = (weights / np.sqrt(np.bincount(owners, weights**2))[owners]).astype(np.float32)
        offsets = np.searchsorted(owners, np.arange(len(rows)))
        inputs = run.tensor(terms).long(), self._network.table, run.tensor(offsets)
        summed = nn.functional.embedding_bag(*inputs, mode="sum", per_sample_weights=run.tensor(weights))
        return self._network.finish(summed)
