"""What a method offers on each page, and the model's offers from the step that serves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from facetstream.answers.batch import PageAnswers
from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.recommender import Recommender
from facetstream.schemas.event import Event, Page
from facetstream.sources.events import events_of
from facetstream.state.session import Session

_BATCH = 1024


class Lists(NamedTuple):
    """By view: values and products, best first and padded with zeros."""

    journey: Array
    decision: Array
    alternatives: Array


class Results(NamedTuple):
    """By search, best first. A baseline may give only one of the two."""

    ranking: Ragged | None = None
    filters: Array | None = None


class Shelved(NamedTuple):
    """By cart or visit, padded with zeros."""

    products: Array


Offers = Lists | Results | Shelved
Part = tuple[Array, Offers]
"""Some offers, after a number for each that says what it answers."""


def gathered(parts: Sequence[Part], numbers: Array) -> Offers:
    """The offers with those numbers, in that order."""
    order = np.argsort(found := np.concatenate([own for own, _ in parts]))
    at = order[np.searchsorted(found, numbers, sorter=order)]

    def joined(*pieces: Any) -> Any:
        if isinstance(pieces[0], Ragged):
            return Ragged.joined(pieces).take(at)
        return None if pieces[0] is None else np.concatenate(pieces)[at]

    return type(parts[0][1])(*map(joined, *(offers for _, offers in parts)))


def model_offers(
    recommender: Recommender, events: pl.DataFrame, positions: Mapping[Page, Array]
) -> dict[Page, Offers]:
    """The answers at these positions of a time-sorted log.

    Where the home page is asked for at an event that is no visit, a new visitor arrives just before it.
    """
    sessions: defaultdict[str, Session] = defaultdict(Session)
    parts: defaultdict[Page, list[Part]] = defaultdict(list)
    homes = set(positions["home"].tolist() if "home" in positions else ())
    for start in range(0, len(events), _BATCH):
        batch: list[tuple[int, Event, Session]] = []
        for at, event in enumerate(events_of(events.slice(start, _BATCH)), start):
            if at in homes and event.type != "visit":
                batch.append((at, Event(session_id="-", timestamp=event.timestamp, type="visit"), Session()))
            batch.append((at, event, sessions[event.session_id]))
        places, sent, own = zip(*batch, strict=True)
        for asked, answers in recommender.step(sent, own, learn=True).parts:
            parts[answers.page].append((np.array(places)[asked], _offers(answers)))
    return {page: gathered(parts[page], wanted) for page, wanted in positions.items()}


def _offers(answers: PageAnswers) -> Offers:
    journey, decision = answers.filters.values[:, 0], answers.filters.values[:, 1]
    if answers.order:
        results, (owners, places) = answers.requests.results, answers.order.places.flat()
        ranking = Ragged.of(results.data[results.bounds[owners, 0] + places], answers.order.places.lengths)
        return Results(ranking, journey)
    if answers.shelf and answers.page != "product":
        return Shelved(answers.shelf.items)
    order = np.argsort(-answers.groups.utilities.reshape(len(journey), -1), kind="stable")
    shown = np.take_along_axis(answers.groups.items.reshape(len(journey), -1), order, axis=1)
    return Lists(journey, decision, shown)
