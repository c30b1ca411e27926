"""Trains AttriBERT and the embeddings that it reads and predicts."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from facetstream.arrays import Array
from facetstream.counts.tables import RECENT_VIEWS, VIEWED, VIEWS
from facetstream.models.attribert.inputs import KINDS, MASK, Embeddings, by_bucket, pooling, tokenise
from facetstream.models.attribert.network import Attribert
from facetstream.models.ex3.index import popularity_logits
from facetstream.models.model import Model
from facetstream.state.histories import ALTERNATIVE, DECISION, JOURNEY
from facetstream.training.cases import Cases
from facetstream.training.fitting import Fitter, TrainingRun, batches

_BATCH, _CASES_AN_EPOCH, _VALIDATION_CASES = 256, 150_000, 12_000
_SAMPLED_PRODUCTS, _SAMPLED_VALUES = 512, 2048
_ID_DROPOUT = 0.2


class AttribertTrainer(nn.Module):
    """`with_ids` are the products that get an embedding of their own, beside their values'."""

    def __init__(self, network: Attribert, model: Model, with_ids: Array, run: TrainingRun) -> None:
        super().__init__()
        self.network, self.model, self.run = network, model, run
        self.settings = settings = model.manifest.settings.attribert
        values = len(model.catalog.vocabulary)
        self.values = nn.Parameter(torch.randn(values, settings.width) * 0.1)
        self.names = nn.Parameter(torch.randn(model.manifest.sizes.attributes + 1, settings.width) * 0.05)
        self.value_bias = nn.Parameter(torch.zeros(values, 2))
        self.id_numbers = np.zeros(len(model.catalog), np.int64)
        if settings.product_ids:
            self.id_numbers[with_ids] = np.arange(1, len(with_ids) + 1)
        self.ids = nn.Embedding.from_pretrained(
            torch.zeros(int(self.id_numbers.max()) + 1, settings.width), freeze=False, padding_idx=0
        )
        with torch.no_grad():
            self.value_bias.copy_(torch.as_tensor(np.log(model.counts.values[:, [VIEWED, VIEWED]] + 1e-4)))
        self.to(run.device)
        self.fitter = Fitter("AttriBERT", self, run, rate=4e-3, decay=0.05)

    def fit(self, training: Cases, validation: Cases) -> str:
        """Returns which sessions it chose to learn from."""
        validation = self._answered(validation, _VALIDATION_CASES)
        check = partial(self._losses, validation)
        bought = np.isin(training.sessions, training.sessions[training.targets[:, DECISION] > 0])
        choice = self.settings.sessions if bought.any() else "all"
        first = training.take(bought) if choice == "purchased" else training
        loss = self.fitter.fit(partial(self._epoch, first), check, self.settings.epochs)
        if choice == "auto" and not bought[training.targets.any(1)].all():
            after = self.fitter.fit(partial(self._epoch, training.take(bought)), check, epochs=1)
            return "purchased" if after < loss else "all"
        return "all" if choice == "auto" else choice

    def catch_up(self, everything: Cases, latest: Cases) -> None:
        """Learn the sessions that were held out, which are the most like those to come."""
        for cases in everything, latest, everything:
            self.fitter.train(partial(self._epoch, cases))

    @torch.no_grad()
    def embeddings(self) -> Embeddings:
        values = self._value_tokens()
        chunks = batches(np.arange(len(self.model.catalog)), 50_000)
        products = np.concatenate([self._product_tokens(values, rows).cpu().numpy() for rows in chunks])
        return Embeddings(products, values.cpu().numpy().copy(), self.value_bias.cpu().numpy().copy())

    def _answered(self, cases: Cases, most: int) -> Cases:
        answered = np.flatnonzero(cases.targets.any(1))
        return cases.take(answered[self.run.some(len(answered), most)])

    def _epoch(self, cases: Cases) -> Iterator[Tensor]:
        return self._losses(self._answered(cases, _CASES_AN_EPOCH))

    def _losses(self, cases: Cases) -> Iterator[Tensor]:
        run = self.run if self.training else self.run.fixed()
        values, settings = self.model.catalog.values, self.settings
        tokens, marks, buckets = tokenise(
            cases.requests.histories, values, settings.history, settings.tokens == "value"
        )
        work = [(length, batch) for length, chosen in by_bucket(buckets) for batch in batches(chosen, _BATCH)]
        for number in run.random.permutation(len(work)):
            length, batch = work[number]
            loss = self._loss(tokens[batch, :length], marks[batch, :length], cases.targets[batch], run)
            yield loss * len(batch) / _BATCH

    def _loss(self, tokens: Array, marks: Array, targets: Array, run: TrainingRun) -> Tensor:
        counts, values = self.model.counts, self._value_tokens()
        alternatives = np.flatnonzero(targets[:, ALTERNATIVE])
        shares = counts.products[:, VIEWS] / len(counts.products)
        columns, drawn = run.columns(targets[alternatives, ALTERNATIVE], shares, _SAMPLED_PRODUCTS)
        shown, shown_marks, hidden = self._hide(tokens, marks, run)
        per_value = self.settings.tokens == "value"
        rows = np.unique(np.concatenate([[0], columns, [] if per_value else tokens.ravel()])).astype(np.int64)
        products = self._product_tokens(values, rows)
        table, numbers = (values, shown) if per_value else (products, np.searchsorted(rows, shown))
        state = self.network.encode(table, run.tensor(numbers), run.tensor(shown_marks), hidden is None)
        states = self.network.predict(state if hidden is None else state[:: tokens.shape[1]])

        logits = states[alternatives, ALTERNATIVE] @ products[np.searchsorted(rows, columns)].T
        logits = logits + run.tensor(popularity_logits(counts.products[columns, RECENT_VIEWS])) - drawn
        if not per_value:
            # A product that the session has seen is never the answer, and need not be learned as unlikely.
            places = np.searchsorted(columns, tokens[alternatives]).clip(max=len(columns) - 1)
            cases, at = np.nonzero(columns[places] == tokens[alternatives])
            logits[cases, places[cases, at]] = -1e4
        wanted = run.tensor(np.searchsorted(columns, targets[alternatives, ALTERNATIVE]))
        loss = nn.functional.cross_entropy(logits, wanted, reduction="sum")
        for target in JOURNEY, DECISION:
            owners, numbers = self.model.catalog.values.flat(targets[:, target])
            loss = loss + self._value_loss(states[:, target], owners, numbers, target, values, run)
        if hidden is not None:
            at, owners, numbers = hidden
            inner = self.network.predict(state[at])[:, JOURNEY]
            loss = loss + self._value_loss(inner, owners, numbers, JOURNEY, values, run)
        return loss / len(targets)

    def _hide(
        self, tokens: Array, marks: Array, run: TrainingRun
    ) -> tuple[Array, Array, tuple[Array, ...] | None]:
        if not (self.training and self.settings.mask_probability):
            return tokens, marks, None
        chosen = run.random.random((len(tokens), self.settings.history + 1)) < self.settings.mask_probability
        shown, shown_marks, masks = hide(tokens, marks, chosen)
        at = np.flatnonzero(masks)
        if self.settings.tokens == "product":
            return shown, shown_marks, (at, *self.model.catalog.values.flat(tokens.ravel()[at]))
        covered = np.flatnonzero(shown != tokens)
        return shown, shown_marks, (at, np.searchsorted(at, covered, "right") - 1, tokens.ravel()[covered])

    def _value_loss(
        self, states: Tensor, owners: Array, numbers: Array, target: int, values: Tensor, run: TrainingRun
    ) -> Tensor:
        """The negative log-likelihood of each hidden product's values, weighted to count once a product."""
        if not len(owners):
            return states.sum() * 0
        cases, owners, sizes = np.unique(owners, return_inverse=True, return_counts=True)
        shares = self.model.counts.values[:, VIEWED] * len(cases) / len(numbers)
        columns, drawn = run.columns(numbers, shares, _SAMPLED_VALUES)
        at = run.tensor(columns)
        logits = torch.addmm(self.value_bias[at, target] - drawn, states[cases], values.index_select(0, at).T)
        picked = (
            logits.log_softmax(1)
            .flatten()
            .index_select(0, run.tensor(owners * len(columns) + np.searchsorted(columns, numbers)))
        )
        return -(picked * run.tensor((sizes[owners] ** -0.5).astype(np.float32))).sum()

    def _value_tokens(self) -> Tensor:
        values: Tensor = self.values
        if self.settings.attribute_names:
            values = values + nn.functional.embedding(
                self.run.tensor(self.model.catalog.vocabulary.attributes), self.names
            )
        return nn.functional.pad(values[1:], (0, 0, 1, 0))

    def _product_tokens(self, values: Tensor, rows: Array) -> Tensor:
        tensor, ids = self.run.tensor, self.id_numbers[rows]
        owners, numbers, weights = pooling(self.model.catalog.values, rows)
        offsets = tensor(np.searchsorted(owners, np.arange(len(rows))))
        pooled = nn.functional.embedding_bag(
            tensor(numbers).long(), values, offsets, mode="sum", per_sample_weights=tensor(weights)
        )
        if self.training:
            ids = ids * (self.run.random.random(len(ids)) > _ID_DROPOUT)
        tokens: Tensor = pooled + self.ids(tensor(ids))
        return tokens


def hide(tokens: Array, marks: Array, chosen: Array) -> tuple[Array, Array, Array]:
    """Put one mask in place of each product that is `chosen` by [history, place], however many tokens it
    has."""
    places = marks // KINDS
    covered = np.take_along_axis(chosen, places, axis=1) & (places > 0)
    masks = covered & (places != np.roll(places, 1, axis=1))
    return tokens * ~covered, np.where(masks, places * KINDS + MASK, marks * ~covered), masks
