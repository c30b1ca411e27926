"""Fits the blends on sessions that no other part has learned, as they will meet them when they serve."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from torch import Tensor, nn

from facetstream.arrays import Array
from facetstream.models.blend import Scorer
from facetstream.models.blend_inputs import blend_inputs
from facetstream.models.linking import complete_neighbours
from facetstream.models.model import Model
from facetstream.models.networks import Networks
from facetstream.ranking.blends import BLENDS
from facetstream.ranking.context import Context
from facetstream.ranking.rules import Assortment
from facetstream.ranking.scoring import score_products, score_values
from facetstream.state.histories import DECISION, JOURNEY
from facetstream.training.cases import Cases
from facetstream.training.fitting import Fitter, TrainingRun, batches

_BATCH, _FEWEST_STEPS, _MOST_CASES, _EPOCHS = 128, 60, 40_000, 25
_FEWEST_CASES = 100  # Fewer would teach less than the first weights know.
_NO_TARGET = -100  # What torch's cross-entropy passes over.
Examples = tuple[Array, ...]


class BlendTrainer:
    def __init__(self, networks: Networks, model: Model, assortment: Assortment, run: TrainingRun) -> None:
        self._networks, self._model, self._assortment, self._run = networks, model, assortment, run
        for name, features in BLENDS.items():
            weights = [features.all[feature].weight for feature in model.manifest.features[name]]
            self._scorer(name).start_from(weights, self._ignored(name))

    def fit(self, training: Cases, validation: Cases) -> None:
        parts = [self._in_context(cases) for cases in (training, validation)]
        self._fit("candidates", "products", _choice_loss, *(_product_examples(*part) for part in parts))
        self._fit("values", "filters", _value_loss, *(_value_examples(*part) for part in parts))

    def _scorer(self, name: str) -> Scorer:
        scorer: Scorer = self._networks.get_submodule(name)  # type: ignore[assignment]
        return scorer

    def _ignored(self, name: str) -> list[int]:
        signals, features = self._model.manifest.settings.signals, BLENDS[name].all
        origins = [features[feature].origin for feature in self._model.manifest.features[name]]
        return [place for place, origin in enumerate(origins) if origin and signals not in ("all", origin)]

    def _in_context(self, cases: Cases) -> tuple[Context, Array]:
        answered = np.flatnonzero(cases.targets.any(1))
        cases = cases.take(answered[self._run.some(len(answered), _MOST_CASES)])
        complete_neighbours(self._model, cases.requests.histories.items.flat()[1], self._run.threads)
        return Context(self._model, self._assortment, cases.requests), cases.targets

    def _fit(
        self, name: str, title: str, loss: Callable[..., Tensor], training: Examples, validation: Examples
    ) -> None:
        scorer, run, count = self._scorer(name), self._run, len(training[0])

        def losses(examples: Examples, order: Array) -> Iterator[Tensor]:
            for batch in batches(order, _BATCH):
                features, *labels = (array[batch] for array in examples)
                yield loss(scorer, *map(run.tensor, (*blend_inputs(features), *labels)))

        def epoch() -> Iterator[Tensor]:
            return losses(
                training, run.random.permutation(max(count, _FEWEST_STEPS * min(count, _BATCH))) % count
            )

        if count >= _FEWEST_CASES:
            features, logs = map(run.tensor, blend_inputs(training[0][:5000]))
            scorer.standardise(features, logs, self._ignored(name))
            check = partial(losses, validation, np.arange(len(validation[0])))
            Fitter(f"Blend of {title}", scorer, run, rate=6e-3, decay=0.02).fit(
                epoch, check, _EPOCHS, patience=3
            )


def _product_examples(context: Context, targets: Array) -> Examples:
    if not len(context):
        return (targets,)
    products = score_products(context)
    hits = products.numbers[:, None, :] == targets[:, :, None]
    places = np.where(hits.any(2), hits.argmax(2), hits.shape[2])
    return products.features, np.where(targets > 0, places, _NO_TARGET)


def _choice_loss(scorer: Scorer, features: Tensor, logs: Tensor, places: Tensor) -> Tensor:
    logits = scorer.with_rest(features, logs).flatten(0, 1)
    return nn.functional.cross_entropy(logits, places.flatten(), reduction="sum") / places.numel()


def _value_examples(context: Context, targets: Array) -> Examples:
    if not len(context):
        return (targets,)
    values, _ = score_values(context, score_products(context))
    came = context.values.padded(targets[:, [JOURNEY, DECISION]], 64)
    labels = (values.numbers[:, None, :, None] == came[:, :, None, :]).any(3)
    weights = came.any(2, keepdims=True) & (values.numbers[:, None, :] > 0)
    return values.features, labels.astype(np.float32), weights.astype(np.float32)


def _value_loss(scorer: Scorer, features: Tensor, logs: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return nn.functional.binary_cross_entropy_with_logits(scorer.logits(features, logs), labels, weights)
