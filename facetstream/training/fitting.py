"""The loop that trains any of the networks."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from facetstream.arrays import Array
from facetstream.schemas.errors import UserError

Epoch = Callable[[], Iterable[Tensor]]


@dataclass
class TrainingRun:
    """What every stage of training works with."""

    device: torch.device
    random: np.random.Generator
    report: Callable[[str], None]
    effort: float
    threads: int

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def fixed(self) -> "TrainingRun":
        """For validation, which must draw the same samples each time for its losses to compare."""
        return replace(self, random=np.random.default_rng(0))

    def some(self, count: int, most: float) -> Array:
        """Positions below `count` in random order, as many as the effort allows."""
        return self.random.permutation(count)[: math.ceil(most * self.effort)]

    def columns(self, wanted: Array, shares: Array, extra: int) -> tuple[Array, Tensor]:
        """For a sampled softmax: the wanted numbers and some others, and the log chance that each was
        drawn."""
        if len(shares) <= extra:
            return np.arange(1, len(shares)), self.tensor(np.zeros(len(shares) - 1, np.float32))
        columns = np.unique(np.append(wanted, self.random.integers(1, len(shares), extra)))
        expected = extra / len(shares) + len(wanted) * shares[columns]
        return columns, self.tensor(np.log(-np.expm1(-expected)).astype(np.float32))


def batches(positions: Array, size: int) -> list[Array]:
    return np.array_split(positions, math.ceil(len(positions) / size)) if len(positions) else []


class Fitter:
    """Keeps a moving average of the weights, which does the job of a falling learning rate without having to
    know when training will stop. The module holds the average whenever no epoch is running."""

    def __init__(
        self, name: str, module: nn.Module, run: TrainingRun, rate: float, decay: float = 0.01
    ) -> None:
        self._name, self._module, self._run = name, module, run
        self._parameters: list[Tensor] = list(module.parameters())
        self._optimiser = torch.optim.AdamW(
            self._parameters, rate, (0.9, 0.98), weight_decay=decay, fused=True
        )
        self._other = [parameter.detach().clone() for parameter in self._parameters]
        self._steps, self._span = 0, 1.0

    def fit(self, epoch: Epoch, validation: Epoch, epochs: int, patience: int = 2) -> float:
        """Train until the validation loss stops falling, and keep the best weights. Returns that loss."""
        best, waited, kept = self.loss(validation), 0, self.snapshot()
        for number in range(1, epochs + 1):
            self.train(epoch)
            loss = self.loss(validation)
            checked = (
                "with too little data to validate on" if math.isnan(loss) else f"validation loss {loss:.4f}"
            )
            self._run.report(f"{self._name}: epoch {number}, {checked}")
            # With nothing to validate on, every epoch counts as better.
            waited = waited + 1 if loss > best * (1 - 5e-4) else 0
            if not loss >= best:
                best, kept = loss, self.snapshot()
            if waited == patience:
                break
        self.restore(kept)
        return best

    def train(self, epoch: Epoch) -> None:
        self._module.train()
        self._swap()
        before = self._steps
        for loss in epoch():
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self._steps += 1
            decay = 1 - 1 / min(1 + self._steps / 8, self._span)
            get_ema_multi_avg_fn(decay)(self._other, self._parameters, None)
            self._span = max(self._span, (self._steps - before) / 2)
        self._swap()
        self._module.eval()
        self._require_finite(all(bool(parameter.isfinite().all()) for parameter in self._parameters))

    @torch.no_grad()
    def loss(self, validation: Epoch) -> float:
        self._module.eval()
        losses = [loss.item() for loss in validation()]
        self._require_finite(math.isfinite(sum(losses)))
        return sum(losses) / len(losses) if losses else math.nan

    def _require_finite(self, finite: bool) -> None:
        if not finite:
            raise UserError(
                f"Training {self._name} diverged, so no model was written. Try another training.seed, or the "
                "default training settings."
            )

    def snapshot(self) -> list[Tensor]:
        return [parameter.detach().clone() for parameter in self._parameters]

    def restore(self, snapshot: list[Tensor]) -> None:
        for parameter, other, weights in zip(self._parameters, self._other, snapshot, strict=True):
            parameter.data.copy_(weights)
            other.copy_(weights)

    def _swap(self) -> None:
        for number, parameter in enumerate(self._parameters):
            parameter.data, self._other[number] = self._other[number], parameter.data
