"""Lists, removals from the cart and visits to the home page, in each vendor's words."""

import json

import pytest

from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.sources.converting import event_lines
from facetstream.sources.events import events_of, read_events, stream_events
from facetstream.sources.events.home import HomePages
from facetstream.sources.matching import match_events
from facetstream.sources.messages import MessageReader

T = 1_767_225_600_000
SNOWPLOW = "com_snowplowanalytics_snowplow_ecommerce"
SHOP = "https://shop.example"
SHUFFLED = [("jug", 10), ("mug", 2)]


def segment(name, url=None, items=(), query=None, list=None):
    products = [{"product_id": item, "position": place} for item, place in items]
    named = {"type": "page"} if name == "page" else {"type": "track", "event": name}
    properties = {"url": url, "query": query, "list_id": list, "products": products or None, "filters": []}
    return named | {"anonymousId": "u", "timestamp": T, "properties": properties}


def ga4(name, url=None, items=(), query=None, list=None):
    params = {"ga_session_id": "1", "page_location": url, "search_term": query}
    return {
        "event_name": name,
        "user_pseudo_id": "u",
        "event_timestamp": T * 1000,
        "event_params": [{"key": key, "value": {"string_value": text}} for key, text in params.items()],
        "items": [{"item_id": item, "item_list_index": str(n), "item_list_name": list} for item, n in items],
    }


def snowplow(name, url=None, items=(), list=None):
    action = {f"unstruct_event_{SNOWPLOW}_snowplow_ecommerce_action_1": {"type": name, "name": list}}
    return ({"event": name} if name == "page_view" else {"event": "unstruct"} | action) | {
        "domain_sessionid": "s",
        "collector_tstamp": T,
        "page_url": url,
        f"contexts_{SNOWPLOW}_product_1": [{"id": item, "position": place} for item, place in items],
    }


def shopify(name, url=None, items=(), query=None):
    data = {"searchResult": {"query": query, "productVariants": []}}
    if items:
        data = {"cartLine": {"merchandise": {"sku": items[0][0]}}}
    context = {"document": {"location": {"href": url}}}
    return {"name": name, "clientId": "u", "timestamp": T, "context": context, "data": data}


def metarank(name, items):
    return {"event": "interaction", "type": name, "user": "u", "timestamp": T, "item": items[0][0]}


def plain(name, url=None, items=((None, 0),)):
    return {"session_id": "s", "timestamp": T, "type": name, "page": url, "item_id": items[0][0]}


FORMATS = {"segment": segment, "ga4": ga4, "snowplow": snowplow, "shopify-pixel": shopify}
FORMATS |= {"metarank": metarank, "plain": plain}


@pytest.fixture
def read(write):
    """The events of some records, which must be the same from a file, from messages and once converted."""

    def events(format, records, **mapping):
        reader, visits = MessageReader(format, mapping), {}
        found = [event for record in records for event in reader.read(json.dumps(record).encode(), visits)]
        stream = stream_events(write("a.jsonl", records), format, mapping)
        assert [event for frame in stream for event in events_of(frame)] == found
        assert events_of(read_events(write("b.jsonl", b"".join(event_lines(stream, {})))).frame) == found
        return [(event.type, event.item_id or event.item_ids) for event in found]

    return events


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("segment", "Product Removed"),
        ("segment", "Removed Product"),
        ("ga4", "remove_from_cart"),
        ("snowplow", "remove_from_cart"),
        ("shopify-pixel", "product_removed_from_cart"),
        ("metarank", "remove_from_cart"),
        ("plain", "cart_remove"),
    ],
)
def test_a_removal_names_its_product(read, format, name):
    assert read(format, [FORMATS[format](name, items=[("mug", 1)])]) == [("cart_remove", "mug")]


@pytest.mark.parametrize(
    ("format", "name"),
    [("segment", "Product List Viewed"), ("ga4", "view_item_list"), ("snowplow", "list_view")],
)
def test_a_list_is_in_the_shown_order_and_a_named_one_can_be_left_out(read, format, name):
    records = [
        FORMATS[format](name, items=SHUFFLED, list="Mugs"),
        FORMATS[format](name, items=[("pot", 3), ("cup", None)], list="Also bought"),
    ]
    assert read(format, records) == [("search", ["mug", "jug"]), ("search", ["pot", "cup"])]
    assert read(format, records, ignore="also_bought") == [("search", ["mug", "jug"])]


def test_a_categorys_own_id_is_no_result():
    record = segment("Viewed Product Category") | {"properties": {"id": "mugs"}}
    assert MessageReader("segment").read(json.dumps(record).encode(), {}) == []


