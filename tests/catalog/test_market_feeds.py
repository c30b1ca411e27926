"""A market's own feed is guarded like the main one."""

from types import SimpleNamespace

import pytest

from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.serving.catalog_file import CatalogFile
from facetstream.sources.catalog import read_catalog
from facetstream.state.folder import StateFolder


def feed(count, price=10, sold_out=()):
    rows = (f"p{n},{n not in sold_out},Red,{price}\n" for n in range(count))
    return "item_id,available,color,price\n" + "".join(rows)


class Shop:
    """A server's catalogue file, with a dictionary in place of the models."""

    attributes = AttributeSettings()
    model = SimpleNamespace(
        model=SimpleNamespace(manifest=SimpleNamespace(created=SimpleNamespace(timestamp=int)))
    )

    def __init__(self, folder):
        self.folder, self.state, self.products = folder, StateFolder(folder / "state"), {}
        self.state.path.mkdir()

    def replace_catalog(self, products):
        self.products = {product.item_id: product for product in products}

    def update_catalog(self, changes):
        self.products |= changes

    def apply(self, base, **markets):
        for name, text in {"base": base, **markets}.items():
            (self.folder / f"{name}.csv").write_text(text)
        paths = {market: self.folder / f"{market}.csv" for market in markets}
        self.file = CatalogFile(
            self.folder / "base.csv",
            lambda path, _: read_catalog(path, markets=paths),
            self.state.path,
            self.folder,
            paths,
        )
        return self.file.apply(self)

    def offered(self, market=""):
        def is_available(product):
            local = product.markets.get(market)
            return product.available if local is None or local.available is None else local.available

        return sum(map(is_available, self.products.values()))


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    assert shop.apply(feed(100), se=feed(100, 109)) is None
    assert tmp_path / "se.csv" in shop.file.watched
    return shop


def test_a_shrunken_feed_is_refused_but_for_what_is_sold_out(shop):
    refusal = shop.apply(feed(100), se=feed(50, 109, sold_out=[3]))
    assert "se.csv is refused" in refusal and "lacks 50 of the 100" in refusal
    assert (shop.offered(), shop.offered("se")) == (100, 99)


def test_a_feed_cannot_shrink_by_steps(shop):
    assert shop.apply(feed(100), se=feed(85, 109)) is None
    assert "lacks 28 of the 100" in shop.apply(feed(100), se=feed(72, 109))


def test_a_cut_feed_is_refused(shop):
    assert "seems to be cut" in shop.apply(feed(100), se=feed(100, 109)[:-2])
    assert shop.products["p99"].markets["se"].attributes == {"price": [109]}


def test_a_markets_feed_does_not_hide_a_shrunken_main_one(shop):
    assert "base.csv is refused" in shop.apply(feed(50), se=feed(100, 109, sold_out=[70]))
    assert shop.offered() == 100


def test_a_new_market_may_be_small_and_a_forgotten_one_is_missed(shop):
    assert shop.apply(feed(100), se=feed(100, 109), no=feed(30, 99)) is None
    assert "without the market no" in shop.apply(feed(100), se=feed(100, 109))
    assert shop.offered("no") == 30


def test_several_refused_files_are_accepted_together(shop):
    files = [shop.folder / "base.csv", shop.folder / "se.csv"]
    assert f"accept {files[0]} {files[1]} " in shop.apply(feed(50), se=feed(40, 109))
    shop.state.accept_feed(files[0])
    assert "se.csv is refused" in shop.apply(feed(50), se=feed(40, 109))
    shop.state.accept_feed(*files)
    assert shop.apply(feed(50), se=feed(40, 109)) is None
    assert (shop.offered(), shop.offered("se")) == (50, 40)
