"""The transformer."""

import torch
from torch import Tensor, nn

from facetstream.models.attribert.inputs import KINDS
from facetstream.schemas.settings.training import AttribertSettings
from facetstream.state.histories import TARGETS


class Layer(nn.Module):
    """Bidirectional attention, then a feed-forward step, for the first `outputs` tokens or all.

    Each head's key and value projections are folded into its query and output projections. The tokens then
    serve as keys and values as they are, so a layer that is wanted for the mask alone costs one token.
    """

    def __init__(self, settings: AttribertSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.attention_norm, self.forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.output = nn.Linear(width, self.heads * width), nn.Linear(self.heads * width, width)
        self.expand, self.contract = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, tokens: Tensor, padding: Tensor, mask_only: bool) -> Tensor:
        """`tokens` is [batch * length, width], since matrix products fuse best in two dimensions."""
        batch, _, length = padding.shape
        width = tokens.shape[1]
        asking = self.attention_norm(tokens)
        keys = asking.reshape(batch, length, width)
        if mask_only:
            asking, tokens = keys[:, 0], tokens.reshape(batch, length, width)[:, 0]
        queries = self.query(asking).reshape(batch, -1, width)
        weights = (queries @ keys.transpose(1, 2) * width**-0.5 + padding).softmax(-1)
        tokens = tokens + self.output((weights @ keys).reshape(-1, self.heads * width))
        result: Tensor = tokens + self.contract(self.expand(self.forward_norm(tokens)).relu())
        return result


class Attribert(nn.Module):
    """Reads a session and gives, for each target, a state whose product with an embedding is a logit."""

    def __init__(self, settings: AttribertSettings) -> None:
        super().__init__()
        width = settings.width
        self.places = nn.Parameter(torch.randn(settings.history + 1, 1, width) * 0.05)
        self.kinds = nn.Parameter(torch.randn(KINDS, width) * 0.05)
        self.dropout = nn.Dropout(settings.dropout)
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(width)
        self.heads = nn.Linear(width, TARGETS * width)

    def forward(self, table: Tensor, tokens: Tensor, marks: Tensor) -> Tensor:
        """The states at the final mask: [batch, target, width]."""
        return self.predict(self.encode(table, tokens, marks, mask_only=True))

    def encode(self, table: Tensor, tokens: Tensor, marks: Tensor, mask_only: bool) -> Tensor:
        meanings = (self.places + self.kinds).flatten(0, 1)
        embed = nn.functional.embedding
        state: Tensor = self.dropout(embed(tokens.flatten(), table) + embed(marks.flatten(), meanings))
        padding = ((marks == 0).to(state.dtype) * -1e4).unsqueeze(1)
        for layer in self.layers:
            state = layer(state, padding, mask_only and layer is self.layers[-1])
        return state

    def predict(self, state: Tensor) -> Tensor:
        return nn.functional.gelu(self.heads(self.norm(state))).reshape(-1, TARGETS, state.shape[1])
