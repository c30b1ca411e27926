"""Expect: the Attribute Differentiating Network, which gives a candidate's relevance and why."""

import torch
from torch import Tensor, nn

from facetstream.counts.tables import RECENT_VIEWS
from facetstream.models.ex3.expect_inputs import HINTS
from facetstream.models.ex3.index import POPULARITY, SHARPNESS
from facetstream.schemas.settings.training import AdnSettings


def _layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class ValueCoder(nn.Module):
    """Reads a value's bytes, so a value that training never met has a code too. Each is read only once."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bytes = nn.Embedding(257, width, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(width, width, 3, padding=1) for _ in range(2))

    def forward(self, spelled: Tensor) -> Tensor:
        present = (spelled > 0).unsqueeze(1)
        state: Tensor = self.bytes(spelled).transpose(1, 2)
        for convolution in self.convolutions:
            state = convolution(state).relu() * present
        return state.amax(2)


class Adn(nn.Module):
    """Scores [pivot, candidate] pairs over the pivot's attributes."""

    frequencies: Tensor

    def __init__(self, settings: AdnSettings, attributes: int, vector_width: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        # The share of products that have each attribute. Attribute 0 is padding.
        self.register_buffer("frequencies", torch.zeros(attributes + 1))
        self.pivot, self.candidate = (
            nn.Linear(vector_width, width),
            nn.Linear(vector_width, width, bias=False),
        )
        self.hinted = _layers(HINTS + 2, 2 * width, width)
        self.dropout = nn.Dropout(0.3)
        # The first layer over [attribute; pivot's value; candidate's value], in parts that are computed once.
        hidden = round(width * 172 / 64)
        self.attribute, self.matching = (
            nn.Embedding(attributes + 1, hidden),
            nn.Embedding(attributes + 1, hidden),
        )
        self.own, self.other = nn.Linear(width, hidden), nn.Linear(width, hidden, bias=False)
        nn.init.normal_(self.attribute.weight, std=0.1)
        self.difference = nn.Linear(hidden, width)
        self.fusion = _layers(4 * width, 4 * width, width)
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.attended, self.final = nn.LayerNorm(width), nn.LayerNorm(width)
        self.refine = _layers(width, width, width)
        self.relevance = nn.Linear(2 * width, 1)
        for parameter in self.relevance.parameters():
            nn.init.zeros_(parameter)
        self.trust = nn.Parameter(torch.tensor(1.0))

    def forward(
        self,
        vectors: Tensor,
        codes: Tensor,
        pivot_rows: Tensor,
        candidate_rows: Tensor,
        hints: Tensor,
        names: Tensor,
        own: Tensor,
        other: Tensor,
        overlap: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The relevance's logit [pivot, candidate] and the importances [pivot, candidate, attribute]."""
        embed = nn.functional.embedding
        pivots, candidates = embed(pivot_rows, vectors), embed(candidate_rows, vectors)
        x = self.pivot(self.dropout(pivots)).unsqueeze(1) + self.candidate(self.dropout(candidates))
        d = (self.attribute(names) + self.own(embed(own, codes))).unsqueeze(1) + self.other(
            embed(other, codes)
        )
        prior: Tensor | float = 0.0
        if self.settings.hints:
            distance = (pivots.unsqueeze(1) - candidates).square().sum(2, keepdim=True)
            x = x + self.hinted(torch.cat([hints, distance, (distance + 0.02).log()], 2))
            d = d + self.matching(names).unsqueeze(1) * (2 * overlap - 1).unsqueeze(3)
            # Extract's own view is the start, so with little to learn from, the order stays Extract's.
            extracts = POPULARITY * hints[..., RECENT_VIEWS] - SHARPNESS / 2 * distance.squeeze(2)
            prior = (self.trust * extracts + (candidate_rows == 0).to(x.dtype) * -1e4).log_softmax(1)
        d = self.difference(d.relu()).relu()
        spread = x.unsqueeze(2).expand_as(d)
        w = self.fusion(torch.cat([spread, d, spread * d, (spread - d).abs()], 3))
        query = self.query(x)
        # Q·(W_K w) and Σ importance·(W_V w), with the projections applied once a pair, not once an attribute.
        affinity = (w @ (query @ self.key.weight).unsqueeze(3)).squeeze(3) * x.shape[2] ** -0.5
        importance = self._attention(affinity, names)
        o = self.attended(query + self.value((importance.unsqueeze(2) @ w).squeeze(2)))
        z = self.final(self.refine(o) + o)
        return self.relevance(torch.cat([x, z], 2)).squeeze(2) + prior, importance

    def _attention(self, affinity: Tensor, names: Tensor) -> Tensor:
        settings, frequency = (
            self.settings,
            nn.functional.embedding(names, self.frequencies[:, None]).transpose(1, 2),
        )
        if settings.attention == "masking":
            if isinstance(settings.temperature, str):
                affinity = affinity / (1 + frequency) ** (1 if settings.temperature == "1+freq" else 2)
            else:
                affinity = affinity / settings.temperature
            if self.training:
                masked = torch.rand_like(affinity) < frequency
                affinity = affinity + torch.where(masked, max(settings.mask_value, 1e-9), 1.0).log()
        return (affinity + (names == 0).unsqueeze(1).to(affinity.dtype) * -1e4).softmax(2)
