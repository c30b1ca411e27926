"""The networks in torch: on a GPU as CUDA graphs, and on a CPU while they are trained."""

import os
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from facetstream.arrays import Array
from facetstream.models.runtimes.base import CPU_CELLS, DeviceName, Graph
from facetstream.schemas.errors import UserError

_SMALLEST_BUCKET = 16
_MOST_PLANS = 256


def torch_device(name: DeviceName) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError("--device cuda: torch finds no CUDA GPU here. Check the driver, or use --device cpu.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    # Tensor cores with three more bits than bf16 has, which keeps the answers close to a CPU's.
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    return torch.device("cuda")


class Plan:
    """One network at one fixed shape. On a GPU, the copies in and out and every kernel are one launch."""

    def __init__(
        self, call: Callable[..., list[Tensor]], inputs: Sequence[Array], rows: int, device: torch.device
    ):
        on_gpu = device.type == "cuda"
        self._inputs = [
            torch.zeros((rows, *array.shape[1:]), dtype=torch.as_tensor(array[:0]).dtype, pin_memory=on_gpu)
            for array in inputs
        ]
        self._call, self._device = call, device
        self._outputs = [torch.empty(t.shape, pin_memory=on_gpu) for t in self._compute()]
        self.graph = torch.cuda.CUDAGraph() if on_gpu else None

    def capture(self, pool: object) -> None:
        if self.graph:
            with torch.cuda.graph(self.graph, pool=pool, capture_error_mode="thread_local"):  # type: ignore[arg-type]
                self._fill_outputs()

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        count = len(inputs[0])
        for buffer, array in zip(self._inputs, inputs, strict=True):
            buffer.numpy()[:count] = array
        if self.graph:
            self.graph.replay()
            torch.cuda.current_stream().synchronize()
        else:
            self._fill_outputs()
        return [buffer.numpy()[:count].copy() for buffer in self._outputs]

    def _compute(self) -> list[Tensor]:
        return self._call(*(buffer.to(self._device, non_blocking=True) for buffer in self._inputs))

    def _fill_outputs(self) -> None:
        for buffer, output in zip(self._outputs, self._compute(), strict=True):
            buffer.copy_(output.float().contiguous(), non_blocking=True)


class TorchRuntime:
    """With `fixed_shapes`, batches are padded to powers of two so that each shape's plan is used again."""

    def __init__(
        self, networks: Mapping[Graph, nn.Module], device: torch.device, *, fixed_shapes: bool
    ) -> None:
        self.networks, self._device, self._fixed_shapes = networks, device, fixed_shapes
        self._tables: dict[int, tuple[Array, Tensor]] = {}
        self._plans: dict[object, Plan] = {}
        self._pool: object = None
        self.cells_at_once, self.threads = (
            (1 << 20, os.cpu_count() or 1) if device.type == "cuda" else (CPU_CELLS, 1)
        )

    @torch.no_grad()
    def run(self, graph: Graph, *inputs: Array, tables: Sequence[Array] = ()) -> Sequence[Array]:
        def call(*tensors: Tensor) -> list[Tensor]:
            outputs = self.networks[graph].eval()(*map(self._resident, tables), *tensors)
            return [outputs] if isinstance(outputs, Tensor) else list(outputs)

        if not self._fixed_shapes:
            outputs = call(*(torch.as_tensor(array, device=self._device) for array in inputs))
            return [output.contiguous().cpu().numpy() for output in outputs]
        rows = max(_SMALLEST_BUCKET, 1 << (len(inputs[0]) - 1).bit_length())
        shape = graph, rows, *(array.shape[1:] for array in inputs), *map(id, tables)
        if shape not in self._plans:
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            if not self._plans and self._device.type == "cuda":
                self._pool = torch.cuda.graph_pool_handle()
            self._plans[shape] = Plan(call, inputs, rows, self._device)
            self._plans[shape].capture(self._pool)
        return self._plans[shape](inputs)

    def forget_tables(self) -> None:
        self._plans.clear()
        self._tables.clear()

    def _resident(self, table: Array) -> Tensor:
        if id(table) not in self._tables:
            self._tables[id(table)] = table, torch.as_tensor(table, device=self._device)
        return self._tables[id(table)][1]
