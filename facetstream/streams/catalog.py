"""The live catalogue: a model's products, overlaid by the catalogue topic."""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

import orjson
from aiokafka import ConsumerRecord
from pydantic import BaseModel

from facetstream.catalog.feeds import Summary, summary_of
from facetstream.models.migration import attribute_choices
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.text import optional_id
from facetstream.serving.isolation import isolating
from facetstream.state.products import ProductFile
from facetstream.streams.dead_letters import Rejected, payload_of

Changes = dict[str, Product | None]
REMOVED = b"null"
"""Says what a tombstone says, and for good: some brokers forget every tombstone after a day."""
_PAGE_BYTES, _SUMMARY_BYTES = 64 << 10, 32


def change_in(record: ConsumerRecord) -> tuple[str, Product | None]:
    """Compaction goes by the key, so a product under another key would be lost or never replaced."""
    try:
        item_id = optional_id((record.key or b"").decode())
    except ValueError:
        item_id = None
    product = None if record.value in (None, REMOVED) else Product.model_validate_json(payload_of(record))
    if item_id is None or (product and product.item_id != item_id):
        raise Rejected("wrong_key", "a product's key must be its item_id")
    return item_id, product


class CatalogFollower:
    """Applies the topic's records to the model, and to the state folder for `session show`."""

    def __init__(self, update: Callable[[Changes], None], overlay: ProductFile) -> None:
        self._update, self._overlay = update, overlay
        self.rejected: deque[tuple[ConsumerRecord, Exception]] = deque(maxlen=10_000)

    def apply(self, records: list[ConsumerRecord]) -> None:
        read = isolating(lambda some: list(map(change_in, some)), records)
        sound = [change for change in read if not isinstance(change, Exception)]
        applied = iter(isolating(self._apply, sound))
        changes: Changes = {}
        for record, change in zip(records, read, strict=True):
            if isinstance(outcome := change if isinstance(change, Exception) else next(applied), Exception):
                self.rejected.append((record, outcome))
            else:
                changes.update([outcome])
        self._record((id, product.model_dump_json() if product else None) for id, product in changes.items())

    def _apply(self, changes: list[tuple[str, Product | None]]) -> list[tuple[str, Product | None]]:
        self._update(dict(changes))
        return changes

    def _record(self, products: Iterable[tuple[str, str | None]]) -> None:
        try:
            self._overlay.write(products)
        except sqlite3.Error as error:
            raise UserError(f"The disk under the state folder failed: {error}. Free or replace it.") from None


class TrainedProducts(BaseModel):
    """What `catalog push` needs to know of a model."""

    summaries: dict[str, Summary] = {}
    attributes: AttributeSettings = AttributeSettings()
    product: Product | None = None


def trained_page(
    model: Path, after: str, product_id: str, most_bytes: int | None = _PAGE_BYTES
) -> TrainedProducts:
    """By rising id, as many as fit in a message and hold up no batch for long. And one product whole."""
    page, size = TrainedProducts(), 0
    try:
        with closing(ProductFile(model)) as products:
            for item_id, json in products.after(after):
                page.summaries[item_id] = summary_of((json or "{}").encode())
                size += len(orjson.dumps([item_id, page.summaries[item_id].markets])) + _SUMMARY_BYTES
                if most_bytes is not None and size > most_bytes:
                    break
            with suppress(KeyError):
                page.product = Product.model_validate_json(products[product_id] or "")
    except sqlite3.Error as error:
        raise UserError(
            f"Cannot read the products of {model}: {error}. Name a folder that `train` wrote."
        ) from None
    if not after and not product_id:
        page.attributes = attribute_choices(model)
    return page
