"""Puts a log's requests to the baselines of their pages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Protocol

import numpy as np

from facetstream.counts.log import Log
from facetstream.evaluation.answers import Offers, Part, gathered
from facetstream.evaluation.baselines.likeness import Likeness
from facetstream.evaluation.baselines.product import ProductBaselines
from facetstream.evaluation.baselines.results import ResultsBaselines
from facetstream.evaluation.baselines.shelves import CartBaselines, HomeBaselines
from facetstream.evaluation.baselines.tally import Tally
from facetstream.ranking.requests import Requests
from facetstream.recommender import Recommender
from facetstream.schemas.event import Page

_REFRESHES = 16
_AT_ONCE = 1000
_BEFORE_ALL = np.iinfo(np.int64).min


class PageBaselines(Protocol):
    def __init__(self, recommender: Recommender, likeness: Likeness, tally: Tally, asked: Requests) -> None:
        """`asked` holds all the requests that will follow."""

    def offers(self, requests: Requests) -> Iterator[tuple[str, Offers]]:
        """Each baseline's name, and what it offers."""


_BY_PAGE: dict[Page, type[PageBaselines]] = {
    "product": ProductBaselines,
    "results": ResultsBaselines,
    "cart": CartBaselines,
    "home": HomeBaselines,
}


def baseline_offers(
    recommender: Recommender, requests: Mapping[Page, Requests], log: Log, *, learning: bool = False
) -> dict[tuple[Page, str], Offers]:
    """By page and baseline. With `learning`, the counts are refreshed at even steps through the `log`, each
    time with the events before that moment."""
    steps = np.arange(1, _REFRESHES if learning else 1) * len(log.times) // _REFRESHES
    moments = np.unique(np.append(_BEFORE_ALL, np.sort(log.times)[steps]))
    periods = {page: moments.searchsorted(asked.times, "right") - 1 for page, asked in requests.items()}
    likeness, parts = Likeness(recommender.model.catalog), defaultdict[tuple[Page, str], list[Part]](list)
    for period, moment in enumerate(moments.tolist()):
        tally = Tally(recommender.model, log, moment)
        for page, asked in requests.items():
            if len(rows := np.flatnonzero(periods[page] == period)):
                baselines = _BY_PAGE[page](recommender, likeness, tally, asked.take(rows))
                for some in np.split(rows, range(_AT_ONCE, len(rows), _AT_ONCE)):
                    for name, offers in baselines.offers(asked.take(some)):
                        parts[page, name].append((some, offers))
    return {key: gathered(found, np.arange(len(requests[key[0]].times))) for key, found in parts.items()}
