"""Checks of `--format` and `--map`, and of their twins for catalogues."""

from collections.abc import Iterable, Mapping, Sequence

from facetstream.schemas.errors import UserError
from facetstream.sources.paths import key_of
from facetstream.sources.report import printable

DECIMAL_MARKS = {"point": False, "comma": True}
DATE_ORDERS = {"day-first": True, "month-first": False}

# What shops call the plain fields. They are suggested, never assumed.
_OTHER_NAMES = {
    "session_id": "session user_session visit_id visit sid session_key",
    "visitor_id": "user_id visitor client_id anonymous_id customer_id user cookie_id",
    "timestamp": "event_time time ts datetime created_at date_time occurred_at event_date date"
    " order_date invoice_date ordered_at paid_at",
    "type": "event_type event action event_name behavior interaction",
    "item_id": "product_id sku item product article_id asin handle stock_code lineitem_sku id",
    "order_id": "order_id order order_number order_no invoice invoice_no invoice_id transaction_id",
}


def choice[T](flag: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise UserError(f"{flag} {printable(name)}: choose one of {', '.join(known)}.")
    return known[name]


def check_fields(flag: str, mapping: Mapping[str, str], fields: Sequence[str]) -> None:
    for field in mapping:
        choice(flag, field, dict.fromkeys(fields))


def looks_like(columns: Iterable[str], marks: Mapping[str, Sequence[str]]) -> str | None:
    """The first format whose marks are all among the columns."""
    keys = set(map(key_of, columns))
    return next((name for name, wanted in marks.items() if keys >= set(map(key_of, wanted))), None)


def guess(field: str, columns: Iterable[str]) -> str | None:
    """The column that is likeliest to hold it."""
    by_key = {key_of(column): column.strip() for column in columns}
    return next((by_key[key] for key in map(key_of, _OTHER_NAMES[field].split()) if key in by_key), None)


def guessed_flags(flag: str, columns: Sequence[str], missing: Iterable[str]) -> list[str]:
    """A flag for each missing field, with its likeliest column."""
    flags = []
    for field in missing:
        if field == "session_id" and not guess(field, columns) and guess("visitor_id", columns):
            field = "visitor_id"
        pair = f"{field}={printable(guess(field, columns) or 'COLUMN')}"
        flags.append(f"{flag} '{pair}'" if " " in pair else f"{flag} {pair}")
    return flags
