"""A ranking by the ids that its search gave."""

from typing import Any

import numpy as np
import orjson

from facetstream.ranking.ordering import REORDERED, Ordering

_MOST_BYTES = 400_000  # With the rest of an answer, within what one message may have.


def ranking_of(
    order: Ordering, row: int, item_ids: list[str], fields: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """`fields` has what to say beside each id, or is empty. A long list sheds its end, and then those."""
    start, end = order.places.bounds[row]
    places, scores = (
        order.places.data[start:end].tolist(),
        np.round(order.scores[start:end].astype(float), 5).tolist(),
    )
    ranking = [
        {"item_id": item_ids[place], "score": score} for place, score in zip(places, scores, strict=True)
    ]
    if len(ranking) > REORDERED and len(orjson.dumps(ranking)) > _MOST_BYTES:
        del ranking[REORDERED:]
    room = _MOST_BYTES - len(orjson.dumps(ranking)) if fields else 0
    for entry, place in zip(ranking, places if fields else (), strict=False):
        if (room := room - len(orjson.dumps(fields[place]))) >= 0:
            entry |= fields[place]
    return ranking
