"""The flags that would make a log readable."""

from collections import Counter

from facetstream.sources.events.formats import FORMATS
from facetstream.sources.events.mapping import EventMapping
from facetstream.sources.options import guess, guessed_flags, looks_like
from facetstream.sources.paths import key_of
from facetstream.sources.report import listing


def advice(mapping: EventMapping, columns: list[str], other_types: Counter[str]) -> str:
    if not columns:
        return ""
    vendor = looks_like(columns, {name: known.marks for name, known in FORMATS.items()})
    if vendor and vendor != mapping.format:
        return f"It looks like another format. Use --format {vendor}"
    keys = set(map(key_of, columns))
    found = {field for field, paths in mapping.paths.items() if paths.keys & keys}
    if mapping.fixed_type:
        found.add("type")
    if found & {"visitor_id", "order_id"}:
        found.add("session_id")
    if "products" in found:
        found.add("item_id")
    if missing := [field for field in FORMATS["plain"].marks if field not in found]:
        if "type" in missing and not guess("type", columns) and guess("order_id", columns):
            return _orders_advice(columns, missing)
        flags = " ".join(guessed_flags("--map", columns, missing))
        orders = ". For a file of orders, --map type=purchase" * ("type=COLUMN" in flags)
        return f"Say where the missing fields are, such as {flags}{orders}"
    return type_advice(other_types) or "Correct those lines, or point to other fields with --map FIELD=PATH."


def _orders_advice(columns: list[str], missing: list[str]) -> str:
    fields = ["order_id" if field == "session_id" else field for field in missing if field != "type"]
    flags = ["--map type=purchase", *guessed_flags("--map", columns, fields)]
    return f"It looks like a file of orders. Use {' '.join(flags)}"


def type_advice(other_types: Counter[str]) -> str:
    if not other_types:
        return ""
    names = listing(f"{name} ({count:,})" for name, count in other_types.most_common())
    return f"Types left out: {names}. To keep one, use --map view=NAME, or cart=, search= and so on."
