"""A bad feed never goes live, and a good one always does."""

import asyncio
import gzip
import shutil

import polars as pl
import pytest

from facetstream.catalog import feeds
from facetstream.schemas.settings import Settings
from facetstream.serving import catalog_file
from facetstream.serving.catalog_file import CatalogFile
from facetstream.serving.reloading import Reloader
from facetstream.serving.service import Service
from facetstream.sources.catalog import read_catalog
from facetstream.state.folder import StateFolder
from facetstream.state.session import now
from tests.web.client import facetstream


@pytest.fixture
def products(shop):
    """The first 100 are sold out."""
    return pl.read_csv(shop.catalog).insert_column(1, (pl.int_range(pl.len()) >= 100).alias("available"))


@pytest.fixture
def start(model, tmp_path, products):
    """Start a server on a feed, always with the same state. Gives its catalogue and its refusal."""
    (state := tmp_path / "state").mkdir()
    StateFolder(state).record()

    def start(feed=None, name="feed.csv"):
        if feed is not None:
            (tmp_path / name).write_bytes(
                feed.write_csv().encode() if isinstance(feed, pl.DataFrame) else feed
            )
        arms = Service(model, Settings(), device="cpu").arms
        file = CatalogFile(
            tmp_path / name, lambda path, chosen: read_catalog(path, attributes=chosen), state, model
        )
        refusal = file.apply(arms)
        return int(arms.model.assortment.products.sum()), refusal

    assert start(products) == (260, None)
    return start


def test_a_feed_cannot_shrink_by_steps_and_stays_refused_after_a_restart(start, products):
    assert start(products.head(310)) == (210, None)
    for offered, refusal in start(products.head(270)), start():
        assert offered == 210 and "lacks 90 of the 360" in refusal


def test_a_real_shrinking_takes_one_command(start, products, tmp_path):
    assert "catalog accept" in start(products.head(150))[1]
    facetstream("catalog", "accept", tmp_path / "feed.csv", "--state", tmp_path / "state")
    assert [start(), start(products.head(140))] == [(50, None), (40, None)]
    assert start(products.head(110))[1]


def test_an_old_size_is_forgotten(start, products, monkeypatch):
    start(products.head(310))
    monkeypatch.setattr(catalog_file, "now", lambda: now() + feeds.LATELY + 1000)
    assert start(products.head(270)) == (170, None)


DAMAGE = {
    "cut short": lambda feed: feed.write_csv().encode()[:-25],
    "last cell": lambda feed: feed.write_csv().encode()[:-4],
    "what is in stock": lambda feed: feed.drop("available"),
    "blank": lambda feed: feed.with_columns(pl.lit(None).alias(name) for name in feed.columns[3:]),
    "holds no products": lambda _: b"",
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_a_damaged_feed_is_refused_and_the_last_good_one_serves(start, products, reason):
    offered, refusal = start(DAMAGE[reason](products))
    assert offered == 260 and reason in refusal


def test_a_gzip_that_lacks_only_its_end_is_refused(start, products):
    assert "cut short" in start(gzip.compress(products.write_csv().encode())[:-40], "feed.csv.gz")[1]


def test_good_feeds_go_live(start, products):
    changed = products.with_columns(pl.col("price") + 3)
    assert start(changed.write_csv().rstrip().encode()) == (260, None)
    assert start(products.drop("material")) == (260, None)
    assert start(products.with_columns(available=pl.int_range(pl.len()) >= 340)) == (20, None)
    assert start(products.with_columns(available=True)) == (360, None)


def test_sold_out_applies_even_from_a_refused_feed(start, products):
    offered, refusal = start(products.head(130).with_columns(available=False))
    assert (offered, bool(refusal), start(b"")[0]) == (230, True, 230)


def test_neither_a_refused_feed_nor_a_broken_model_holds_up_the_other(model, products, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    served, feed = shutil.copytree(model, tmp_path / "model"), tmp_path / "feed.csv"
    service = Service(served, Settings(), device="cpu", lasting=True)
    file = CatalogFile(feed, lambda path, _: read_catalog(path), tmp_path, served)
    reloader, before = Reloader(service, file.apply, file.watched), service.arms
    products.tail(9).write_csv(feed)
    asyncio.run(reloader.reload())
    assert service.arms is not before and "lacks" in reloader.refusal
    products.write_csv(feed)
    (served / "adn.onnx").unlink()
    asyncio.run(reloader.reload(files_changed=True))
    assert service.recommender.assortment.products.sum() == 260 and "damaged" in reloader.refusal
