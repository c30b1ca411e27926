"""The model's answers to a log, from the step that serves."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.recommender import Recommender
from facetstream.sources.events import events_of
from facetstream.state.session import Session

_BATCH = 1024


class Lists(NamedTuple):
    """By view: values and products, best first and padded with zeros."""

    journey: Array
    decision: Array
    alternatives: Array


def model_lists(recommender: Recommender, events: pl.DataFrame, positions: Array) -> Lists:
    """The answers to the views at these positions of a time-sorted log."""
    sessions: defaultdict[str, Session] = defaultdict(Session)
    answered, parts = [], []
    for start in range(0, len(events), _BATCH):
        batch = events_of(events.slice(start, _BATCH))
        for asked, page in recommender.step(batch, [sessions[event.session_id] for event in batch]).parts:
            if batch[asked[0]].type == "view":
                order = np.argsort(-page.groups.utilities.reshape(len(asked), -1), kind="stable")
                shown = np.take_along_axis(page.groups.items.reshape(len(asked), -1), order, axis=1)
                parts.append((page.filters.values[:, 0], page.filters.values[:, 1], shown))
                answered.append(start + np.array(asked))
    order = np.argsort(found := np.concatenate(answered))
    at = order[np.searchsorted(found, positions, sorter=order)]
    return Lists(*(np.concatenate(part)[at] for part in zip(*parts, strict=True)))
