"""The networks on a CPU."""

import os
from collections.abc import Callable, Sequence

# Otherwise onnxruntime reports its use to its maker, and leaves an id in the temporary folder.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

from facetstream.arrays import Array
from facetstream.models.runtimes.base import CPU_CELLS, Graph


class OnnxRuntime:
    """Loads each graph when it is first used. It keeps to one core: more cores take more workers."""

    cells_at_once, threads = CPU_CELLS, 1

    def __init__(self, read: Callable[[Graph], bytes]) -> None:
        self._read = read
        self._graphs: dict[Graph, tuple[onnxruntime.InferenceSession, list[str]]] = {}

    def run(self, graph: Graph, *inputs: Array, tables: Sequence[Array] = ()) -> Sequence[Array]:
        session, names = self._graphs.get(graph) or self._load(graph)
        arrays = (*tables, *inputs)
        outputs: list[Array] = session.run(
            None, {name: arrays[int(name.removeprefix("input"))] for name in names}
        )
        return outputs

    def forget_tables(self) -> None:
        """The graphs read the tables in place."""

    def _load(self, graph: Graph) -> tuple[onnxruntime.InferenceSession, list[str]]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Memory plans are kept for each input shape, and batches come in every size.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(self._read(graph), options, ["CPUExecutionProvider"])
        self._graphs[graph] = session, [argument.name for argument in session.get_inputs()]
        return self._graphs[graph]
