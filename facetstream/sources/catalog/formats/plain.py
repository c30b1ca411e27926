"""The plain catalogue: a record for each product or variant, or a row for each value."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from pydantic import TypeAdapter, ValidationError

from facetstream.schemas.base import first_problem
from facetstream.schemas.product import (
    InMarket,
    Product,
    Sale,
    Sales,
    address_of,
    currency_of,
    title_of,
    values_of,
)
from facetstream.schemas.text import optional_id, yes_or_no
from facetstream.schemas.times import iso
from facetstream.sources.catalog.layout import BAR, Layout, name_of, split
from facetstream.sources.catalog.part import Override, Part, WrittenSale, override_of
from facetstream.sources.catalog.table import ProductTable
from facetstream.sources.containers.batch import Record
from facetstream.sources.names import names_code, names_parent
from facetstream.sources.paths import decoded, key_of
from facetstream.sources.report import BadRecord, checked, listing, printable

_SALES: TypeAdapter[Sales] = TypeAdapter(Sales)
_NOT_FOR_SALE = {"draft", "archived", "hidden", "private", "disabled", "inactive", "discontinued", "deleted"}
_STOCK_COLUMNS = {"in_stock", "in stock", "is_in_stock", "availability", "stock_status"}
_HIDING_ANSWERS = {"hidden": True, "is_hidden": True, "is_active": False} | {
    prefix + name: False for name in ("published", "visible", "enabled") for prefix in ("", "is_")
}
_STATUS_COLUMNS = {"status", "visibility", *_STOCK_COLUMNS, *_HIDING_ANSWERS}
# A column that fills one of these fields is an attribute as well.
_DETAILS = {
    "url": ["url", "link", "product_url", "permalink"],
    "image": ["image", "image_url", "image_link", "images", "thumbnail"],
    "was_price": ["was_price", "compare_at_price"],
}
_DETAIL_OF = {key_of(column): field for field, columns in _DETAILS.items() for column in columns}


class Plain(Layout):
    """Whatever is not a field is an attribute, in `attributes` or beside it."""

    NAME = "plain"
    FIELDS: ClassVar[Mapping[str, str]] = {
        "item_id": "item_id",
        "title": "title;name;product_name",
        "available": "available",
        "aliases": "aliases",
        "parent": "",
        "currency": "currency",
        "sale_price": "sale_price",
        "sale_from": "sale_from;sale_start",
        "sale_until": "sale_until;sale_end",
        "attributes": "attributes",
        **{field: ";".join([*columns, f"attributes.{field}"]) for field, columns in _DETAILS.items()},
    }
    MARKS = ("item_id",)

    def __init__(self, mapping: Mapping[str, str], table: ProductTable) -> None:
        super().__init__(
            {name: path for name, path in mapping.items() if (name, path) != ("parent", "none")}, table
        )
        self._finds_parent = "parent" not in mapping
        self._parent_column = ""
        self._field_keys = self.keys - _DETAIL_OF.keys() | set(map(key_of, mapping.values())) & self.keys

    def parts(self, record: Record) -> list[Part]:
        part = self.part()
        nested = decoded(self.get("attributes"))
        if isinstance(nested, dict):
            for name, given in nested.items():
                self._add(part, name, given)
        elif nested is not None:
            raise BadRecord("attributes should be an object")
        # JSON that has `attributes` keeps other things beside it, such as addresses and dates.
        all_are_attributes = not self.typed or "attributes" not in record
        for name, given in record.items():
            if name == "sale" and _is_sale(sales := decoded(given)):
                part.sales = _written(_sales_in(sales))
            elif key_of(name) == "markets" and _are_markets(markets := decoded(given)):
                part.markets = self._overrides(markets)
            elif (
                all_are_attributes
                and given is not None
                and given != ""
                and key_of(name) not in self._field_keys
            ):
                self._add(part, name, given)
        _heed_status(part, self.table)
        if parent := self._parent(part):
            self.table.adopt(parent, part.item_id)
            part.aliases.append(part.item_id)
        # Records that share an id are its variants.
        part.is_variant = True
        return [part]

    def finish(self) -> None:
        if not (column := printable(self._parent_column)):
            return
        if self.table.titles_agree():
            self.report.note(
                f"Variants are rolled up by {column}. To keep them apart: --catalog-map parent=none"
            )
            self.table.drop_attribute(self._parent_column)
        else:
            self.table.forget_parents()
            self.report.note(f"If rows with one {column} are variants, add --catalog-map 'parent={column}'")

    def _overrides(self, given: dict[str, Any]) -> dict[str, Override]:
        try:
            markets = Product.model_validate({"item_id": "-", "markets": given}).markets
        except ValidationError as error:
            raise BadRecord(printable(first_problem(error), 200)) from None
        if unknown := {name for one in given.values() for name in one or ()} - InMarket.model_fields.keys():
            self.report.note(f"A market's {listing(sorted(unknown), 3)} belongs in its attributes", self.line)
        return {name: self._override(market) for name, market in markets.items()}

    def _override(self, market: InMarket) -> Override:
        local = Part("", market.title, url=market.url, image=market.image, currency=market.currency)
        local.sales, local.was_price = _written(market.sale), values_of(market.was_price)
        for name, values in market.attributes.items():
            self.add(local, name, values)
        withdrawn = None if market.available is None else not market.available
        return override_of(local, in_stock=market.available, withdrawn=withdrawn)

    def _parent(self, part: Part) -> str | None:
        given = self.get("parent")
        if self._finds_parent:
            self._parent_column = self._parent_column or next(filter(names_parent, part.attributes), "")
            given = part.attributes.get(self._parent_column, [None])[0]
        parent = checked("parent", optional_id, given)
        return None if parent == "0" else parent

    def _add(self, part: Part, name: str, given: Any) -> None:
        if isinstance(given, dict):
            self.report.note(f"{printable(name)} holds an object, which is left out", self.line)
        elif not self.typed and isinstance(given, str) and ("|" in given or given.startswith('["')):
            self.add(part, name_of(name), split(decoded(given), BAR))
        elif not self.typed and type(given) in (int, float) and names_code(name_of(name)):
            # Size 38 is the same value in Parquet as in CSV.
            part.add(name_of(name), [str(given).removesuffix(".0")])
        else:
            self.add(part, name_of(name), values_of(given))


def _is_sale(given: object) -> bool:
    """A table's column `sale` may as well say yes or no."""
    return isinstance(given[0] if isinstance(given, list) and given else given, dict)


