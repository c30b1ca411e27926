"""What shoppers did after each view, and how lists score against it."""

import numpy as np

from facetstream.arrays import Array
from facetstream.counts.log import Log
from facetstream.counts.tables import VIEWED
from facetstream.evaluation import metrics
from facetstream.evaluation.answers import Lists
from facetstream.models.model import Model
from facetstream.state.histories import ALTERNATIVE, DECISION, JOURNEY, VIEW
from facetstream.training.cases import Cases

_NEVER = np.iinfo(np.int64).max


class FirstSeen:
    """Where in the log each session first met each number."""

    def __init__(self, sessions: Array, numbers: Array, positions: Array) -> None:
        keys, first = np.unique(sessions.astype(np.int64) << 32 | numbers, return_index=True)
        self._keys, self._positions = np.append(keys, _NEVER), np.append(positions[first], _NEVER)

    def at(self, sessions: Array, numbers: Array) -> Array:
        keys = sessions.astype(np.int64)[:, None] << 32 | numbers
        found = np.searchsorted(self._keys, keys)
        return np.where((self._keys[found] == keys) & (numbers > 0), self._positions[found], _NEVER)


class Truth:
    def __init__(self, log: Log, cases: Cases, model: Model) -> None:
        self.cases, self._model = cases, model
        sessions, values = log.sessions, model.catalog.values
        self._now = (log.firsts[cases.sessions] + cases.steps - 1)[:, None]
        self.lengths = cases.steps
        self._came = [values.padded(self.cases.targets[:, target], 1000) for target in (JOURNEY, DECISION)]
        views = np.flatnonzero(log.kinds == VIEW)
        owners, numbers = values.flat(log.items[views])
        first_viewed = FirstSeen(sessions[views][owners], numbers, views[owners])
        self._new = self._came[JOURNEY] * (
            first_viewed.at(self.cases.sessions, self._came[JOURNEY]) > self._now
        )
        self._products = FirstSeen(sessions, log.items, np.arange(len(sessions)))
        met = np.cumsum(log.novel & (log.items > 0))
        self._later = met[np.cumsum(log.lengths) - 1][self.cases.sessions] - met[self._now[:, 0]]

    def scores(self, lists: Lists) -> dict[str, Array]:
        """Each measure by view, NaN where it does not apply."""
        scores = {}
        for name, listed, came in zip(("journey", "decision"), lists, self._came, strict=False):
            hits, wanted = _among(listed, came), np.count_nonzero(came, axis=1)
            applies = np.where(wanted > 0, 1, np.nan)
            scores[f"{name}_recall"] = metrics.recall(hits, wanted, 5)
            if name == "journey":
                scores["journey_new"] = metrics.recall(
                    _among(listed, self._new), np.count_nonzero(self._new, axis=1), 10
                )
            scores[f"{name}_precision"] = metrics.precision(hits, 5) * applies
            scores[f"{name}_mrr"] = metrics.reciprocal_rank(hits) * applies
            frequencies = self._model.counts.values[:, VIEWED]
            scores[f"{name}_popularity_bias"] = metrics.popularity_bias(listed, frequencies) * applies
        following = self.cases.targets[:, [ALTERNATIVE]]
        hit = _among(following, lists.alternatives)
        scores["alternatives_hit"] = metrics.recall(hit, np.count_nonzero(following, axis=1), 1)
        met = self._products.at(self.cases.sessions, lists.alternatives)
        hits = (met > self._now) & (met != _NEVER)
        scores["alternatives_ndcg"] = metrics.ndcg(hits, self._later, 10)
        scores["alternatives_recall"] = metrics.recall(hits, self._later, 10)
        scores["alternatives_precision"] = metrics.precision(hits, 10) * np.where(self._later > 0, 1, np.nan)
        return scores


def _among(listed: Array, wanted: Array) -> Array:
    found = np.zeros(listed.shape, bool)
    for column in wanted.T:
        found |= listed == column[:, None]
    return found & (listed > 0)
