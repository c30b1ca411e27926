"""A ranking by the ids that its search gave."""

from typing import Any

import numpy as np
import orjson

from facetstream.ranking.ordering import REORDERED, Ordering

_MOST_BYTES = 400_000  # With the rest of an answer, within what one message may have.
_PER_RESULT = 32


def ranking_of(order: Ordering, row: int, item_ids: list[str]) -> list[dict[str, Any]]:
    start, end = order.places.bounds[row]
    scores = np.round(order.scores[start:end].astype(float), 5).tolist()
    if len(item_ids) > REORDERED and len(orjson.dumps(item_ids)) + _PER_RESULT * len(item_ids) > _MOST_BYTES:
        end = start + REORDERED
    places = order.places.data[start:end].tolist()
    return [
        {"item_id": item_ids[place], "score": score} for place, score in zip(places, scores, strict=False)
    ]
