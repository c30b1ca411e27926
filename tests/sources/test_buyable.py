"""A product has only the values, and the price, at which it can be bought."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.times import milliseconds
from facetstream.sources.catalog import read_catalog
from facetstream.sources.converting import product_lines
from facetstream.sources.facets import choose_facets
from facetstream.sources.summary import catalog_facts

WOO = "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Regular price,Parent,"
WOO += "Attribute 1 name,Attribute 1 value(s)\n"
# Size 41 can be bought at 80. The other sizes cannot.
BOOTS = {
    "woocommerce": WOO
    + '1,variable,boot,Boot,1,visible,1,,,Size,"41, 42, 43, 44, 45"\n2,variation,,,1,,1,80,boot,Size,41\n'
    "3,variation,,,1,,0,90,boot,Size,42\n4,variation,,,0,,1,5,id:1,Size,43\n"
    "5,variation,,,1,,1,,boot,Size,44\n",
    "shopify": "Handle,Option1 Name,Option1 Value,Variant Inventory Tracker,Variant Inventory Qty,"
    "Variant Price,Size (product.metafields.shopify.size)\n"
    "boot,Size,42,shopify,0,90,41; 42\nboot,,Select a size,,,70,\n"
    "boot,,Sample,,,0.00,\nboot,,41,shopify,1,80,\n",
    "magento": "sku,product_type,product_online,price,is_in_stock,configurable_variations\n"
    'boot,configurable,1,60,1,"sku=a,size=41|sku=b,size=42|sku=c,size=43"\n'
    "a,simple,1,80,1,\nb,simple,1,90,0,\nc,simple,2,5,1,\n",
    "merchant": "id,item_group_id,availability,price,size\n"
    "b,boot,out of stock,90,42\na,boot,in stock,80,41\nc,boot,in stock,0.00,43\n",
    "plain": "item_id,parent_sku,available,price,size\nb,boot,no,90,42\na,boot,yes,80,41\n",
}


@pytest.mark.parametrize("format", BOOTS)
def test_a_variant_that_cannot_be_bought_gives_no_value(write, format):
    [boot] = read_catalog(write("a.csv", BOOTS[format]), format)
    assert (boot.item_id, boot.available, boot.attributes) == ("boot", True, {"size": ["41"], "price": [80]})


def test_a_product_that_is_sold_out_altogether_keeps_its_values(write):
    [boot] = read_catalog(write("a.csv", BOOTS["plain"].replace("yes", "no")))
    assert (boot.available, boot.attributes["size"]) == (False, ["42", "41"])


def test_a_variation_for_any_size_keeps_all_the_parents(write):
    text = WOO + '1,variable,tee,Tee,1,visible,1,,,Size,"S, M"\n2,variation,,,1,,1,9,tee,Size,\n'
    assert [tee.attributes["size"] for tee in read_catalog(write("a.csv", text), "woocommerce")] == [
        ["S", "M"]
    ]


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (
            "woocommerce",
            WOO + "1,simple,a,A,1,search,1,0,,,\n2,simple,b,B,1,hidden,1,5,,,\n3,simple,c,C,1,,1,,,,\n",
        ),
        ("merchant", "id,availability,price\na,in stock,5 EUR\nb,in stock,\n"),
        ("shopify", "Handle,Variant Price,Hidden (product.metafields.seo.hidden)\na,5,\nb,5,1\n"),
        ("magento", "sku,is_in_stock,manage_stock,use_config_manage_stock\na,0,0,0\nb,0,0,1\nc,0,1,0\n"),
        ("plain", "item_id,status,hidden,in_stock\na,active,no,yes\nb,draft,no,\nc,,yes,\nd,,,0\n"),
    ],
)
def test_only_what_the_platform_would_sell_is_available(write, format, text):
    assert [one.item_id for one in read_catalog(write("a.csv", text), format) if one.available] == ["a"]


def test_a_number_that_is_anothers_sku_stays_its_own_product(write):
    text = WOO + "7,simple,,Lamp,1,,0,5,,,\n8,simple,7,Rug,1,,1,9,,,\n9,simple,,Vase,1,,1,9,,,\n"
    products = read_catalog(write("a.csv", text), "woocommerce")
    assert [(one.item_id, one.title) for one in products] == [("id:7", "Lamp"), ("7", "Rug"), ("9", "Vase")]


def test_an_alias_of_several_products_names_none_and_a_bar_is_part_of_a_sku(write):
    text = "Handle,Variant SKU\na,PRINT\nb,PRINT\nc,APRON|S\n"
    assert [one.aliases for one in read_catalog(write("a.csv", text), "shopify")] == [[], [], ["APRON|S"]]


SALES = {
    "woocommerce": "SKU,Regular price,Sale price,Date sale price starts,Date sale price ends\n"
    "a,50,30,2030-03-04 0:00:00,2030-03-09\n",
    "magento": "sku,price,special_price,special_price_from_date,special_price_to_date\n"
    "a,50,30,3/4/30,3/9/30\n",
    "merchant": "id,price,sale_price,sale_price_effective_date\na,50,30,2030-03-04T01:00+0100/2030-03-09\n",
    "plain": "item_id,price,sale_price,sale_from,sale_until\na,50,30,4 Mar 2030,2030-03-10T00:00:00Z\n",
}


@pytest.mark.parametrize("format", SALES)
def test_a_dated_sale_keeps_its_dates_and_survives_convert(write, format):
    table = read_catalog(write("a.csv", SALES[format]), format)
    [product] = table
    [sale] = product.sale
    assert (product.attributes["price"], sale.price) == ([50], [30])
    assert (sale.start, sale.until) == (milliseconds("2030-03-04"), milliseconds("2030-03-10"))
    assert list(read_catalog(write("a.jsonl", b"".join(product_lines(table))))) == [product]


def test_an_undated_sale_is_the_price_and_a_bundles_is_a_percentage(write):
    text = (
        "sku,product_type,price,special_price\na,simple,90,80\nb,bundle,200,80\nc,simple,9,0\nd,simple,9,12\n"
    )
    products = read_catalog(write("a.csv", text), "magento")
    assert [(*one.attributes["price"], *one.sale) for one in products] == [(80,), (160,), (9,), (9,)]


def test_a_sales_date_that_reads_both_ways_asks(write):
    path = write("a.csv", "item_id,price,sale_price,sale_from\na,50,30,03/04/2030\n")
    with pytest.raises(UserError, match="dates=day-first"):
        read_catalog(path)
    [product] = read_catalog(path, mapping={"dates": "day-first"})
    assert product.sale[0].start == milliseconds("2030-04-03")


DAYS = st.none() | st.integers(1, 9)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from([None, 10, 20]), DAYS, DAYS), min_size=1, max_size=4)
)
def test_on_any_day_a_products_prices_are_its_variants(variants):
    rows = [
        {"item_id": "a", "available": in_stock, "price": 50.0 + n, "sale_price": sale}
        | {"sale_from": first and f"2030-01-0{first}", "sale_until": last and f"2030-01-0{last}"}
        for n, (in_stock, sale, first, last) in enumerate(variants)
    ]
    [product] = read_catalog(pl.DataFrame(rows))
    for day in range(1, 11):
        time = milliseconds(f"2030-01-{day:02}T12:00")
        running = [sale.price for sale in product.sale if (sale.start or 0) <= time < (sale.until or 1e20)]
        assert set([*running, product.attributes["price"]][0]) == {
            sale if sale and (first or 0) <= day <= (last or 99) else 50 + n
            for n, (in_stock, sale, first, last) in enumerate(variants)
            if in_stock or not product.available
        }


def test_each_currency_has_its_own_ranges():
    prices = ["40 EUR", "€45", "120.00 EUR", "300 SEK", "900 SEK"]
    table = read_catalog(pl.DataFrame({"item_id": range(5), "price": prices}))
    facets = choose_facets(table, AttributeSettings()).used
    assert [(one.currency, len(one.edges)) for one in facets] == [("EUR", 1), ("SEK", 1)]
    assert facets[0].edges[0] <= 120 < 300 < facets[1].edges[0]


@pytest.mark.parametrize("name", ["Pointure", "Schuhgröße", "storlek", "サイズ", "some unknown word"])
@pytest.mark.parametrize("typed", [True, False])
def test_sizes_stay_single_values(name, typed):
    sizes = [35 + n / 2 for n in range(24)] * 2
    frame = pl.DataFrame({"item_id": range(48), name: sizes if typed else list(map(str, sizes))})
    [facet] = choose_facets(read_catalog(frame), AttributeSettings()).used
    assert not facet.edges


def test_entities_are_decoded_and_placeholders_are_no_values(write):
    text = "item_id,title,brand,category,color\n"
    text += "a,Salt &amp;amp; pepper,R&B&notes,Uncategorized|Pots &gt; Big,N/A\n"
    [product] = read_catalog(write("a.csv", text))
    assert product.title == "Salt & pepper"
    assert product.attributes == {"brand": ["R&B&notes"], "category": ["Pots > Big"]}


def test_vendors_own_spellings(write):
    text = "id,availability,product_type,google_product_category,"
    text += "product_detail(attribute_value:attribute_name)\n"
    [lamp] = read_catalog(
        write("a.csv", text + 'a,in stock,"Home > Lamps, Gifts",4636,E27:Socket\n'), "merchant"
    )
    assert lamp.attributes == {"product_type": ["Home > Lamps", "Gifts"], "socket": ["E27"]}
    [bag] = read_catalog(write("a.csv", "SKU,Name,Tags\na,'70s bag,'-10 °C\n"), "woocommerce")
    assert (bag.title, bag.attributes) == ("'70s bag", {"tags": ["-10 °C"]})
    [top] = read_catalog(write("a.csv", 'sku,categories\na,"Store,Store/Tops"\n'), "magento")
    assert top.attributes == {"category": ["Store/Tops"]}


def variants(column, title):
    rows = [(f"{p}-{size}", f"t{p}", title(p, size), size) for p in range(4) for size in "SML"]
    return pl.DataFrame(rows, ["item_id", column, "title", "size"], orient="row")


def test_variants_are_rolled_up_by_a_plain_parent_column():
    frame = variants("Parent SKU", lambda p, size: f"Tee {p} {size}")
    first, *others = read_catalog(frame)
    assert (first.item_id, first.aliases, len(others)) == ("t0", ["0-S", "0-M", "0-L"], 3)
    assert first.attributes == {"size": ["S", "M", "L"]}
    assert len(read_catalog(frame, mapping={"parent": "none"})) == 12


def test_a_parent_that_is_a_category_rolls_nothing_up():
    assert (
        len(read_catalog(variants("parent", lambda _, size: {"S": "Mug", "M": "Jug", "L": "Pot"}[size])))
        == 12
    )


def test_check_gives_the_flag_for_a_parent_column_of_another_name():
    frame, plain = variants("style", lambda p, size: f"Tee {p}, {size}"), AttributeSettings()
    table = read_catalog(frame)
    assert (
        "--catalog-map 'parent=style'"
        in catalog_facts(table, choose_facets(table, plain), plain)["warnings"][0]
    )
    assert len(read_catalog(frame, mapping={"parent": "style"})) == 4
