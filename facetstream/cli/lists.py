"""Lists of products, made short enough for a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetstream.schemas.recommendation import Pick


def first_of_many(item_ids: list[str], most: int = 10) -> str:
    more = f" and {len(item_ids) - most:,} more" if len(item_ids) > most else ""
    return ", ".join(item_ids[:most]) + more if item_ids else "none"


def by_reason(shelf: Iterable["Pick"] | None) -> dict[str, list[str]]:
    """The ids of complements or picks, by their explanation."""
    lists: dict[str, list[str]] = {}
    for product in shelf or ():
        lists.setdefault(product.explanation, []).append(product.item_id)
    return lists
