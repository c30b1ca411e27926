"""The small networks that weigh every feature of a candidate or a value."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

WIDTH = 32
_FAR = 1e4


class Scorer(nn.Module):
    """Logits from features that are never negative. The last feature is 0 for padding.

    A logit is the log of a weighted sum of the features, plus a correction that starts at zero. The sum
    starts from given weights, so a shop with too few sessions to learn from still gets a sensible order.
    """

    mean: Tensor
    scale: Tensor
    lowest: Tensor
    highest: Tensor

    def __init__(self, features: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.register_buffer("lowest", torch.full((features,), -_FAR))
        self.register_buffer("highest", torch.full((features,), _FAR))
        self.log_weights = nn.Parameter(torch.zeros(outputs, features))
        self.first, self.last = nn.Linear(features, WIDTH), nn.Linear(WIDTH // 2, outputs)
        self.middle = nn.ModuleDict({"1": nn.Linear(WIDTH, WIDTH // 2)})  # As stored weights name it.
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    @torch.no_grad()
    def start_from(self, weights: list[float], ignored: list[int]) -> None:
        self.log_weights[:] = torch.tensor(weights).log().clamp(min=-40)
        self.log_weights[:, ignored] = -1e4

    @torch.no_grad()
    def standardise(self, features: Tensor, logs: Tensor, ignored: list[int]) -> None:
        spread = logs.transpose(1, 2)[features[:, -1] > 0]
        deviation = spread.std(0) if len(spread) > 1 else 0 * self.scale
        self.mean, self.scale = spread.mean(0).nan_to_num(), (deviation > 1e-3) / deviation.clamp(min=0.5)
        self.scale[ignored] = 0
        self.lowest, self.highest = spread.aminmax(dim=0) if len(spread) else (self.lowest, self.highest)

    @torch.no_grad()
    def take_over(self, other: "Scorer", places: list[int]) -> None:
        """Start as the other is, whose features are at these places among ours."""
        self.first.weight[:] = 0
        for ours, theirs in (
            (self.mean, other.mean),
            (self.scale, other.scale),
            (self.lowest, other.lowest),
            (self.highest, other.highest),
            (self.log_weights, other.log_weights),
            (self.first.weight, other.first.weight),
        ):
            ours[..., places] = theirs
        self.first.bias[:] = other.first.bias
        self.middle.load_state_dict(other.middle.state_dict())
        self.last.load_state_dict(other.last.state_dict())

    @contextmanager
    def blind_to(self, hidden: list[int]) -> Iterator[None]:
        """Afterwards, those features have their first weights in the sum, and none in the correction."""
        scale, weights = self.scale.clone(), self.log_weights.data[:, hidden]
        self.scale[hidden], self.log_weights.data[:, hidden] = 0, -1e4
        yield
        self.scale, self.log_weights.data[:, hidden], self.first.weight.data[:, hidden] = scale, weights, 0

    def logits(self, features: Tensor, logs: Tensor) -> Tensor:
        """From [batch, feature, entry] to [batch, output, entry]. Entries come last, where they vectorise."""
        # The correction knows nothing beyond what it was trained on, and would only guess wildly there.
        within = logs.maximum(self.lowest[:, None]).minimum(self.highest[:, None])
        weight = self.first.weight * self.scale
        hidden = (weight @ within + (self.first.bias - weight @ self.mean)[:, None]).relu()
        middle_weight, middle_bias = self.middle.parameters()
        hidden = (middle_weight @ hidden + middle_bias[:, None]).relu()
        # Padding sums to zero, and so comes out as all but impossible.
        summed = (self.log_weights.exp() @ features + 1e-30).log()
        return summed + self.last.weight @ hidden + self.last.bias[:, None]

    def with_rest(self, features: Tensor, logs: Tensor) -> Tensor:
        """With a last entry for whatever is none of them."""
        return nn.functional.pad(self.logits(features, logs), (0, 1))


class Choice(Scorer):
    """For each target, the chance of each entry, and last that of any other."""

    def forward(self, features: Tensor, logs: Tensor) -> Tensor:
        return self.with_rest(features, logs).softmax(-1)


class Checklist(Scorer):
    """For each target, the chance of each entry by itself."""

    def forward(self, features: Tensor, logs: Tensor) -> Tensor:
        return self.logits(features, logs).sigmoid()
