"""Shortlists each request's values: the session's own, its candidates', and those that often follow."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.arrays.selection import selector, top_positions
from facetstream.counts.tables import RECENTLY_VIEWED, Counts
from facetstream.models.attribert.inputs import Embeddings
from facetstream.ranking.context import Context
from facetstream.state.histories import ALTERNATIVE, DECISION, JOURNEY, VIEW, Histories

SHORTLIST = 32
_LENDING = 12  # How many of the session's last products lend their values.
# Only enough to keep the good ones in: the blend learns the true weights.
_ECHO_WORTH, _POPULARITY_WORTH, _NOVELTY = 0.3, 0.1, 2
_LARGEST_LOGIT = 60  # Its exponential still fits in 32 bits.

EVIDENCE = [
    *["by_journey", "by_decision", "by_alternative"],  # The summed chances of the candidates that have it.
    *["in_pivot", "in_previous", "echo", "times", "carted"],  # In the session; the echo fades with distance.
    "rule",  # How much likelier it is after the pivot's values.
    *["network_journey", "network_decision"],  # AttriBERT's chances.
    *["within_attribute", "pivot_has_attribute", "variety"],  # Against its attribute's other values.
]
_IN_PIVOT, _IN_PREVIOUS, _ECHO, _TIMES, _CARTED, _RULE, _NETWORK = map(EVIDENCE.index, EVIDENCE[3:10])
_OF_ATTRIBUTE, _COLUMNS = EVIDENCE.index("within_attribute"), len(EVIDENCE)


class Shortlist(NamedTuple):
    values: Array
    """By request, padded with zeros."""
    evidence: Array
    """By [name in `EVIDENCE`, request, value]."""
    uncovered: Array
    """By request, the chance that the next product is no candidate."""


class ValueTables(NamedTuple):
    by_product: Ragged
    attributes: Array
    offered: Array
    counts: Counts
    embeddings: Embeddings


class _Tally(NamedTuple):
    """The values that one request has met, in that order, and the evidence for each."""

    values: Array
    size: Array
    places: Array
    """By value, its place counted from 1."""
    evidence: Array
    by_attribute: Array


def shortlist_values(context: Context, candidates: Array, chances: Array) -> Shortlist:
    """`chances` is by [request, target, candidate]."""
    model, offered = context.model, context.assortment.values
    tables = ValueTables(
        context.values, model.catalog.vocabulary.attributes, offered, model.counts, model.embeddings
    )
    values, evidence = most_promising(
        context.histories, context.requests.wanted, context.states, candidates, chances, tables
    )
    uncovered = np.abs(1 - chances[:, JOURNEY, : candidates.shape[1]].sum(1, keepdims=True))
    return Shortlist(values, evidence, uncovered)


@kernel
def most_promising(
    histories: Histories,
    wanted: Ragged,
    states: Array,
    candidates: Array,
    chances: Array,
    tables: ValueTables,
) -> tuple[Array, Array]:
    most, requests = len(tables.attributes), len(candidates)
    chosen, evidence = (
        np.zeros((requests, SHORTLIST), np.int32),
        np.zeros((_COLUMNS, requests, SHORTLIST), np.float32),
    )
    numbers, size, places = np.empty(most, np.int32), np.zeros(1, np.int32), np.zeros(most, np.int32)
    by_attribute = np.zeros((tables.attributes.max() + 1, 3), np.float32)
    tally = _Tally(numbers, size, places, np.empty((most, _COLUMNS), np.float32), by_attribute)
    promise, room = np.empty(most, np.float32), selector(most)
    for i, anchor in enumerate(histories.anchors):
        own = row_of(tables.by_product, anchor)
        _from_pivot(own, tables.counts, tally)
        _from_session(row_of(histories.items, i), row_of(histories.kinds, i), tables.by_product, tally)
        _from_candidates(candidates[i], chances[i], tables.by_product, tally)
        for value in tables.counts.popular_values:
            _place(value, tally)
        for value in row_of(wanted, i):
            _place(value, tally)
        _ask_network(states[i], tables.embeddings, tally)
        _compare_within_attributes(tables.attributes, tally)
        _promise(len(own), tables, tally, promise)
        for value in row_of(wanted, i):
            promise[places[value] - 1] += tables.offered[value]
        for n, place in enumerate(top_positions(promise[: size[0]], SHORTLIST, room)):
            chosen[i, n] = numbers[place]
            for column in range(_COLUMNS):
                evidence[column, i, n] = tally.evidence[place, column]
        for place in range(size[0]):
            places[numbers[place]] = 0
        size[0] = 0
    return chosen, evidence


@inner
def _place(value: int, tally: _Tally) -> int:
    if not tally.places[value]:
        new = tally.size[0]
        tally.values[new], tally.places[value], tally.size[0] = value, new + 1, new + 1
        for column in range(_NETWORK):
            tally.evidence[new, column] = 0
    return tally.places[value] - 1  # type: ignore[no-any-return]


@inner
def _from_pivot(own: Array, counts: Counts, tally: _Tally) -> None:
    for value in own:
        tally.evidence[_place(value, tally), _IN_PIVOT] = 1
        for k, following in enumerate(counts.rules[value]):
            tally.evidence[_place(following, tally), _RULE] += counts.rule_lifts[value, k] / len(own)


@inner
def _from_session(items: Array, kinds: Array, values: Ragged, tally: _Tally) -> None:
    total = np.float32(1e-6)
    for back in range(1, len(items) + 1):
        total += np.float32(1 / back)
    for back in range(1, len(items) + 1):
        weight = np.float32(1 / back) / total
        for value in row_of(values, items[-back]):
            if back <= _LENDING or tally.places[value]:
                place = _place(value, tally)
                tally.evidence[place, _IN_PREVIOUS] += back == 2
                tally.evidence[place, _ECHO] += weight
                tally.evidence[place, _TIMES] += 1
                tally.evidence[place, _CARTED] += kinds[-back] != VIEW


@inner
def _from_candidates(items: Array, chances: Array, values: Ragged, tally: _Tally) -> None:
    for c, item in enumerate(items):
        for value in row_of(values, item):
            place = _place(value, tally)
            for target in range(ALTERNATIVE + 1):
                tally.evidence[place, target] += chances[target, c]


@inner
def _ask_network(state: Array, embeddings: Embeddings, tally: _Tally) -> None:
    """A softmax over the values that were met."""
    for target in range(DECISION + 1):
        whole = np.float32(1e-30)
        for place in range(tally.size[0]):
            value = tally.values[place]
            logit = embeddings.value_bias[value, target]
            for d in range(state.shape[1]):
                logit += state[target, d] * embeddings.values[value, d]
            odds = np.exp(min(logit, np.float32(_LARGEST_LOGIT))) * (value > 0)
            tally.evidence[place, _NETWORK + target] = odds
            whole += odds
        for place in range(tally.size[0]):
            tally.evidence[place, _NETWORK + target] /= whole


@inner
def _compare_within_attributes(attributes: Array, tally: _Tally) -> None:
    sums, evidence = tally.by_attribute, tally.evidence
    sums[:] = 0
    for place in range(tally.size[0]):
        attribute = attributes[tally.values[place]]
        sums[attribute, 0] += evidence[place, _NETWORK]
        sums[attribute, 1] += evidence[place, _IN_PIVOT]
        sums[attribute, 2] += evidence[place, _TIMES] > 0
    for place in range(tally.size[0]):
        attribute = attributes[tally.values[place]]
        evidence[place, _OF_ATTRIBUTE] = evidence[place, _NETWORK] / (sums[attribute, 0] + np.float32(1e-30))
        evidence[place, _OF_ATTRIBUTE + 1], evidence[place, _OF_ATTRIBUTE + 2] = (
            sums[attribute, 1],
            sums[attribute, 2],
        )


@inner
def _promise(pivot_values: int, tables: ValueTables, tally: _Tally, promise: Array) -> None:
    for place in range(tally.size[0]):
        value, evidence = tally.values[place], tally.evidence[place]
        likely = evidence[JOURNEY] + evidence[ALTERNATIVE] + _ECHO_WORTH * evidence[_ECHO] + evidence[_RULE]
        likely += _POPULARITY_WORTH * tables.counts.values[value, RECENTLY_VIEWED] + 1e-9
        likely += evidence[_NETWORK] * max(pivot_values, 1)
        promise[place] = likely * tables.offered[value] * (1 if evidence[_TIMES] else _NOVELTY)