@pytest.mark.parametrize(
    ("format", "name", "mapping"),
    [
        ("segment", "page", {}),
        ("ga4", "page_view", {}),
        ("snowplow", "page_view", {}),
        ("shopify-pixel", "page_viewed", {}),
        ("plain", "pageview", {"url": "page"}),
        ("plain", "hit", {"url": "page", "page_view": "hit"}),
    ],
)
def test_a_page_view_is_a_visit_only_at_home(read, format, name, mapping):
    records = [FORMATS[format](name, url) for url in [f"{SHOP}/help", None, f"{SHOP}/de/?utm_source=mail"]]
    assert read(format, records, **mapping) == [("visit", None)]
    assert read(format, records[:2], **mapping, home="/start,/help/") == [("visit", None)]


def test_snowplows_enriched_stream_has_visits():
    cells = [""] * 131
    cells[3], cells[5], cells[29], cells[123] = "2026-01-01 00:00:00", "page_view", f"{SHOP}/", "s"
    visit = Event(session_id="s", timestamp=T, type="visit")
    assert MessageReader("snowplow").read("\t".join(cells).encode()) == [visit]


@pytest.mark.parametrize(
    "path", ["", "/", "/de/", "/en-GB", "/pt_BR/", "/ch/fr", "/index.html", "/#top", "/#/"]
)
def test_home_pages(path):
    assert SHOP + path in HomePages() and (path or "/") in HomePages()


@pytest.mark.parametrize(
    "path", ["/tv", "/de/tv", "/de/cart", "/?s=mug", "/#/products/mug", "/in-stock", ":["]
)
def test_other_pages(path):
    assert SHOP + path not in HomePages()


def test_a_named_home_page_may_be_told_by_its_query():
    homes = HomePages(["/index.php?route=common/home"])
    assert f"{SHOP}/index.php?route=common/home&language=en" in homes
    assert f"{SHOP}/index.php?route=checkout/cart" not in homes


@pytest.mark.parametrize(
    ("format", "name"),
    [("segment", "Products Searched"), ("ga4", "view_search_results"), ("shopify-pixel", "search_submitted")],
)
def test_only_a_search_for_nothing_is_a_visit(read, format, name):
    assert read(format, [FORMATS[format](name, query=query) for query in ["mug", None, ""]]) == [
        ("visit", None)
    ]


def test_a_table_has_visits_and_removals_under_the_shops_names(write):
    rows = f"session_id,timestamp,type,item_id\ns,{T},home,\ns,{T},drop,mug\nt,{T},visit,banner\n"
    frame = read_events(write("a.csv", rows), mapping={"visit": "home", "cart_remove": "drop"}).frame
    assert frame.select("type", "item_id").rows() == [
        ("visit", None),
        ("cart_remove", "mug"),
        ("visit", None),
    ]


def test_events_without_a_product_keep_their_place_in_a_timestamp(write):
    records = [
        ga4("view_item", items=[("mug", 1)]),
        ga4("view_item_list", items=SHUFFLED),
        ga4("page_view", "/"),
    ]
    records = [record | {"batch_event_index": 3 - n} for n, record in enumerate(records)]
    assert read_events(write("a.jsonl", records), "ga4").frame["type"].to_list() == [
        "visit",
        "search",
        "view",
    ]


def test_a_log_of_pages_alone_is_matched_by_its_results(write):
    records = [ga4("page_view", "/"), ga4("view_item_list", items=SHUFFLED)]
    found = match_events(read_events(write("a.jsonl", records), "ga4").frame, [Product(item_id="mug")])
    assert (found.share, found.unknown_ids) == (0.5, ["jug"])


def test_an_export_of_orders_gets_its_flags_and_loses_its_returns(write):
    rows = f"Invoice No,Stock Code,Quantity,Invoice Date\n7,mug,2,{T}\n7,jug,1,{T}\nC8,mug,-2,{T}\n"
    flags = (
        "type=purchase --map 'order_id=Invoice No' --map 'timestamp=Invoice Date' --map 'item_id=Stock Code'"
    )
    with pytest.raises(UserError, match=flags):
        read_events(path := write("a.csv", rows))
    mapping = {
        "type": "purchase",
        "order_id": "InvoiceNo",
        "timestamp": "InvoiceDate",
        "item_id": "StockCode",
    }
    log = read_events(path, mapping=mapping)
    assert log.frame.select("session_id", "item_id").rows() == [("order:7", "mug"), ("order:7", "jug")]
    assert log.report.dropped == {"a return, by its negative quantity": 1}
