"""Fits the blends on sessions that no other part has learned, as they will meet them when they serve."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from torch import Tensor, nn

from facetstream.arrays import Array
from facetstream.models.blend import Choice, Scorer
from facetstream.models.blend_inputs import FLOOR, blend_inputs
from facetstream.models.linking import complete_neighbours
from facetstream.models.model import Model
from facetstream.models.networks import Networks
from facetstream.ranking.blends import BLENDS
from facetstream.ranking.campaigns import Campaign
from facetstream.ranking.context import Context
from facetstream.training.cases import Shopping
from facetstream.training.data import TrainingData
from facetstream.training.examples import COURSES
from facetstream.training.fitting import Fitter, TrainingRun, batches
from facetstream.training.stream import Stream

_BATCH, _FEWEST_STEPS, _EPOCHS = 128, 60, 25
_FEWEST_CASES = 100  # Fewer would teach less than the first weights know.
_ALWAYS = "candidates", "values"  # They have several targets, which only a network gives.
_COARSE = 0.1  # A floor for places and flags, whose zeros would otherwise drown their small differences.
Examples = tuple[Array, ...]


class BlendTrainer:
    def __init__(self, networks: Networks, model: Model, campaign: Campaign, run: TrainingRun) -> None:
        self._networks, self._model, self._campaign, self._run = networks, model, campaign, run
        for name, features in model.manifest.features.items():
            weights = [BLENDS[name].all[feature].weight for feature in features]
            self._scorer(name).start_from(weights, self._ignored(name))

    def fit(self, data: TrainingData) -> None:
        for name in list(filter(self._model.manifest.features.__contains__, COURSES)):
            if not self._learn(name, data) and name not in _ALWAYS:
                del self._model.manifest.features[name]
                delattr(self._networks, name)

    def _learn(self, name: str, data: TrainingData) -> bool:
        """False if there is too little to learn from."""
        manifest, rehearsed, frozen = (
            self._model.manifest,
            COURSES[name].rehearsed,
            name.removeprefix("learning_"),
        )
        if frozen != name and not (data.learned.sessions and frozen in manifest.features):
            return False
        stream = data.stream if frozen != name else None
        training = self._examples(name, data.blend, stream)
        earlier = self._examples(name, data.unchecked) if rehearsed else training
        if len(earlier[0]) < _FEWEST_CASES:
            return False
        scorer, validation, names = (
            self._scorer(name),
            self._examples(name, data.check, stream),
            manifest.features[name],
        )
        features = map(BLENDS[name].all.__getitem__, names)
        floors = [_COARSE if rehearsed and one.origin == "request" else one.floor for one in features]
        if set(floors) != {FLOOR}:
            manifest.floors[name] = floors
        scorer.standardise(
            *self._inputs(name, earlier[0][:: 1 + len(earlier[0]) // 5000]), self._ignored(name)
        )
        if stream:
            scorer.take_over(self._scorer(frozen), list(map(names.index, manifest.features[frozen])))
        if rehearsed:
            self._rehearse(name, earlier, validation)
        if len(training[0]) >= _FEWEST_CASES:
            self._fit(name, training, validation, rate=2e-3 if rehearsed else 6e-3)
        return True

    def _inputs(self, name: str, features: Array) -> tuple[Tensor, Tensor]:
        plain, logs = blend_inputs(features, self._model.manifest.floors.get(name))
        return self._run.tensor(plain), self._run.tensor(logs)

    def _scorer(self, name: str) -> Scorer:
        scorer: Scorer = self._networks.get_submodule(name)  # type: ignore[assignment]
        return scorer

    def _origins(self, name: str) -> list[str | None]:
        features = BLENDS[name].all
        return [features[feature].origin for feature in self._model.manifest.features[name]]

    def _ignored(self, name: str) -> list[int]:
        unwanted = {"counts": "networks", "networks": "counts"}.get(self._model.manifest.settings.signals, "")
        return [place for place, origin in enumerate(self._origins(name)) if origin == unwanted]

    def _examples(self, name: str, shopping: Shopping, stream: Stream | None = None) -> Examples:
        """The features, and then the labels."""
        course = COURSES[name]
        cases = course.cases(shopping)
        cases = cases.take(self._run.some(len(cases.steps), course.most))
        if not len(cases.steps):
            return (cases.steps,)
        complete_neighbours(self._model, cases.requests.histories.items.flat()[1], self._run.threads)
        cases = cases.take(np.argsort(cases.positions, kind="stable"))
        lately = (
            stream.read(
                self._model,
                self._campaign.assortment.products,
                cases.requests,
                cases.positions,
                self._run.random,
            )
            if stream
            else None
        )
        context = Context(self._model, self._campaign, cases.requests, lately)
        entries, *labels = course.examples(context, cases.targets)
        return BLENDS[name].compute(
            self._model.manifest.features[name], context, entries, entries[0]
        ), *labels

    def _rehearse(self, name: str, earlier: Examples, validation: Examples) -> None:
        """Counts and networks know what the earlier sessions did, so the blend is kept blind to them here."""
        hidden = [place for place, origin in enumerate(self._origins(name)) if origin != "request"]
        with self._scorer(name).blind_to(hidden):
            self._fit(name, earlier, validation, rate=1e-2, decay=0.1, patience=10)

    def _fit(
        self,
        name: str,
        training: Examples,
        validation: Examples,
        rate: float,
        decay: float = 0.02,
        patience: int = 3,
    ) -> None:
        scorer, run, count = self._scorer(name), self._run, len(training[0])
        loss = _choice_loss if isinstance(scorer, Choice) else _checklist_loss

        def losses(examples: Examples, order: Array) -> Iterator[Tensor]:
            for batch in batches(order, _BATCH):
                features, *labels = (array[batch] for array in examples)
                yield loss(scorer, *self._inputs(name, features), *map(run.tensor, labels))

        def epoch() -> Iterator[Tensor]:
            return losses(
                training, run.random.permutation(max(count, _FEWEST_STEPS * min(count, _BATCH))) % count
            )

        check = partial(losses, validation, np.arange(len(validation[0])))
        fitter = Fitter(f"Blend of {COURSES[name].title}", scorer, run, rate=rate, decay=decay)
        fitter.fit(epoch, check, _EPOCHS, patience)


def _choice_loss(scorer: Scorer, features: Tensor, logs: Tensor, *labels: Tensor) -> Tensor:
    logits, places = scorer.with_rest(features, logs).flatten(0, 1), labels[0].flatten()
    return nn.functional.cross_entropy(logits, places, reduction="sum") / len(places)


def _checklist_loss(scorer: Scorer, features: Tensor, logs: Tensor, *labels: Tensor) -> Tensor:
    return nn.functional.binary_cross_entropy_with_logits(scorer.logits(features, logs), labels[0], labels[1])
