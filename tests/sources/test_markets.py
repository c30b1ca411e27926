"""Links, images, regular prices and markets, from every format that has them."""

import json

import polars as pl
import pytest

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources import privacy
from facetstream.sources.catalog import read_catalog
from facetstream.sources.converting import product_lines

SHOPIFY = """Handle,Title,Option1 Name,Option1 Value,Variant Price,Variant Compare At Price,Image Src,\
Included / Sweden,Price / Sweden,Compare At Price / Sweden,Included / Norway,Price / Norway
mug,Mug,Color,Red,9.50,12.00,https://cdn.example/1.jpg,TRUE,109.00,139.00,TRUE,
mug,,,Blue,11.00,,https://cdn.example/2.jpg,,,,,
jug,Jug,Title,Default Title,30.00,0.00,,FALSE,,,TRUE,
"""
MAGENTO = """sku,store_view_code,attribute_set_code,product_type,name,product_online,visibility,price,\
special_price,url_key,base_image,is_in_stock,additional_attributes,configurable_variations
mug,se,a,configurable,Mugg,,,,,mugg,,,cost=3,
MUG-R,,a,simple,Red mug,1,Not Visible Individually,10,8,,,1,,
MUG-R,se,a,simple,,,Not Visible Individually,109,,,,,,
MUG-B,,a,simple,Blue mug,1,Not Visible Individually,10,,,,1,,
MUG-B,se,a,simple,,2,,,,,,,,
mug,,a,configurable,Mug,1,"Catalog, Search",,,mug,/m/u/mug.jpg,1,,"sku=MUG-R,color=Red|sku=MUG-B,color=Blue"
jug,,a,simple,Jug,2,"Catalog, Search",30,,,no_selection,1,,
jug,se,a,simple,,1,,,,,,,,
cup,,a,simple,Cup,2,"Catalog, Search",5,,,,0,,
cup,se,a,simple,,1,,,,,,,,
"""
FEED = "id\ttitle\tavailability\tprice\tsale_price\tsale_price_effective_date\tlink\tcolor\titem_group_id\n"
BASE = FEED + (
    "mug\tMug\tin_stock\t10.00 EUR\t8.00 EUR\t2030-01-01/2030-02-01\thttps://a.example/mug\tRed\t\n"
    "jug\tJug\tin_stock\t30.00 EUR\t\t\t\tBlue\t\n"
    "CUP-1\tCup\tin_stock\t5.00 EUR\t\t\t\tBlue\tcup\n"
)
SWEDEN = FEED + (
    "mug\tMugg\tin_stock\t109.00 SEK\t99.00 SEK\t\thttps://a.example/se/mug\tRed\t\n"
    "CUP-2\tCup\tin_stock\t5.00 EUR\t\t\t\tBlue\tcup\n"
    "horse\tDalahäst\tin_stock\t400.00 SEK\t300.00 SEK\t2030-01-01/2030-02-01\t\tRed\t\n"
)
IN_SWEDEN = {"title": "Mugg", "currency": "SEK", "available": False, "attributes": {"price": [109]}}


@pytest.fixture
def markets(write):
    """Each product's markets, once the table has read back the same from its converted form."""

    def of(table):
        assert list(read_catalog(write("converted.jsonl", b"".join(product_lines(table))))) == list(table)
        assert [Product.model_validate_json(one.model_dump_json()) for one in table] == list(table)
        return {product.item_id: product.model_dump(mode="json").get("markets", {}) for product in table}

    return of


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        (
            "plain",
            'item_id,Link,images,price,sale_price\nmug,/mug,"https://i/w_1,h_2.jpg|https://i/2.jpg",10,8\n',
            ("/mug", "https://i/w_1,h_2.jpg", 10, [8]),
        ),
        ("plain", "item_id,url,price,was_price\nmug,javascript:go(),10,10\n", (None, None, None, [10])),
        ("plain", 'item_id,price,was_price\nmug,"8,50","1.200,00"\n', (None, None, 1200, [8.5])),
        (
            "long",
            "item_id,attribute,value\nmug,url,/mug\nmug,image,/1.jpg\nmug,price,8\nmug,was_price,10\n",
            ("/mug", "/1.jpg", 10, [8]),
        ),
        (
            "merchant",
            "id,item_group_id,availability,link,image_link,price,sale_price\n"
            "a,mug,out_of_stock,/a,/a.jpg,20 EUR,5 EUR\nb,mug,in_stock,/b,/b.jpg,10 EUR,8 EUR\n",
            ("/b", "/b.jpg", 10, [8]),
        ),
        ("merchant", BASE.replace("\t", ","), ("https://a.example/mug", None, None, [10])),
        ("shopify", SHOPIFY, ("/products/mug", "https://cdn.example/1.jpg", 12, [9.5, 11])),
        (
            "woocommerce",
            'ID,Type,SKU,Regular price,Sale price,Images\n7,simple,mug,10,8,"https://i/1.jpg, https://i/2.jpg"\n',
            ("/?post_type=product&p=7", "https://i/1.jpg", 10, [8]),
        ),
        ("magento", MAGENTO, ("/mug.html", "/media/catalog/product/m/u/mug.jpg", 10, [8, 10])),
    ],
)
def test_link_image_and_regular_price(write, format, text, expected):
    mug, *_ = read_catalog(write("a.csv", text), format)
    assert (mug.url, mug.image, mug.was_price, mug.attributes["price"]) == expected


