"""Samples of each format that are kept beside the checkout, against their published answers."""

import json
from collections import Counter
from pathlib import Path

import pytest

from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import events_of, read_events
from facetstream.sources.facets import choose_facets
from facetstream.sources.matching import match, sufficiency
from facetstream.sources.messages import MessageReader

SAMPLES = Path(__file__).parents[3] / "shared" / "formats"
pytestmark = pytest.mark.skipif(not SAMPLES.exists(), reason="the format samples are absent")

EVENTS = {
    "events/plain.csv": "plain",
    "events/segment.jsonl": "segment",
    "events/ga4_bigquery.jsonl": "ga4",
    "events/shopify_pixel.jsonl": "shopify-pixel",
    "events/metarank.jsonl": "metarank",
}
CATALOGUES = {
    "catalogue/plain.jsonl": "plain",
    "catalogue/wide.csv": "plain",
    "catalogue/long.csv": "long",
    "catalogue/google_merchant.xml": "merchant",
    "catalogue/google_merchant.tsv": "merchant",
    "catalogue/shopify_products.csv": "shopify",
}
LISTS = ["Product List Viewed", "view_item_list", "collection_viewed", "ranking", "list_view"]
REAL_CATALOGUES = {"real/woocommerce_products.csv": "woocommerce", "real/magento_products.csv.gz": "magento"}


@pytest.fixture(scope="module")
def answers():
    return json.loads((SAMPLES / "answers.json").read_bytes())


@pytest.mark.parametrize(("name", "format"), (CATALOGUES | REAL_CATALOGUES).items())
def test_catalogue_counts(answers, name, format):
    answer, table = answers["files"][name], read_catalog(SAMPLES / name, format)
    assert (table.report.read, len(table)) == (answer["records"], answer["products"])
    assert [product.item_id for product in table if not product.available] == [
        *answer["unavailable"],
        *answer.get("hidden", []),
    ]
    for attribute, distinct in answer["distinct_values"].items():
        values = [product.attributes[attribute] for product in table if attribute in product.attributes]
        assert (len(values), len(set().union(*values))) == (answer["products_with"][attribute], distinct)
    assert not choose_facets(table, AttributeSettings()).skipped


@pytest.mark.parametrize(("name", "format"), CATALOGUES.items())
def test_every_catalogue_is_the_shop(answers, name, format):
    assert answers["shop"]["products"] == {
        product.item_id: {
            "title": product.title,
            "available": product.available,
            "aliases": sorted(product.aliases),
            "attributes": {name: sorted(values) for name, values in product.attributes.items()},
        }
        for product in read_catalog(SAMPLES / name, format)
    }


@pytest.mark.parametrize(("name", "format"), [*EVENTS.items(), ("real/snowplow_events.csv.gz", "snowplow")])
def test_event_counts(answers, name, format):
    answer, log = answers["files"][name], read_events(SAMPLES / name, format)
    assert (log.report.read, log.report.kept) == (answer["records"], len(log.frame))
    types, names = Counter(log.frame["type"]), answer.get("records_by_name") or answer["records_by_action"]
    assert types.pop("search", 0) == sum(names.get(name, 0) for name in LISTS)
    removals = log.frame.filter(type="cart_remove")["event_id"].str.replace("#.*", "").n_unique()
    assert removals == names.get("remove_from_cart", 0) <= types.pop("cart_remove", 0)
    assert types == answer["interactions_by_type"]
    assert sufficiency(log.frame).sessions == answer.get("sessions_with_interactions", answer["sessions"])


@pytest.mark.parametrize(("name", "format"), EVENTS.items())
def test_every_log_is_the_shops_and_joins_every_catalogue(answers, name, format):
    frame = read_events(SAMPLES / name, format).frame
    owners = {
        alias: id for id, product in answers["shop"]["products"].items() for alias in product["aliases"]
    }
    sessions = {}
    for event in (events := events_of(frame)):
        step = [event.timestamp, event.type, owners.get(event.item_id, event.item_id)]
        if event.type != "search":
            sessions.setdefault(event.session_id, []).append(step)
    assert list(sessions.values()) == answers["shop"]["sessions"]
    assert set(frame["session_id"]) == sessions.keys()
    for catalogue, its_format in CATALOGUES.items():
        assert match(frame["item_id"], read_catalog(SAMPLES / catalogue, its_format)).share == 1
    if name.endswith(".jsonl"):
        reader, visits = MessageReader(format), {}
        lines = (SAMPLES / name).read_bytes().splitlines()
        assert [event for line in lines for event in reader.read(line, visits)] == events
