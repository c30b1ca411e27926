"""WooCommerce's product CSV: a row for each product, and for each variation of one."""

import re
from collections.abc import Mapping
from typing import ClassVar
from urllib.parse import quote

from facetstream.sources.amounts import number
from facetstream.sources.catalog.layout import COMMA, Layout, name_of, split
from facetstream.sources.catalog.part import Part
from facetstream.sources.containers.batch import Record
from facetstream.sources.paths import keyed

_NAME = re.compile(r"(attribute\d+)name")
# The exporter puts an apostrophe before whatever a spreadsheet would take for a formula.
_ESCAPED = ("'=", "'+", "'-", "'@", "'\t", "'\r")


class WooCommerce(Layout):
    NAME = "woocommerce"
    FIELDS: ClassVar[Mapping[str, str]] = {
        "item_id": "SKU",
        "title": "Name",
        "available": "In stock?",
        "aliases": "SKU",
        "url": "",
        "image": "Images",
        "number": "ID",
        "kind": "Type",
        "parent": "Parent",
        "published": "Published",
        "visibility": "Visibility in catalog;Visibility in catalogue",
        "sale_price": "Sale price",
        "sale_from": "Date sale price starts",
        "sale_until": "Date sale price ends",
    }
    ATTRIBUTES: ClassVar[Mapping[str, str]] = {
        "price": "Regular price",
        "category": "Categories",
        "tags": "Tags",
        "brand": "Brands",
    }
    SEPARATORS: ClassVar[Mapping[str, re.Pattern[str]]] = dict.fromkeys(["category", "tags", "brand"], COMMA)
    MARKS = ("Visibility in catalog",)

    def read(self, record: Record, line: int, typed: bool) -> list[Part]:
        unescaped = {
            name: cell[1:]
            for name, cell in record.items()
            if isinstance(cell, str) and cell.startswith(_ESCAPED)
        }
        return super().read(record | unescaped, line, typed)

    def parts(self, record: Record) -> list[Part]:
        own_number, kind = self.id("number"), self.text("kind").lower()
        if "variation" in kind and (parent := self.id("parent")):
            part = self.part(parent)
            part.title, part.is_variant = None, True
        else:
            part = self.part(self.id("item_id") or (own_number and self.table.by_number(own_number)))
            # The export has no links, but WordPress finds any product by its number.
            part.url = part.url or (own_number and f"/?post_type=product&p={quote(own_number)}")
            part.withdrawn = self.text("visibility").lower() == "hidden"
            if "variable" in kind:
                part.in_stock, part.withdrawn = None, part.withdrawn or part.in_stock is False
                # Its variations name it by SKU, or as id:44.
                if own_number:
                    self.table.adopt(part.item_id, f"id:{own_number}")
        part.withdrawn |= self.text("published").lower() not in ("", "1", "1.0", "true")
        # A group's prices are its members'.
        part.needs_price = "grouped" not in kind
        part.aliases += filter(None, [own_number])
        cells = keyed(record)
        for key, name in reversed(cells.items()):
            if attribute := _NAME.fullmatch(key):
                values, visible = (
                    split(cells.get(f"{attribute[1]}values"), COMMA),
                    cells.get(f"{attribute[1]}visible"),
                )
                # Shoppers choose a variation by its attributes, whether or not the page lists them.
                if (number(visible) == 0 or str(visible).lower() == "false") and not part.is_variant:
                    self.add_internal(part, name_of(str(name)), values, "marked as not visible")
                else:
                    self.add(part, name_of(str(name)), values)
        return [part]
