import shutil
from contextlib import closing

import orjson
import polars as pl
import pytest

from facetstream.catalog.feeds import json_of
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.sources.catalog import read_catalog
from facetstream.state.inspection import StateReader
from facetstream.state.products import ProductFile
from facetstream.streams.cluster import run
from facetstream.streams.pushing import Push, push_feed
from tests.kafka import administer, answers, dead_letters, eventually, produce, records, view


def product(item_id, **attributes):
    return item_id.encode(), orjson.dumps({"item_id": item_id, "attributes": attributes})


def test_every_worker_follows_the_catalogue(cluster, start):
    workers = [start("first").ready(), start("second").ready()]
    produce(cluster, [product("p1"), product("p2"), (b"p1", None)], cluster.catalog)
    eventually(lambda: all(set(running.service.products) == {"p2"} for running in workers))


def test_the_catalogue_is_in_effect_before_the_first_answer(cluster, start):
    administer(cluster, lambda topics: topics.ensure(cluster.catalog))
    changes = [product("p1", color=f"colour {n}") for n in range(5000)]
    produce(cluster, [*changes, product("last")], cluster.catalog)
    produce(cluster, [view("a", 1)])
    running = start()
    assert answers(cluster, 1)["a"][0]["known"] == ["last", "p1"]
    reader = StateReader(running.state)
    assert reader.products(eventually(lambda: reader.get("a")))["p1"]["attributes"] == {
        "color": ["colour 4999"]
    }


def test_a_bad_product_is_one_dead_letter_however_many_workers_read_it(cluster, start):
    first = start("first").ready()
    bad = [(b"p1", b"{"), (b"other", product("p2")[1]), product("poison")]
    produce(cluster, [product("before"), *bad, product("after")], cluster.catalog)
    dead_letters(cluster, 3)
    first.stop()
    workers = [start("second").ready(), start("third").ready()]
    produce(cluster, [(b"p3", b"[]")], cluster.catalog)
    assert [(one["offset"], one["kind"]) for one in dead_letters(cluster, 4)] == [
        (1, "invalid"),
        (2, "wrong_key"),
        (3, "failed"),
        (5, "invalid"),
    ]
    assert all(set(running.service.products) == {"before", "after"} for running in workers)


def test_a_first_push_is_compared_with_the_workers_model(cluster, start, model, tmp_path):
    feed = [Product(item_id=f"größe-{n}") for n in range(5000)]
    (large := tmp_path / "model").mkdir()
    shutil.copy(model / "manifest.json", large)
    with closing(ProductFile(large, writable=True)) as trained:
        trained.write((one.item_id, json_of(one).decode()) for one in feed)

    def push(products, model=None):
        frame = pl.DataFrame({"item_id": [one.item_id for one in products]})
        return run(push_feed(cluster, lambda _: read_catalog(frame), model))

    with pytest.raises(UserError, match="4,990 of the 5,000"):
        push(feed[:10], large)
    start("first").ready(), start("second").ready()
    with pytest.raises(UserError, match="4,990 of the 5,000"):
        push(feed[:10])
    assert push(feed[1:]) == Push(added=0, changed=0, removed=1, unchanged=4999)
    assert [one.value for one in records(cluster, cluster.catalog)] == [b"null"]
    assert push(feed) == Push(added=1, changed=0, removed=0, unchanged=4999)
