"""The words of complements and picks, and a ranking by the ids that its search gave."""

from typing import Any

import numpy as np
import orjson

from facetstream.arrays.ragged import Ragged
from facetstream.ranking import shelves
from facetstream.ranking.ordering import REORDERED, Ordering
from facetstream.schemas.settings.serving import Reasons

_MOST_BYTES = 400_000  # With the rest of an answer, within what one message may have.
_PER_RESULT = 32


class ReasonWords:
    def __init__(self, reasons: Reasons) -> None:
        self._plain = {
            shelves.OTHER: reasons.other,
            shelves.POPULAR: reasons.popular,
            shelves.WITH_SIMILAR: reasons.with_similar,
            shelves.CHOSEN_WITH: reasons.chosen_together,
            shelves.BOUGHT_WITH: reasons.bought_together,
            shelves.LIKE_VIEWED: reasons.like_viewed,
            shelves.VIEWED: reasons.viewed,
        }
        titled = {shelves.CHOSEN_WITH: reasons.chosen_with, shelves.BOUGHT_WITH: reasons.bought_with}
        self._titled = {reason: template.format(title="\0") for reason, template in titled.items()}
        texts = [text for n in sorted(self._plain) for text in (self._plain[n], self._titled.get(n, ""))]
        self.fragments = Ragged.of_bytes(
            [b'"%s"' % b"\0".join(orjson.dumps(part)[1:-1] for part in text.split("\0")) for text in texts]
        )
        """By reason, as JSON: its words with no title, and then with a zero byte in the title's place."""

    def text(self, reason: int, title: str) -> str:
        return self._titled[reason].replace("\0", title) if title else self._plain[reason]


def ranking_of(order: Ordering, row: int, item_ids: list[str]) -> list[dict[str, Any]]:
    start, end = order.places.bounds[row]
    scores = np.round(order.scores[start:end].astype(float), 5).tolist()
    if len(item_ids) > REORDERED and len(orjson.dumps(item_ids)) + _PER_RESULT * len(item_ids) > _MOST_BYTES:
        end = start + REORDERED
    places = order.places.data[start:end].tolist()
    return [
        {"item_id": item_ids[place], "score": score} for place, score in zip(places, scores, strict=False)
    ]
