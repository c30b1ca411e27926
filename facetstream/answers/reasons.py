"""The words that say why a product is among the complements or the picks."""

import orjson

from facetstream.arrays.ragged import Ragged
from facetstream.ranking import shelves
from facetstream.schemas.settings.wording import Reasons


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
