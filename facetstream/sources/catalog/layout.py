"""A catalogue format as a table of columns, and the reading that all formats share."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar

from facetstream.schemas.product import Values, address_of, attribute_name, currency_of, title_of, values_of
from facetstream.schemas.spelling import without_entities
from facetstream.schemas.text import ids, optional_id, tidy, yes_or_no
from facetstream.sources.catalog.part import INTERNAL, Part, WrittenSale
from facetstream.sources.catalog.table import BY_NUMBER, ProductTable
from facetstream.sources.containers.batch import Record
from facetstream.sources.names import names_tags
from facetstream.sources.paths import Paths, decoded, keyed
from facetstream.sources.remembered import remembered
from facetstream.sources.report import BadRecord, checked
from facetstream.sources.values import is_app_tag, is_placeholder

BAR = re.compile(r"\|")
COMMA = re.compile(r"(?<!\\),")
_NEXT_ADDRESS = re.compile(r"\||, ?(?=https?://)|, (?=/)")
_TOTALS = {"total", "totals", "grand total", "sum"}
_LONGEST_PLACEHOLDER = 60
name_of = remembered(attribute_name)
_is_placeholder = lru_cache(2**14)(is_placeholder)


def split(given: Any, separator: re.Pattern[str] | None) -> Values:
    """A cell's values."""
    if separator is None or not isinstance(given, str):
        return values_of(given)
    pieces = separator.split(without_entities(given))
    return values_of([piece.replace("\\,", ",") for piece in pieces] if separator is COMMA else pieces)


class Layout:
    """A subclass lists its columns, and adds in `parts` what a table cannot say.

    Each entry is a path, or several with `;` between, of which the first that is filled counts.
    """

    NAME: ClassVar[str]
    FIELDS: ClassVar[Mapping[str, str]]
    ATTRIBUTES: ClassVar[Mapping[str, str]] = {}
    SEPARATORS: ClassVar[Mapping[str, re.Pattern[str]]] = {}
    """For the attributes whose cells hold several values."""
    MARKS: ClassVar[tuple[str, ...]]
    """Columns by which the format is recognised."""
    DAY_FIRST: ClassVar[bool | None] = None
    """How the platform writes 03/04/26, where the file does not show it."""

    def __init__(self, mapping: Mapping[str, str], table: ProductTable) -> None:
        self.table, self.report = table, table.report
        paths = {
            name: text.split(";") if text else [] for name, text in {**self.FIELDS, **self.ATTRIBUTES}.items()
        }
        paths |= {name: [path] for name, path in mapping.items()}
        self.paths = {name: Paths(written) for name, written in paths.items()}
        self.keys = {key for found in self.paths.values() for key in found.keys}
        self.mapped = {name for name in mapping if name not in self.FIELDS}
        self._attributes = [name for name in self.paths if name not in self.FIELDS]
        self.unfilled = set(mapping)
        """The mapped fields that no record has filled, which may be misspelt."""
        self._record: Record = {}
        self.line, self.typed = 0, False

    def read(self, record: Record, line: int, typed: bool) -> list[Part]:
        self._record, self.line, self.typed = keyed(record), line, typed
        if self.unfilled:
            self.unfilled = {name for name in self.unfilled if self.get(name) is None}
        first, *_ = parts = self.parts(record)
        if not typed and not first.title and first.item_id.removeprefix(BY_NUMBER).lower() in _TOTALS:
            raise BadRecord("a row of totals")
        self.add_attributes(parts)
        return parts

    def add_attributes(self, parts: list[Part]) -> None:
        """Those that the format lists, and those that are mapped."""
        typed = self.typed
        for name in self._attributes:
            separator = (None if typed else BAR) if name in self.mapped else self.SEPARATORS.get(name)
            for part in parts if name in self.mapped else ():
                part.attributes.pop(name, None)
            self.add(self.holder(name, parts), name, split(self.attribute(name), separator))

    def parts(self, record: Record) -> list[Part]:
        return [self.part()]

    def finish(self) -> None:
        """After the last record."""

    def holder(self, name: str, parts: list[Part]) -> Part:
        """Which of a record's parts one of the listed attributes belongs to."""
        return parts[0]

    def part(self, item_id: str | None = None) -> Part:
        part = Part(item_id or self.item_id(), self.title(), self.stock(), aliases=self.aliases())
        part.currency = currency_of(self.get("currency"))
        part.url, part.image = self.address("url"), self.address("image")
        # Whoever names the price's column has chosen it.
        if "price" not in self.mapped:
            if (was := self.get("was_price")) is not None:
                part.was_price = values_of(was)
            if prices := values_of(self.get("sale_price")):
                part.sales.append(WrittenSale(prices, *self.sale_dates()))
        return part

    def address(self, field: str) -> str | None:
        """A cell may list several, of which the first is the main one."""
        if (given := decoded(self.get(field))) is None:
            return None
        return address_of(_NEXT_ADDRESS.split(given, maxsplit=1)[0] if isinstance(given, str) else given)

    def sale_dates(self) -> tuple[str | None, str | None]:
        return self.text("sale_from") or None, self.text("sale_until") or None

    def add(self, part: Part, name: str, values: Values) -> None:
        if names_tags(name) and (marks := [tag for tag in values if is_app_tag(name, str(tag))]):
            self.add_internal(part, "app tags", marks, "tags that are meant for apps or staff")
            values = [tag for tag in values if tag not in marks]
        part.add(name, [value for value in values if not stands_for_nothing(name, value)])

    def add_internal(self, part: Part, name: str, values: Values, how: str) -> None:
        if name and values:
            self.table.marked[name] = how
            part.add(INTERNAL + name, values)

    def attribute(self, name: str) -> Any:
        return self.get(name)

    def get(self, field: str) -> Any:
        return found.find(self._record) if (found := self.paths.get(field)) else None

    def text(self, field: str) -> str:
        return "" if (value := self.get(field)) is None else tidy(str(value))

    def id(self, field: str) -> str | None:
        return checked(field, optional_id, self.get(field))

    def item_id(self) -> str:
        if not (item_id := self.id("item_id")):
            raise BadRecord("item_id is missing")
        return item_id

    def title(self) -> str | None:
        return title_of(self.get("title"))

    def flag(self, field: str) -> bool | None:
        return checked(field, yes_or_no, self.get(field))

    def stock(self) -> bool | None:
        in_stock = self.flag("available")
        self.table.states_stock |= in_stock is not None
        return in_stock

    def aliases(self) -> list[str]:
        return self.listed_ids(self.get("aliases"))

    def listed_ids(self, given: Any) -> list[str]:
        if not self.typed and isinstance(given := decoded(given), str):
            given = given.split("|")
        return checked("aliases", ids, given)


def stands_for_nothing(name: str, value: str | float) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST_PLACEHOLDER and _is_placeholder(name, value)
