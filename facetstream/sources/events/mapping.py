"""One record, from a file or a message, as rows of the plain format."""

from collections import Counter
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple, get_args

from facetstream.schemas.event import MAX_RESULTS, EventType
from facetstream.schemas.markets import locale_name, market_name
from facetstream.schemas.robots import is_crawler
from facetstream.schemas.text import MAX_ID, optional_id
from facetstream.sources.amounts import number
from facetstream.sources.containers.batch import Record
from facetstream.sources.events.formats import FORMATS
from facetstream.sources.events.home import HomePages
from facetstream.sources.events.payments import Payments
from facetstream.sources.events.searches import filters_in, in_shown_order, listed
from facetstream.sources.options import DATE_ORDERS, DECIMAL_MARKS, check_fields, choice
from facetstream.sources.paths import BLANKS, Paths, decoded, keyed, keyword
from facetstream.sources.report import BadRecord, checked

TYPES = get_args(EventType)
FIELDS = [
    *FORMATS["plain"].fields,
    "user_id",
    "products",
    "price",
    "refunded",
    "url",
    "query",
    "list",
    "position",
]
_PAGE_VIEW = "page_view"
NOBODY = "00000000-0000-0000-0000-000000000000"
"""What anonymous tracking puts in place of every shopper's id."""
OF_ORDER = "order:"
"""Starts the session id of an order that names neither a session nor a visitor."""
_OF_PRODUCT = ["item_id", "parent_id", "amount", "price", "quantity", "position"]
_IDENTITIES = ["session_id", "visitor_id", "user_id", "order_id"]
# What a tracker's script sends when a variable is unset. In the plain format these are ids like any other.
_UNSET = ("undefined", "null", "None", "anonymous", "unknown", "0", 0)
_ROBOT_LABELS = {"true", "t", "yes", "1", "robot", "robotmobile", "robotimitator"}


class Row(NamedTuple):
    """An event whose time is unread, and whose session may still have to be cut from its visitor."""

    event_id: str | None
    session_id: str | None
    visitor_id: str | None
    timestamp: str
    type: str | None
    """None for a record that only shows who is signed in."""
    login: str | None
    recommendation_id: str | None = None
    robot: bool | None = None
    order: str | None = None
    """Sorts the rows of one timestamp."""
    order_id: str | None = None
    market: str | None = None
    locale: str | None = None
    item_id: str | None = None
    parent_id: str | None = None
    amount: float | None = None
    item_ids: list[str] | None = None
    filters: list[dict[str, str]] | None = None


class NoInteraction(BadRecord):
    """A sound record of something else, such as a checkout step or a view of the help page."""

    def __init__(self, name: object) -> None:
        super().__init__("not a view, cart, purchase or search")
        self.name = name


def login_of(user_id: str) -> str:
    """Tells that two events are one signed-in user's, without saying whose."""
    return blake2b(user_id.encode(), digest_size=10).hexdigest()


