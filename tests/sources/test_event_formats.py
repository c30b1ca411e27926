"""One visit in each vendor's words, read from files and from messages."""

import json
from contextlib import suppress

import polars as pl
import pytest

from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event, Filter
from facetstream.schemas.times import iso
from facetstream.sources.events import events_of, read_events
from facetstream.sources.messages import IDLE, BadRecord, MessageReader

NOON = 1741089600000
STEPS = [("list", ["mug", "jug"]), ("view", ["mug"]), ("cart", ["mug"]), ("purchase", ["mug", "jug"])]
VISIT = [(NOON, "search", None)]
VISIT += [(NOON + n, kind, item) for n, (kind, items) in enumerate(STEPS) if n for item in items]


def segment(step, time, items):
    name = ["Product List Viewed", "Product Viewed", "Product Added", "Order Completed"][step]
    products = [{"product_id": item, "sku": item.upper(), "price": 4.5, "quantity": 2} for item in items]
    properties = products[0] if len(items) == 1 else {"products": products}
    return [
        {
            "type": "track",
            "event": name,
            "anonymousId": "u",
            "timestamp": iso(time),
            "sentAt": iso(0),
            "properties": properties,
        }
    ]


def ga4(step, time, items):
    name = ["view_item_list", "view_item", "add_to_cart", "purchase"][step]
    params = [
        {"key": "page", "value": {"int_value": "9"}},
        {"key": "ga_session_id", "value": {"int_value": "17"}},
    ]
    items = [{"item_id": item, "price": 4.5, "quantity": "2"} for item in [*items, "(not set)"]]
    return [
        {
            "event_name": name,
            "event_timestamp": str(time * 1000),
            "user_pseudo_id": "1.2",
            "event_params": params,
            "items": items,
        }
    ]


def snowplow(step, time, items):
    name = ["list_view", "product_view", "add_to_cart", "transaction"][step]
    vendor = "com_snowplowanalytics_snowplow"
    products = [{"id": item, "price": "4.5", "quantity": 2} for item in items]
    record = {
        "collector_tstamp": iso(time + 99),
        "derived_tstamp": iso(time)[:-1].replace("T", " "),
        f"contexts_{vendor}_client_session_1_0_2": '[{"sessionId": "s"}]',
        f"unstruct_event_{vendor}_ecommerce_snowplow_ecommerce_action_1": json.dumps({"type": name}),
        f"contexts_{vendor}_ecommerce_product_1_0_0": "[]",
        f"contexts_{vendor}_ecommerce_product_1_0_1": json.dumps(products),
    }
    return [record]


def shopify_pixel(step, time, items):
    variants = [
        {"id": "1", "sku": "mug"},
        {"id": "2", "sku": None, "product": {"url": "/en/products/jug?variant=2"}},
    ]
    lines = [{"variant": variant, "finalLinePrice": {"amount": 9}} for variant in variants]
    name, data = [
        ("collection_viewed", {"collection": {"productVariants": variants}}),
        ("product_viewed", {"productVariant": variants[0]}),
        ("product_added_to_cart", {"cartLine": {"merchandise": variants[0]}}),
        ("checkout_completed", {"checkout": {"lineItems": lines}}),
    ][step]
    return [{"id": f"e{step}", "name": name, "clientId": "u", "timestamp": iso(time), "data": data}]


def metarank(step, time, items):
    shared = {"id": f"e{step}", "timestamp": str(time), "user": "u"}
    if not step:
        return [shared | {"event": "ranking", "items": [{"id": item} for item in items]}]
    fields = [{"name": "count", "value": 2.0}, {"name": "price", "value": 4.5}]
    kind = ["click", "cart", "purchase"][step - 1]
    return [shared | {"event": "interaction", "type": kind, "item": item, "fields": fields} for item in items]


VENDORS = {
    "segment": segment,
    "ga4": ga4,
    "snowplow": snowplow,
    "shopify-pixel": shopify_pixel,
    "metarank": metarank,
}


def records(format):
    return [one for step, (_, items) in enumerate(STEPS) for one in VENDORS[format](step, NOON + step, items)]


def as_messages(records, format="plain", mapping={}):  # noqa: B006
    reader, visits = MessageReader(format, mapping), {}
    return [event for record in records for event in reader.read(json.dumps(record).encode(), visits)]