def _are_markets(given: object) -> bool:
    """A table's column `markets` may as well list names, but JSON that is broken is no such list."""
    if isinstance(given, str) and given.startswith("{"):
        raise BadRecord("markets is not JSON")
    return isinstance(given, dict)


def _sales_in(given: object) -> list[Sale]:
    try:
        return _SALES.validate_python(given)
    except ValidationError as error:
        raise BadRecord(f"sale {first_problem(error)}") from None


def _written(sales: list[Sale]) -> list[WrittenSale]:
    return [WrittenSale(list(sale.price), _date(sale.start), _date(sale.until)) for sale in sales]


def _date(time: int | None) -> str | None:
    return iso(time) if time else None


def _heed_status(part: Part, table: ProductTable) -> None:
    """A table may say in a column of its own that a product is hidden or sold out."""
    for name in part.attributes.keys() & _STATUS_COLUMNS:
        word = str(part.attributes[name][0]).lower()
        part.withdrawn |= word in _NOT_FOR_SALE
        with suppress(ValueError):
            if name in _STOCK_COLUMNS and part.in_stock is None:
                part.in_stock, table.states_stock = yes_or_no(word), True
            elif name in _HIDING_ANSWERS:
                part.withdrawn |= yes_or_no(word) is _HIDING_ANSWERS[name]


class Long(Layout):
    """The attributes `title`, `available`, `aliases` and `currency` are those fields."""

    NAME = "long"
    FIELDS: ClassVar[Mapping[str, str]] = {name: name for name in ["item_id", "attribute", "value"]}
    MARKS = tuple(FIELDS)

    def parts(self, record: Record) -> list[Part]:
        part, name, value = Part(self.item_id()), name_of(self.text("attribute")), self.get("value")
        if not name:
            raise BadRecord("attribute is missing")
        if value is None:
            self.report.note("Some rows have no value", self.line)
        elif name == "title":
            part.title = title_of(value)
        elif name == "available":
            part.in_stock, self.table.states_stock = checked(name, yes_or_no, value), True
        elif name == "aliases":
            part.aliases = self.listed_ids(value)
        elif name == "currency":
            part.currency = currency_of(value)
        else:
            self.add(part, name, values_of(value))
            _heed_status(part, self.table)
            if (field := _DETAIL_OF.get(key_of(name))) == "was_price":
                part.was_price = values_of(value)
            elif field:
                setattr(part, field, address_of(value))
        return [part]