class EventMapping:
    """A format's paths, with `--map` laid over them."""

    def __init__(self, format: str, mapping: Mapping[str, str]) -> None:
        vendor = self.vendor = choice("--format", format, FORMATS)
        check_fields("--map", mapping, [*FIELDS, *TYPES, _PAGE_VIEW, "home", "ignore", "dates", "decimal"])
        self.format = format
        self.day_first = choice("--map dates", mapping["dates"], DATE_ORDERS) if "dates" in mapping else None
        mark = mapping.get("decimal")
        self.payments = Payments(choice("--map decimal", mark, DECIMAL_MARKS) if mark else None)
        self.fixed_type = mapping["type"] if mapping.get("type") in TYPES else None
        """For a file that has no type column, such as one of orders."""

        paths = {name: text.split() for name, text in {**vendor.fields, "products": vendor.products}.items()}
        paths |= {name: [path] for name, path in mapping.items()}
        of_product = {name: text.split() for name, text in vendor.of_product.items()}
        of_product |= {
            name: [_within(paths["products"], mapping[name])] for name in mapping.keys() & _OF_PRODUCT
        }
        nobody = (*BLANKS, NOBODY, *(() if format == "plain" else _UNSET))
        self.paths = {
            name: Paths(paths.get(name, []), nobody if name in _IDENTITIES else BLANKS) for name in FIELDS
        }
        self._query = Paths(paths.get("query", []), blanks=())
        self._of_product = {name: Paths(of_product.get(name, [])) for name in _OF_PRODUCT}
        self._order = [Paths([path]) for path in vendor.order]
        self._labels = [Paths([path]) for path in paths.get("robot", [])]
        self.keys = {key for found in self.paths.values() for key in found.keys}
        self._per_visitor = vendor.session_per_visitor and "session_id" not in mapping

        def named(field: str) -> list[str]:
            return [name for name in mapping.get(field, "").split(",") if name.strip()]

        self._home_pages = HomePages(named("home"))
        self._ignored = set(map(keyword, named("ignore")))
        types = [*zip(TYPES, TYPES, strict=True), *vendor.types.items(), (vendor.page_view, _PAGE_VIEW)]
        types += [(name, kind) for kind in (*TYPES, _PAGE_VIEW) for name in named(kind)]
        self._types = {keyword(name): kind for name, kind in types if name and not self._is_ignored(name)}

    def type_of(self, name: object) -> str | None:
        """One of `TYPES`, or `page_view`, which only the page's address can make a visit."""
        return self._types.get(keyword(str(name))) if isinstance(name, str | int) else None

    def _is_ignored(self, name: object) -> bool:
        return name is not None and keyword(str(name)) in self._ignored

    def keyed(self, record: Record) -> Record:
        return keyed(self.vendor.unfold(record) if self.vendor.unfold else record)

    def rows(self, record: Record) -> list[Row]:
        """One row for each product of a view, cart or purchase, and one for a search, visit or refund.

        `record` is from `keyed`.
        """
        name = self.fixed_type or self.paths["type"].find(record)
        if name is None and self.format == "plain":
            raise BadRecord("type is missing")
        if (kind := self.type_of(name)) == _PAGE_VIEW:
            kind = "visit" if self.paths["url"].find(record) in self._home_pages else None
        if kind is None or (kind == "search" and self._is_ignored(self.paths["list"].find(record))):
            raise NoInteraction(name)
        row = self._shared(record, kind)
        if kind == "visit":
            return [row]
        if kind == "search":
            return [self._search(row, record, name)]
        if kind == "refund":
            return [self._refund(row, record)]
        products = self._products(record) or [{}]
        if kind == "purchase":
            products = [product for product in products if not self._is_returned(product, record)]
            if not products:
                raise BadRecord("a return, by its negative quantity")
        rows, seen = [], Counter[str]()
        for product in products:
            if item_id := self._item("item_id", product, record):
                parent_id = self._item("parent_id", product, record)
                amount = self._amount(product, record) if kind == "purchase" else None
                # An order may list a product twice, and the second line is no repeat of the first.
                seen[item_id] += 1
                again = f"{(row.event_id or row.timestamp)[: MAX_ID - 8]}#{seen[item_id]}"
                rows.append(
                    Row(again if seen[item_id] > 1 else row.event_id, *row[1:12], item_id, parent_id, amount)
                )
        if not rows:
            raise BadRecord("item_id is missing")
        return rows

    def sign_in(self, record: Record) -> Row | None:
        """Of a record that is no interaction, such as an `identify`: which browser a user is on."""
        if self.paths["user_id"].find(record) is None or self.paths["visitor_id"].find(record) is None:
            return None
        try:
            return self._shared(record, None)
        except BadRecord:
            return None

    def _shared(self, record: Record, kind: str | None) -> Row:
        user = self._id("user_id", record)
        order_id = self._id("order_id", record) if kind in ("purchase", "refund") else None
        session = self._id("session_id", record)
        visitor = (self._id("visitor_id", record) or user) if self._per_visitor or not session else None
        if session and self._per_visitor:
            session, visitor = visitor and checked("session_id", optional_id, f"{visitor}:{session}"), None
        if not session and not visitor and not (session := order_id and (OF_ORDER + order_id)[:MAX_ID]):
            raise BadRecord("session_id is missing")
        if (time := self.paths["timestamp"].find(record)) is None:
            raise BadRecord("timestamp is missing")
        if isinstance(time, list | dict):
            raise BadRecord("timestamp is not a time")
        return Row(
            *(self._id("event_id", record), session, visitor, str(time), kind),
            login_of(user) if user else self._id("login", record),
            self._id("recommendation_id", record),
            self._is_robot(record) or None,
            " ".join([str(path.find(record) or "").zfill(20) for path in self._order]) or None,
            order_id,
            market_name(self.paths["market"].find(record)),
            locale_name(self.paths["locale"].find(record)),
        )

    def _is_robot(self, record: Record) -> bool:
        if isinstance(agent := self.paths["user_agent"].find(record), str) and is_crawler(agent):
            return True
        return any(keyword(str(label.find(record))) in _ROBOT_LABELS for label in self._labels)

    def _id(self, field: str, record: Record) -> str | None:
        return checked(field, optional_id, self.paths[field].find(record))

    def _products(self, record: Record, *, only_listed: bool = False) -> list[Record]:
        found = decoded(self.paths["products"].find(record))
        products = found if isinstance(found, list) else [] if only_listed else [found]
        if len(products) > MAX_RESULTS:
            raise BadRecord(f"more than {MAX_RESULTS:,} products")
        return [keyed(product) for product in products if isinstance(product, dict)]

    def _field(self, field: str, product: Record, record: Record) -> Any:
        found = self._of_product[field].find(product)
        return self.paths[field].find(record) if found is None else found

    def _item(self, field: str, product: Record, record: Record) -> str | None:
        found = self._field(field, product, record)
        if self.vendor.item_in and isinstance(found, str):
            found = self.vendor.item_in(found)
        return checked(field, optional_id, found)

    def _amount(self, product: Record, record: Record) -> float | None:
        cells = (self._field(name, product, record) for name in ("amount", "price", "quantity"))
        return self.payments.paid(*cells)

    def _is_returned(self, product: Record, record: Record) -> bool:
        return (number(self._field("quantity", product, record)) or 0) < 0

    def _refund(self, row: Row, record: Record) -> Row:
        """Without an amount, it is of the whole order."""
        if not row.order_id:
            raise BadRecord("a refund needs its order_id")
        if (amount := self.payments.paid(self.paths["refunded"].find(record))) is None:
            lines = [self._amount(product, record) for product in self._products(record) or [{}]]
            amount = None if None in lines else number(sum(filter(None, lines)))
        return row._replace(item_id=self._item("item_id", {}, record), amount=amount and abs(amount))

    def _search(self, row: Row, record: Record, name: object) -> Row:
        results = listed(self.paths["item_ids"].find(record))
        if results is None:
            products = in_shown_order(self._products(record, only_listed=True), self._of_product["position"])
            results = [self._item("item_id", product, record) for product in products]
            results = list(filter(None, results)) or None
        else:
            results = [result.get("id") if isinstance(result, dict) else result for result in results]
        filters = filters_in(self.paths["filters"].find(record))
        if not results and not filters:
            # Many trackers send no results at all, so only a blank query shows that nothing was asked for.
            if isinstance(query := self._query.find(record), str) and not query.strip():
                return row._replace(type="visit")
            if self.format != "plain":
                raise NoInteraction(name)
            if results is None and filters is None:
                raise BadRecord("a search needs item_ids or filters")
        if results and len(results) > MAX_RESULTS:
            raise BadRecord(f"more than {MAX_RESULTS:,} products")
        found = (checked("item_ids", optional_id, result) for result in results or [])
        return row._replace(item_ids=results and list(dict.fromkeys(filter(None, found))), filters=filters)


def _within(lists: list[str], path: str) -> str:
    """`properties.sku` and `items.item_name` name a field of each product."""
    return min((path.removeprefix(f"{start}.") for start in lists), key=len, default=path)
