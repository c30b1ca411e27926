"""Trains the ADN on pairs that Extract has not seen, so that it learns how far Extract can be trusted."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from facetstream.arrays import Array
from facetstream.models.ex3.expect_inputs import spelled
from facetstream.models.linking import adn_inputs, find_neighbours
from facetstream.models.model import Model
from facetstream.models.networks import Networks
from facetstream.training.fitting import Fitter, TrainingRun, batches

_BATCH, _FEWEST_STEPS, _MOST_PIVOTS, _VALIDATION_PIVOTS = 32, 40, 12_000, 2000


def fit_adn(
    networks: Networks,
    model: Model,
    training: sparse.csr_array,
    validation: sparse.csr_array,
    run: TrainingRun,
) -> None:
    holders = np.bincount(
        model.catalog.vocabulary.attributes, model.catalog.holders(np.ones(len(model.catalog)))
    )
    with torch.no_grad():
        networks.adn.frequencies[1 : 1 + len(holders)] = run.tensor(
            (holders / (len(model.catalog) - 1)).clip(max=1)
        )
    sharpness = nn.ParameterList([torch.tensor(2.0, device=run.device)])
    vectors = run.tensor(model.ex3.vectors)
    spellings = spelled([value.spelling for value in model.catalog.vocabulary.values])

    def labelled(related: sparse.csr_array, most: int) -> tuple[Array, Array, Array]:
        pivots = np.flatnonzero(related.sum(1))
        pivots = pivots[run.some(len(pivots), most)]
        if not len(pivots):
            return pivots, pivots, pivots
        candidates = find_neighbours(model, pivots, run.threads)
        weights = related[np.repeat(pivots, candidates.shape[1]), candidates.ravel()].reshape(
            candidates.shape
        )
        found = weights.any(1)
        return pivots[found], candidates[found], weights[found].astype(np.float32)

    def losses(pivots: Array, candidates: Array, weights: Array, order: Array) -> Iterator[Tensor]:
        for batch in batches(order, _BATCH):
            *pairs, own, other, overlap = adn_inputs(model, pivots[batch], candidates[batch])
            used = np.unique(np.concatenate([[0], own.ravel(), other.ravel()]))
            codes = networks.coder(run.tensor(spellings[used, : (spellings[used] > 0).sum(1).max()]))
            codes = nn.functional.pad(codes[1:], (0, 0, 1, 0))
            inputs = *pairs, np.searchsorted(used, own), np.searchsorted(used, other), overlap
            logits, importances = networks.adn(vectors, codes, *map(run.tensor, inputs))
            labels, present = run.tensor(weights[batch]), run.tensor(candidates[batch] > 0)
            loss = _loss(logits, labels, present)
            if model.manifest.settings.adn.hints:
                loss = loss + _grounding(importances, run.tensor(overlap), labels, present, sharpness[0])
            yield loss

    learn, check = labelled(training, _MOST_PIVOTS), labelled(validation, _VALIDATION_PIVOTS)

    def epoch() -> Iterator[Tensor]:
        count = len(learn[0])
        rounds = np.ceil(min(8, _FEWEST_STEPS * _BATCH * run.effort / max(count, 1)))
        return losses(*learn, run.random.permutation(np.tile(np.arange(count), int(rounds))))

    fitter = Fitter("ADN", nn.ModuleList([networks.coder, networks.adn, sharpness]), run, rate=3e-3)
    fitter.fit(epoch, partial(losses, *check, np.arange(len(check[0]))), model.manifest.settings.adn.epochs)


def _loss(logits: Tensor, weights: Tensor, present: Tensor) -> Tensor:
    """Binary cross-entropy. Each candidate's label is its share of the pivot's weight, so that a pivot whose
    every candidate was viewed with it at some time still tells them apart."""
    totals = weights.sum(1, keepdim=True)
    errors = nn.functional.binary_cross_entropy_with_logits(logits, weights / totals, reduction="none")
    return (errors * present * totals.sqrt()).sum() / totals.sqrt().sum()


def _grounding(
    importances: Tensor, overlap: Tensor, weights: Tensor, present: Tensor, sharpness: Tensor
) -> Tensor:
    """Asks that matching the pivot on its important attributes is alone enough to rank its candidates.

    Relevance can be had from Extract's vectors, which leaves the attention free to mean nothing. The mean is
    over candidates so that it cannot just follow each one's matches. The cost of sharpness draws importance
    away from attributes that tell no candidates apart.
    """
    logits = sharpness * (overlap * importances.mean(1, keepdim=True)).sum(2)
    shares = weights / weights.sum(1, keepdim=True)
    return -(logits.masked_fill(~present, -1e4).log_softmax(1) * shares).sum(1).mean() + 0.003 * sharpness**2
