"""Google Merchant Center feeds: an item for each variant."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from facetstream.schemas.product import values_of
from facetstream.sources.amounts import number
from facetstream.sources.catalog.layout import COMMA, Layout, name_of, split
from facetstream.sources.catalog.part import Part
from facetstream.sources.containers.batch import Record
from facetstream.sources.paths import key_of, keyword

_ATTRIBUTES = [
    *["brand", "price", "color", "size", "material", "pattern", "gender", "age_group", "size_type"],
    *["product_type", "google_product_category", *(f"custom_label_{number}" for number in range(5))],
]
# Red/Green is two colours, but N/A is not.
_SLASH = re.compile(r"(?<=\w\w) ?/ ?(?=\w\w)")


class Merchant(Layout):
    NAME = "merchant"
    FIELDS: ClassVar[Mapping[str, str]] = {
        "item_id": "item_group_id;id",
        "title": "title",
        "available": "availability",
        "aliases": "id",
        "url": "link",
        "image": "image_link",
        "condition": "condition",
        "sale_price": "sale_price",
        "sale_dates": "sale_price_effective_date",
    }
    ATTRIBUTES: ClassVar[Mapping[str, str]] = {name: name for name in _ATTRIBUTES}
    SEPARATORS: ClassVar[Mapping[str, re.Pattern[str]]] = {
        "color": _SLASH,
        "material": _SLASH,
        "product_type": COMMA,
    }
    MARKS = ("id", "availability")

    def parts(self, record: Record) -> list[Part]:
        part = self.part()
        part.is_variant = part.needs_price = True
        # An item is new unless it says otherwise, so `new` tells no product from another.
        if keyword(condition := self.text("condition")) != "new":
            self.add(part, "condition", values_of(condition))
        for column, given in record.items():
            if key_of(column).startswith("productdetail"):
                for name, value in _details(given, column):
                    self.add(part, name_of(name), values_of(value))
        return [part]

    def attribute(self, name: str) -> Any:
        given = self.get(name)
        if name == "price" and number(given) == 0:  # Google refuses it.
            return None
        if name == "google_product_category" and number(given) is not None:
            self.report.note("A google_product_category that is only a number is left out", self.line)
            return None
        return given

    def sale_dates(self) -> tuple[str | None, str | None]:
        start, _, end = self.text("sale_dates").partition("/")
        return start.strip() or None, end.strip() or None


def _details(given: object, column: str) -> list[tuple[str, object]]:
    """Elements in XML. In a table, `section:name:value, ...`, or in the order that its header lists."""
    if isinstance(given, str):
        order = [keyword(field) for field in column.partition("(")[2].split(":")]
        if not {"attributename", "attributevalue"} <= set(order):
            order = ["sectionname", "attributename", "attributevalue"]
        cells = (str(detail).split(":", len(order) - 1) for detail in split(given, COMMA))
        details = [dict(zip(order, found, strict=True)) for found in cells if len(found) == len(order)]
        return [(detail["attributename"], detail["attributevalue"].strip('"')) for detail in details]
    return [
        (str(detail.get("attribute_name", "")), detail.get("attribute_value"))
        for detail in (given if isinstance(given, list) else [given])
        if isinstance(detail, dict)
    ]
