"""Keeps a trained model true to a changing catalogue, without training.

All that it computes follows from the model and from what the catalogue holds now, never from how that came.
"""

from facetstream.arrays import Array
from facetstream.catalog.catalog import Change, Changes
from facetstream.models.linking import complete_neighbours
from facetstream.models.live.neighbours import LiveNeighbours
from facetstream.models.live.newcomers import Newcomers
from facetstream.models.live.placing import Placer
from facetstream.models.model import Model


class LiveModel:
    """A change costs only its own size. Its effect on another product is worked out when that is viewed."""

    def __init__(self, model: Model) -> None:
        self._model, self._placer = model, Placer(model)
        self._newcomers = Newcomers(model)
        self._neighbours = LiveNeighbours(model, self._placer, self._newcomers)

    def apply(self, changes: Changes) -> Change:
        change = self._model.catalog.apply(changes)
        self._newcomers.follow(change.rows, self._placer.follow(changes))
        self._neighbours.follow(change.rows)
        return change

    def follow_vocabulary(self) -> None:
        """After a market has added values of its own."""
        self._placer.make_room()

    def move_to(self, time: int) -> Change | None:
        if change := self._model.catalog.move_to(time):
            self._neighbours.follow(change.rows)
        return change

    def prepare(self, wanted: Array) -> None:
        """Bring up to date what is known of these products' neighbours."""
        if len(stale := self._neighbours.refresh(wanted)):
            self._newcomers.introduce_to(stale)
        complete_neighbours(self._model, wanted, self._model.runtime.threads)
