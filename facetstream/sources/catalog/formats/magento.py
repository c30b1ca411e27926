"""Magento's product CSV: simple products, and configurable ones that name them as variants."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from facetstream.schemas.markets import market_name
from facetstream.schemas.product import address_of, values_of
from facetstream.schemas.text import optional_id
from facetstream.sources.amounts import number
from facetstream.sources.catalog.layout import COMMA, Layout, name_of, split
from facetstream.sources.catalog.part import Part, override_of
from facetstream.sources.catalog.table import ProductTable
from facetstream.sources.containers.batch import Record
from facetstream.sources.report import checked

# A value may hold a comma, so only one before `name=` ends it.
_NEXT_PAIR = re.compile(r", ?(?=\w+=)")
_NOT_ATTRIBUTES = {
    "sku",
    "has_options",
    "required_options",
    "quantity_and_stock_status",
    "default",
    "display",
}
_SETTINGS = re.compile(r"gift_|ts_|msrp_|links_|samples_|shipment_type|(?:price|sku|weight)_(?:type|view)$")


class Magento(Layout):
    NAME = "magento"
    FIELDS: ClassVar[Mapping[str, str]] = {
        "item_id": "sku",
        "title": "name",
        "available": "is_in_stock",
        "aliases": "",
        "url": "",
        "url_key": "url_key",
        "image": "",
        "image_file": "base_image;small_image;thumbnail_image",
        "kind": "product_type",
        "online": "product_online",
        "visibility": "visibility",
        "manages_stock": "manage_stock",
        "by_config": "use_config_manage_stock",
        "store_view": "store_view_code",
        "packed": "additional_attributes",
        "variations": "configurable_variations",
        "sale_price": "special_price",
        "sale_from": "special_price_from_date",
        "sale_until": "special_price_to_date",
    }
    ATTRIBUTES: ClassVar[Mapping[str, str]] = {"price": "price", "category": "categories"}
    MARKS = ("sku", "attribute_set_code")
    DAY_FIRST = False

    def __init__(self, mapping: Mapping[str, str], table: ProductTable) -> None:
        super().__init__(mapping, table)
        self._has_default_row: dict[str, bool] = {}

    def read(self, record: Record, line: int, typed: bool) -> list[Part]:
        """A store view's row holds only what differs there."""
        local, *_ = parts = super().read(record, line, typed)
        if not (view := self._store_view()):
            self._has_default_row[local.item_id] = True
            return parts
        self._has_default_row.setdefault(local.item_id, False)
        override = override_of(
            local,
            in_stock=local.in_stock,
            disabled=local.disabled if self.text("online") else None,
            withdrawn=local.withdrawn if self.text("visibility") else None,
        )
        return [Part(local.item_id, markets={view: override})]

    def finish(self) -> None:
        for sku, has_row in self._has_default_row.items():
            if not has_row:
                self.report.note("A product with only store views' rows is unavailable outside them")
                self.table.add(Part(sku, disabled=True))

    def _store_view(self) -> str | None:
        view = market_name(self.text("store_view"))
        return None if view == "admin" else view

    def parts(self, record: Record) -> list[Part]:
        part, kind = self.part(), self.text("kind").lower()
        if number(self.get("manages_stock")) == 0 and number(self.get("by_config")) == 0:
            part.in_stock = True
        # A disabled product is exported as 2.
        part.disabled = self.text("online").lower() not in ("", "1", "1.0", "true", "yes")
        if key := self.text("url_key"):
            part.url = part.url or address_of(f"/{key.lstrip('/')}.html")
        if (file := self.text("image_file")) not in ("", "no_selection"):
            path = file if "://" in file else f"/media/catalog/product/{file.lstrip('/')}"
            part.image = part.image or address_of(path)
        part.withdrawn = self.text("visibility").lower() in ("not visible individually", "1")
        part.needs_price = kind in ("simple", "virtual", "downloadable")
        if kind == "bundle":
            part.sales = [sale._replace(is_percentage=True) for sale in part.sales]
        self._add_pairs(part, _pairs(self.text("packed")))
        if self._store_view():
            return [part]
        variants = []
        for pairs in map(_pairs, self.text("variations").split("|")):
            if sku := checked("sku", optional_id, dict(pairs).get("sku")):
                variants.append(Part(sku, aliases=[sku]))
                self._add_pairs(variants[-1], pairs)
        for variant in variants:
            self.table.adopt(part.item_id, variant.item_id)
        if variants:
            part.in_stock, part.withdrawn = None, part.withdrawn or part.in_stock is False
        return [part, *variants]

    def attribute(self, name: str) -> Any:
        if name == "category" and name not in self.mapped:
            # Every path starts at the store's root, which alone is no category.
            paths = split(self.get(name), COMMA)
            return [path for path in paths if "/" in str(path)]
        return self.get(name)

    def _add_pairs(self, part: Part, pairs: list[tuple[str, str]]) -> None:
        for name, packed in pairs:
            values = values_of([_unquoted(value) for value in packed.split("|")])
            if _SETTINGS.match(name):
                self.add_internal(part, name, values, "one of Magento's own settings")
            elif name not in _NOT_ATTRIBUTES:
                self.add(part, name, values)


def _pairs(packed: str) -> list[tuple[str, str]]:
    halves = [pair.partition("=") for pair in _NEXT_PAIR.split(packed)]
    return [(name_of(name), value) for name, equals, value in halves if equals]


def _unquoted(value: str) -> str:
    """The export's option Fields Enclosure puts each value in quotes."""
    return value[1:-1].replace('""', '"') if len(value) > 1 and value[0] == value[-1] == '"' else value
