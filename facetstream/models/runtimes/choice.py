"""Picks the runtime for a device, importing torch only where a GPU may be used."""

from collections.abc import Callable
from ctypes.util import find_library
from importlib.util import find_spec

from facetstream.models.manifest import WEIGHTS, Manifest
from facetstream.models.runtimes.base import DeviceName, Runtime
from facetstream.models.runtimes.onnx import OnnxRuntime
from facetstream.schemas.errors import UserError


def require_torch(purpose: str) -> None:
    if not all(map(find_spec, ["torch", "onnx", "safetensors"])):
        raise UserError(
            f"{purpose} needs torch, which the `train` extra adds. Install facetstream again with it: "
            "in a clone, pip install '.[train]'."
        )


def open_runtime(device: DeviceName, manifest: Manifest, read: Callable[[str], bytes]) -> Runtime:
    if device == "cuda":
        require_torch("--device cuda")
    if device == "cuda" or (device == "auto" and find_spec("torch") and find_library("cuda")):
        from facetstream.models.networks import Networks
        from facetstream.models.runtimes.torch import TorchRuntime, torch_device

        if (gpu := torch_device(device)).type == "cuda":
            networks = Networks(manifest).load(read(WEIGHTS)).to(gpu)
            return TorchRuntime(networks.by_graph(), gpu, fixed_shapes=True)
    return OnnxRuntime(lambda graph: read(f"{graph}.onnx"))
