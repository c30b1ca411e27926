"""Shopify's product CSV: a product's first row, then rows for more variants and images."""

import re
from collections.abc import Mapping
from typing import ClassVar
from urllib.parse import quote

from facetstream.schemas.markets import market_name
from facetstream.schemas.product import values_of
from facetstream.sources.amounts import number
from facetstream.sources.catalog.layout import COMMA, Layout, name_of, split
from facetstream.sources.catalog.part import Part, override_of
from facetstream.sources.catalog.table import ProductTable
from facetstream.sources.containers.batch import Record
from facetstream.sources.paths import keyword
from facetstream.sources.values import is_prompt, says_yes

_OPTIONS = ["option1", "option2", "option3"]
_METAFIELD = re.compile(
    r"(?P<label>.{0,200}?)[ (\uff08]{0,2}product\.metafields\.(?P<space>[^.]+)\.(?P<key>[\w-]+)\W*",
    re.IGNORECASE,
)
# Shopify's own namespaces, and those that shops choose. An app may take any other.
_SHOPS_OWN = re.compile(
    r"custom|shopify|my_fields|facts|descriptors|(?:product_?)?(?:specs?|specifications?|details?|attributes?"
    r"|features?|filters?|info)|product"
)
_LIST = re.compile(r"[;\n]")


class Shopify(Layout):
    NAME = "shopify"
    FIELDS: ClassVar[Mapping[str, str]] = {
        "item_id": "Handle;URL handle",
        "title": "Title",
        "aliases": "Variant SKU;SKU",
        "url": "",
        "image": "Image Src;Product image URL;Variant Image;Variant image URL",
        "was_price": "Variant Compare At Price;Compare-at price",
        "published": "Published;Published on online store",
        "status": "Status",
        "tracker": "Variant Inventory Tracker;Inventory tracker",
        "quantity": "Variant Inventory Qty;Inventory quantity",
        "policy": "Variant Inventory Policy;Continue selling when out of stock",
        "available": "",
        **{f"{option}_{half}": f"{option} {half}" for option in _OPTIONS for half in ["name", "value"]},
    }
    ATTRIBUTES: ClassVar[Mapping[str, str]] = {
        "brand": "Vendor",
        "price": "Variant Price;Price",
        "type": "Type",
        "category": "Product Category",
        "tags": "Tags",
    }
    SEPARATORS: ClassVar[Mapping[str, re.Pattern[str]]] = {"tags": COMMA}
    MARKS = ("Option1 Name",)

    def __init__(self, mapping: Mapping[str, str], table: ProductTable) -> None:
        super().__init__(mapping, table)
        self._option_names: dict[str, list[str]] = {}

    def parts(self, record: Record) -> list[Part]:
        variant = self.part()
        own = Part(variant.item_id, variant.title, image=variant.image)
        own.url = variant.url or f"/products/{quote(own.item_id)}"
        own.withdrawn = self.flag("published") is False or self.text("status").lower() not in ("", "active")
        for column, given in record.items():
            if given and (metafield := _METAFIELD.fullmatch(column)):
                self._add_metafield(own, metafield, given)
        self._add_markets(record, own if own.title else variant, variant)
        if any(names := [name_of(self.text(f"{option}_name")) for option in _OPTIONS]):
            self._option_names[own.item_id] = names
        if not (variant.aliases or self.get("price") is not None or self.get("option1_value")):
            own.in_stock = variant.in_stock
            return [own]
        variant.is_variant = True
        if variant.in_stock is None:
            variant.in_stock = self._can_be_sold()
        for option, name in zip(_OPTIONS, self._option_names.get(own.item_id, names), strict=True):
            # A product without options has the one option Title.
            if name != "title":
                values = values_of(self.get(f"{option}_value"))
                variant.withdrawn |= any(is_prompt(str(value)) for value in values)
                self.add(variant, name, values)
        return [own, variant]

    def holder(self, name: str, parts: list[Part]) -> Part:
        return parts[-1] if name == "price" or name not in self.ATTRIBUTES else parts[0]

    def aliases(self) -> list[str]:
        # The apostrophe keeps a spreadsheet from dropping a SKU's zeros.
        return [sku for sku in [(self.id("aliases") or "").removeprefix("'")] if sku]

    def _add_markets(self, record: Record, included: Part, priced: Part) -> None:
        """The columns `Included / Sweden`, `Price / Sweden` and `Compare At Price / Sweden`."""
        markets: dict[str, dict[str, object]] = {}
        for column, given in record.items():
            if given not in (None, "") and "/" in column:
                field, _, name = column.partition("/")
                if keyword(field) in ("included", "price", "compareatprice") and (
                    market := market_name(name)
                ):
                    markets.setdefault(market, {})[keyword(field)] = given
        for market, cells in markets.items():
            local = Part(priced.item_id)
            self.add(local, "price", values_of(cells.get("price")))
            if local.attributes:
                local.was_price = values_of(cells.get("compareatprice"))
            priced.markets[market] = override_of(local)
            if says_yes(str(cells.get("included"))) is False:
                included.markets.setdefault(market, {})["withdrawn"] = True

    def _add_metafield(self, own: Part, metafield: re.Match[str], given: object) -> None:
        name, values = name_of(metafield["label"] or metafield["key"]), split(given, _LIST)
        if _SHOPS_OWN.fullmatch(space := metafield["space"].lower()):
            self.add(own, name, values)
        else:
            self.add_internal(own, name, values, "a metafield that seems to be an app's")
            own.withdrawn |= (space, metafield["key"]) == ("seo", "hidden") and bool(says_yes(str(given)))

    def _can_be_sold(self) -> bool:
        """A shop with several locations exports no quantity."""
        quantity = number(self.text("quantity").removeprefix("'"))
        self.table.states_stock |= quantity is not None
        oversold = self.text("policy").lower() in ("continue", "true")
        return quantity is None or quantity > 0 or oversold or not self.text("tracker")
