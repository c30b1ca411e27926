"""An event's market and locale, from files and messages."""

import json
from types import SimpleNamespace

import pytest

from facetstream.operations import export
from facetstream.sources.converting import event_lines
from facetstream.sources.events import events_of, read_events
from facetstream.sources.events.rows import RowReader
from facetstream.sources.messages import MessageReader

TIME = "2026-03-04T12:00:00Z"
PLAIN = {"session_id": "s", "timestamp": TIME, "type": "view", "item_id": "mug"}
LOCALIZATION = {"market": {"handle": "se"}, "language": {"isoCode": "sv-SE"}}
RECORDS = [
    ("plain", {}, PLAIN | {"market": "SE", "country": "NO", "locale": "sv_SE"}),
    ("plain", {}, PLAIN | {"country": "SE", "locale": "sv-SE"}),
    ("plain", {"market": "shop.id", "locale": "lang"}, PLAIN | {"shop": {"id": "se"}, "lang": "sv-SE"}),
    (
        "segment",
        {},
        {"anonymousId": "a", "timestamp": TIME, "event": "Product Viewed", "properties": {"sku": "mug"}}
        | {"context": {"locale": "sv-SE", "location": {"country": "SE"}}},
    ),
    (
        "ga4",
        {},
        {"user_pseudo_id": "a", "event_timestamp": TIME, "event_name": "view_item", "item_id": "mug"}
        | {"geo": {"country": "Sweden"}, "device": {"language": "sv-se"}}
        | {"event_params": [{"key": "market", "value": {"string_value": "se"}}]},
    ),
    (
        "snowplow",
        {"item_id": "sku"},
        {"domain_sessionid": "s", "collector_tstamp": TIME, "event": "product_view", "sku": "mug"}
        | {"geo_country": "SE", "br_lang": "sv-SE"},
    ),
    (
        "shopify-pixel",
        {},
        {"clientId": "a", "timestamp": TIME, "name": "checkout_completed"}
        | {"data": {"checkout": {"localization": LOCALIZATION, "lineItems": [{"variant": {"sku": "mug"}}]}}},
    ),
    (
        "metarank",
        {},
        {"session": "s", "timestamp": TIME, "type": "click", "item": "mug"}
        | {"fields": [{"name": "country", "value": "SE"}, {"name": "locale", "value": "sv-SE"}]},
    ),
]


@pytest.mark.parametrize(("format", "mapping", "record"), RECORDS)
def test_files_messages_and_converted_files_agree(write, format, mapping, record):
    frame = read_events(write("a.jsonl", [record]), format, mapping).frame
    assert frame.select("market", "locale").rows() == [("se", "sv-se")]
    assert MessageReader(format, mapping).read(json.dumps(record).encode(), {}) == events_of(frame)
    assert read_events(write("b.jsonl", b"".join(event_lines([frame], None)))).frame.equals(frame)


@pytest.mark.parametrize("columns", ["market,locale,x", "Country,locale,x", "market,locale,country"])
def test_a_table_is_still_read_by_columns(write, monkeypatch, columns):
    monkeypatch.delattr(RowReader, "_one_by_one")
    cells = [" SE,sv_SE,NO", "(not set),no such thing,", "Österreich,,", ",,NO"]
    rows = "".join(f"s,{1772625600 + n},view,mug,{cell}\n" for n, cell in enumerate(cells))
    frame = read_events(write("a.csv", f"session_id,timestamp,type,item_id,{columns}\n{rows}")).frame
    last = "no" if columns.endswith("country") else None
    expected = [("se", "sv-se"), (None, None), ("österreich", None), (last, None)]
    assert frame.select("market", "locale").rows() == expected


def test_an_export_keeps_them(tmp_path):
    message = json.dumps(PLAIN | {"country": "SE", "locale": "sv"}).encode()
    part = export._Part(export.Exported())
    part.add([SimpleNamespace(offset=0, headers=[], key=b"s", value=message)])
    part.write(tmp_path, "a-0")
    assert read_events(tmp_path).frame.select("market", "locale").rows() == [("se", "sv")]
