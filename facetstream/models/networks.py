"""All of a model's networks in torch: building, storing and exporting them."""

import warnings
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from facetstream.models.attribert.inputs import MASK
from facetstream.models.attribert.network import Attribert
from facetstream.models.blend import Checklist, Choice
from facetstream.models.ex3.expect import Adn, ValueCoder
from facetstream.models.ex3.expect_inputs import HINTS
from facetstream.models.ex3.extract import Extract
from facetstream.models.manifest import WEIGHTS, Manifest
from facetstream.state.histories import TARGETS

_BLENDS = {"candidates": (Choice, TARGETS), "values": (Checklist, 2), "narrowing": (Checklist, 1)}


class Networks(nn.Module):
    def __init__(self, manifest: Manifest) -> None:
        super().__init__()
        settings, sizes = self.settings, self.sizes = manifest.settings, manifest.sizes
        self._features = manifest.features
        self.attribert = Attribert(settings.attribert)
        self.extract = Extract(settings.extract, sizes.terms, sizes.vector)
        self.coder = ValueCoder(settings.adn.width)
        self.adn = Adn(settings.adn, sizes.attributes, sizes.vector)
        for blend, features in manifest.features.items():
            kind, targets = _BLENDS.get(blend.removeprefix("learning_"), (Choice, 1))
            self.add_module(blend, kind(len(features), targets))

    def by_graph(self) -> dict[str, nn.Module]:
        return dict(self.named_children())

    def load(self, weights: bytes) -> "Networks":
        """What an older model lacks, such as its blends' bounds, stays as it is."""
        self.load_state_dict(self.state_dict() | load(weights))
        return self

    def save(self, folder: Path) -> None:
        """Write the weights, for a GPU, and each network's ONNX graph, for a CPU."""
        self.cpu().eval()
        # Not by `save_file`, whose file only its owner can read.
        (folder / WEIGHTS).write_bytes(save(self.state_dict()))
        for graph, network in self.by_graph().items():
            examples = self._examples(graph)
            names = [f"input{number}" for number in range(len(examples))]
            free = {
                name: {axis: f"{name}_{axis}" for axis in range(axes)}
                for name, (_, axes) in zip(names, examples, strict=True)
            }
            # The tracing exporter takes a second for all the graphs, where the newer one takes half a minute.
            with warnings.catch_warnings(action="ignore"):
                inputs = tuple(example for example, _ in examples)
                torch.onnx.export(
                    network,
                    inputs,
                    folder / f"{graph}.onnx",
                    input_names=names,
                    dynamic_axes=free,
                    dynamo=False,
                )

    def _examples(self, graph: str) -> list[tuple[Tensor, int]]:
        """Inputs to trace with, each with the number of its leading axes that may vary."""

        def numbers(*shape: int, value: int = 1) -> tuple[Tensor, int]:
            return torch.full(shape, value, dtype=torch.int32), len(shape)

        def rows(*shape: int, fixed: int = 1) -> tuple[Tensor, int]:
            return torch.ones(shape), len(shape) - fixed

        examples: dict[str, list[tuple[Tensor, int]]] = {
            "attribert": [rows(2, self.settings.attribert.width), numbers(3, 5), numbers(3, 5, value=MASK)],
            **{
                blend: [rows(3, len(features), 5, fixed=0) for _ in range(2)]
                for blend, features in self._features.items()
            },
            "extract": [numbers(3, 5, value=0), rows(3, 5, fixed=0)],
            "coder": [numbers(3, 5)],
            "adn": [
                *(rows(2, self.sizes.vector), rows(2, self.settings.adn.width), numbers(3), numbers(3, 5)),
                *(
                    rows(3, 5, HINTS),
                    numbers(3, 7, value=0),
                    numbers(3, 7),
                    numbers(3, 5, 7),
                    rows(3, 5, 7, fixed=0),
                ),
            ],
        }
        return examples[graph]