@pytest.mark.parametrize("format", VENDORS)
def test_files_and_messages_give_the_visit(write, tmp_path, format):
    frame = read_events(write("a.jsonl", records(format)), format).frame
    assert frame.select("timestamp", "type", "item_id").rows() == VISIT
    assert frame["amount"].to_list() == [None, None, None, 9, 9]
    assert frame["item_ids"].to_list() == [["mug", "jug"], None, None, None, None]
    assert frame["session_id"].n_unique() == 1
    assert as_messages(records(format), format) == events_of(frame)
    pl.DataFrame(records(format)).write_parquet(tmp_path / "a.parquet")
    assert read_events(tmp_path / "a.parquet", format).frame.equals(frame)


@pytest.mark.parametrize("format", VENDORS)
def test_the_format_is_suggested(write, format):
    with pytest.raises(UserError, match=f"Use --format {format}$"):
        read_events(write("a.jsonl", records(format)))


@pytest.mark.parametrize("path", ["sku", "properties.sku", "properties.products.sku"])
def test_a_mapped_id_is_taken_from_each_product(path):
    search, *events = as_messages(records("segment"), "segment", {"item_id": path})
    assert search.item_ids == ["MUG", "JUG"]
    assert [event.item_id for event in events] == ["MUG", "MUG", "MUG", "JUG"]


def test_two_visitors_may_share_a_session_number():
    view = records("ga4")[1]
    events = as_messages([view, view | {"user_pseudo_id": "3.4"}], "ga4")
    assert [event.session_id for event in events] == ["1.2:17", "3.4:17"]


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("segment", "Product List Viewed"),
        ("ga4", "view_item_list"),
        ("snowplow", "list_view"),
        ("shopify-pixel", "collection_viewed"),
        ("metarank", "ranking"),
    ],
)
def test_lists_are_left_out_when_asked(format, name):
    assert as_messages(records(format), format, {"ignore": name}) == as_messages(records(format)[1:], format)


def test_a_search_counts_where_it_has_results_or_filters():
    asked = records("segment")[0] | {"event": "Products Searched", "properties": {"query": "mugs"}}
    filtered = asked | {
        "event": "Product List Filtered",
        "properties": {"filters": [{"type": "color", "value": "Red"}]},
    }
    (search,) = as_messages([asked, filtered], "segment")
    assert search.filters == [Filter(attribute="color", value="Red")]


def test_thirty_idle_minutes_end_a_session_and_a_stray_date_does_not():
    times = [NOON, NOON + IDLE - 1, 0, "2999-01-01", NOON + 5, NOON + 2 * IDLE - 2, NOON + 3 * IDLE - 2]
    views = [{"visitor_id": "u", "timestamp": time, "type": "view", "item_id": "a"} for time in times]
    starts = [int(event.session_id.removeprefix("u:")) for event in as_messages(views)]
    assert starts == [NOON, NOON, 0, 32472144000000, NOON, NOON, NOON + 3 * IDLE - 2]


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"secret", "not one whole JSON object"),
        (b"\xff", "not one whole JSON object"),
        (b"[" * 100_000, "nested more than 200 deep"),
        (b'["secret"]', "not a JSON object"),
        (b" " * (4 * 2**20 + 1), "longer than 4 MiB"),
        (b'{"type": "secret"}', "not a view"),
        (b'{"type": "view", "session_id": {"secret": 1}}', "session_id should be text"),
        (
            b'{"type": "view", "session_id": "s", "item_id": "a", "timestamp": "secret"}',
            "timestamp is not a time",
        ),
        (
            b'{"type": "search", "session_id": "s", "timestamp": 1, "filters": ["secret"]}',
            "filters should be",
        ),
    ],
    ids=range(9),
)
def test_a_bad_message_gives_a_reason_without_its_payload(payload, reason):
    with pytest.raises(BadRecord, match=reason) as raised:
        MessageReader().read(payload)
    assert "secret" not in str(raised.value)


SEARCH = {
    "session_id": "s",
    "timestamp": NOON,
    "type": "search",
    "item_ids": ["a"],
    "filters": [{"attribute": "a", "value": "b"}],
}
PURCHASE = {
    "event_id": "e",
    "session_id": "s",
    "timestamp": NOON,
    "type": "purchase",
    "item_id": "a",
    "amount": 1,
}


@pytest.mark.parametrize("format", ["plain", *VENDORS])
def test_no_damage_gives_an_invalid_event_or_stops_a_file(write, damaged, format):
    odd = damaged([SEARCH, PURCHASE] if format == "plain" else records(format))
    events = events_of(read_events(write("a.jsonl", odd), format).frame)
    for record in odd:
        with suppress(BadRecord):
            events += as_messages([record], format)
    assert [Event.model_validate_json(event.model_dump_json()) for event in events] == events