def test_a_tables_link_and_list_of_markets_stay_attributes(write):
    [mug] = read_catalog(write("a.csv", "item_id,url,markets\nmug,/mug,EU|US\n"))
    assert (mug.url, mug.attributes, mug.markets) == ("/mug", {"url": ["/mug"], "markets": ["EU", "US"]}, {})


@pytest.mark.parametrize("as_table", [False, True])
def test_plain_markets_keep_only_what_differs(write, markets, as_table):
    given = {"SE": IN_SWEDEN, "de": {"title": "Mug", "attributes": {"price": 9.5}}}
    record = {"item_id": "mug", "title": "Mug", "price": 9.5, "markets": given}
    table = pl.DataFrame([record | {"markets": json.dumps(given)}]).write_csv()
    source = write("a.csv", table) if as_table else write("a.jsonl", [record])
    assert markets(read_catalog(source)) == {"mug": {"se": IN_SWEDEN}}


def test_damaged_markets_cost_only_their_record(write, damaged):
    records = damaged([{"se": IN_SWEDEN | {"sale": {"price": 5, "from": "2030-01-01"}, "was_price": 200}}])
    table = read_catalog(write("a.jsonl", [{"item_id": n, "markets": one} for n, one in enumerate(records)]))
    assert table.report.dropped and len(list(table)) + table.report.dropped.total() == len(records)


def test_shopifys_markets_are_renamed_and_get_a_currency(write, markets):
    mapping = {"market.se": "Sweden", "currency.se": "sek", "currency": "EUR"}
    table = read_catalog(write("a.csv", SHOPIFY), "shopify", mapping)
    assert markets(table) == {
        "mug": {"se": {"currency": "SEK", "attributes": {"price": [109]}, "was_price": 139}},
        "jug": {"se": {"available": False}},
    }
    assert [(one.currency, one.available) for one in table] == [("EUR", True)] * 2


def test_one_market_may_stand_for_several_and_a_misspelt_one_is_noted(write, markets):
    mapping = {"market.se": "Sweden", "market.fi": "Sweden", "market.dk": "Danmark"}
    table = read_catalog(write("a.csv", SHOPIFY), "shopify", mapping)
    assert list(markets(table)["jug"]) == ["se", "fi"]
    assert "the market danmark" in " ".join(table.report.remarks())


def test_magentos_store_views(write, markets):
    table = read_catalog(write("a.csv", MAGENTO), "magento")
    mug = {"title": "Mugg", "url": "/mugg.html", "attributes": {"price": [109], "color": ["Red"]}}
    assert markets(table) == {"mug": {"se": mug}, "jug": {"se": {"available": True}}, "cup": {}}
    assert not table.report.dropped and "cost" in table.held_back


def test_a_feed_for_each_market(write, markets):
    feeds = {"SE": write("se.tsv", SWEDEN), "de": write("de.tsv", BASE)}
    table = read_catalog(write("base.tsv", BASE), "merchant", markets=feeds)
    mug = {"title": "Mugg", "url": "https://a.example/se/mug", "currency": "SEK", "was_price": 109}
    assert markets(table) == {
        "mug": {"se": mug | {"attributes": {"price": [99]}}},
        "jug": {"se": {"available": False}},
        "cup": {},
        "horse": {"se": {"available": True}},
    }
    *_, cup, horse = table
    assert (len(table), cup.aliases, horse.available) == (4, ["CUP-1", "CUP-2"], False)


def test_a_feed_of_prices_in_another_format_goes_by_the_bases_stock(write, markets):
    base = write("base.tsv", BASE.replace("Jug\tin_stock", "Jug\tout_of_stock"))
    feeds = {"se": write("se.csv", "item_id,price\njug,300\n")}
    table = read_catalog(base, "merchant", {"format.se": "plain", "currency.se": "SEK"}, markets=feeds)
    assert markets(table)["jug"] == {"se": {"currency": "SEK", "attributes": {"price": [300]}}}


def test_what_is_private_is_held_back_in_markets(write, markets):
    prices = [10, 25, 60, 200]
    local = [{"price": price * 11, "x1": price * 5, "supplier": "Acme", "aisle": "B"} for price in prices]
    base = [{"item_id": n, "attributes": {"price": price}} for n, price in enumerate(prices)]
    inside = [one | {"markets": {"se": {"attributes": its}}} for one, its in zip(base, local, strict=True)]
    feed = write("se.jsonl", [{"item_id": n, "attributes": its} for n, its in enumerate(local)])
    settings = AttributeSettings(exclude=["aisle"])
    for table in (
        read_catalog(write("a.jsonl", inside), attributes=settings),
        read_catalog(write("b.jsonl", base), attributes=settings, markets={"se": feed}),
    ):
        assert table.held_back.keys() == {"x1", "supplier", "aisle"}
        assert markets(table)["0"] == {"se": {"attributes": {"price": [110]}}}


def test_a_hidden_price_takes_the_regular_one_with_it():
    priced = {"attributes": {"price": 8}, "was_price": 10}
    product = Product.model_validate({"item_id": "mug", **priced, "markets": {"se": priced}})
    assert privacy.without(product, {"price"}) == Product(item_id="mug")


@pytest.mark.parametrize("mapping", [{"currency.se": "kronor"}, {"market.": "Sweden"}])
def test_wrong_options_are_refused(write, mapping):
    with pytest.raises(UserError, match=r"currency's code|market's name"):
        read_catalog(write("a.csv", SHOPIFY), "shopify", mapping)
