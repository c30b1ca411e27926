"""Plays the training log to the counter that serves, so that a blend learns from counts as they stood."""

import numpy as np

from facetstream.arrays import Array
from facetstream.catalog.catalog import Catalog
from facetstream.counts.counter import SLACK, Counter, TrainedActivity
from facetstream.counts.lessons import OTHERS, WHEN
from facetstream.counts.live import count_all
from facetstream.models.model import Model
from facetstream.ranking.context import read_counts
from facetstream.ranking.lately import Lately
from facetstream.ranking.requests import Requests
from facetstream.state.session import DAY
from facetstream.training.cases import Shopping

_STALE_SHARE, _LEAST_DAYS, _MOST_DAYS = 0.1, 3, 1000


class Stream:
    def __init__(self, shopping: Shopping, dated: int, held_out: Array, catalog: Catalog) -> None:
        """The first `dated` sessions have times, and the rest are pairs. `held_out` is by session."""
        log, self._catalog = shopping.log, catalog
        self._until = TrainedActivity.none().until
        if dated:
            # A stray date is far beyond the rest, against how long the last tenth of the sessions took.
            early, late = np.quantile(log.starts[:dated], [0.9, 0.998], method="lower")
            sound = (np.arange(len(log.lengths)) < dated) & (log.starts <= 2 * late - early + DAY)
            self._until = np.array([log.starts[sound].max(), log.times[sound[log.sessions]].max()])
        kept = (shopping.taught_by < dated) & (shopping.lessons[:, WHEN] <= self._until[0] + SLACK)
        self._lessons = shopping.lessons[kept]
        # The model's own tables have the earlier sessions' pairs.
        self._lessons[~held_out[shopping.taught_by[kept]], OTHERS:] = 0

    def activity(self) -> TrainedActivity:
        """After the whole log."""
        counter = self._counter()
        count_all(self._lessons, counter.counts, self._catalog.values)
        return TrainedActivity(counter.counts.activity[: len(self._catalog)], self._until)

    def read(
        self,
        model: Model,
        offered: Array,
        requests: Requests,
        positions: Array,
        random: np.random.Generator,
    ) -> Lately:
        """For requests at these rising positions. Some come as if after a quiet time, as when serving."""
        stale = random.random(len(positions)) < _STALE_SHARE
        delays = DAY * np.exp(random.uniform(np.log(_LEAST_DAYS), np.log(_MOST_DAYS), len(positions))) * stale
        counter, requests = self._counter(), requests._replace(times=requests.times + delays.astype(np.int64))
        return read_counts(model, offered, requests, positions, counter.due(self._lessons), counter.counts)

    def _counter(self) -> Counter:
        return Counter(TrainedActivity.none(), self._catalog)
