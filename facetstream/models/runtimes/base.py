"""What a runtime does."""

from collections.abc import Sequence
from typing import Literal, Protocol

from facetstream.arrays import Array

Graph = str
"""attribert, extract, coder, adn, or the name of a blend."""
DeviceName = Literal["auto", "cpu", "cuda"]
# Few enough for the activations to stay in a processor's cache.
CPU_CELLS = 8192


class Runtime(Protocol):
    cells_at_once: int
    """How many [pivot, candidate, attribute] cells the ADN should be given in one call."""
    threads: int
    """For searching the index. A GPU's host has cores to spare, where a CPU worker keeps to one."""

    def run(self, graph: Graph, *inputs: Array, tables: Sequence[Array] = ()) -> Sequence[Array]:
        """A network's outputs. `tables` go in first and rarely change; `inputs` have a row for each case."""

    def forget_tables(self) -> None:
        """Be told that a table has changed in place."""
