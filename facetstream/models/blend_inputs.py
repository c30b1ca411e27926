"""Features as a blend's inputs."""

from collections.abc import Sequence

import numpy as np

from facetstream.arrays import Array

FLOOR = 3e-4
"""What a feature of zero counts as among the logarithms, unless its blend says otherwise."""


def blend_inputs(features: Array, floors: Sequence[float] | None = None) -> tuple[Array, Array]:
    """The features and their logarithms, which numpy takes five times as fast as ONNX Runtime does."""
    logs = features + (np.array(floors, np.float32)[:, None] if floors else np.float32(FLOOR))
    return features, np.log(logs, out=logs)
