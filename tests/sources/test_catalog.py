import json

import polars as pl
import pytest

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.sources.catalog import read_catalog
from facetstream.sources.containers import batches
from facetstream.sources.report import Report

MUG = Product(
    item_id="mug",
    title="Mug, tall",
    aliases=["004217", "MUG-R"],
    attributes={"color": ["Blue", "Red"], "size": ["W:32/L:34"], "price": [9.5], "brand": ["Größe"]},
)
JUG = Product(
    item_id="jug",
    title="Jug",
    available=False,
    aliases=["JUG-1"],
    attributes={"price": [1200.0], "brand": ["None"]},
)

WIDE = """Item_ID,Title,Color,size,price,brand,available,aliases
mug,"Mug, tall",Blue|Red ,W:32/L:34,9.50,Größe,TRUE,004217|MUG-R
jug,Jug,,,"$1,200.00",None,no,JUG-1
Total,,,,1209.50,,,
"""
LONG = """item_id,attribute,value
mug,title,"Mug, tall"
mug,Color,Blue
jug,title,Jug
jug,available,false
mug,color,Red
mug,aliases,004217
mug,aliases,MUG-R
mug,size,W:32/L:34
mug,price,9.5
mug,brand,Größe
jug,price,1200
jug,brand,None
jug,aliases,JUG-1
"""
MERCHANT_XML = """<feed xmlns:g="http://base.google.com/ns/1.0"><title>Shop</title>
<entry><g:id>004217</g:id><g:item_group_id>mug</g:item_group_id><title><![CDATA[Mug, tall]]></title>
<g:color>Blue</g:color><g:price>9.50 EUR</g:price><g:shipping><g:price>3 EUR</g:price></g:shipping>
<g:availability>in stock</g:availability><g:brand>Größe</g:brand><g:condition>new</g:condition></entry>
<entry><g:id>JUG-1</g:id><g:item_group_id>jug</g:item_group_id><g:title>Jug</g:title><g:brand>None</g:brand>
<g:price>1300 EUR</g:price><g:sale_price>1200 EUR</g:sale_price>
<g:availability>out_of_stock</g:availability></entry>
<entry><g:id>MUG-R</g:id><g:item_group_id>mug</g:item_group_id><g:color>Red</g:color>
<g:availability>preorder</g:availability><g:price>9.50 EUR</g:price>
<g:product_detail><g:attribute_name>Size</g:attribute_name>
<g:attribute_value>W:32/L:34</g:attribute_value></g:product_detail></entry></feed>"""
MERCHANT_TSV = """id;item group id;title;availability;price;color;brand;product_detail;link
004217;mug;Mug, tall;in_stock;9,50 EUR;Blue/Red;Größe;Fit:size:W:32/L:34;https://example.com/mug
MUG-R;mug;Mug, tall;in_stock;9,50 EUR;Red;Größe;;
JUG-1;jug;Jug;out_of_stock;1.200 EUR;;None;;
""".replace(";", "\t")
SHOPIFY = """Handle,Title,Vendor,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Inventory Policy,Variant Price,Size (product.metafields.custom.size),Status
mug,"Mug, tall",Größe,COLOR,Blue,'004217,shopify,2,deny,9.50,W:32/L:34,active
mug,,,,Red,MUG-R,shopify,0,continue,9.50,,
jug,Jug,None,Title,Default Title,JUG-1,shopify,0,deny,1200.00,,active
jug,,,,,,,,,,,
"""
NEW_SHOPIFY = (
    SHOPIFY.replace("Handle", "URL handle").replace("Variant Inventory Qty", "Inventory quantity")
    .replace("Variant Inventory Policy", "Continue selling when out of stock").replace("Variant ", "")
    .replace("0,deny,1200.00,,active", "5,deny,1200.00,,draft")
)  # fmt: skip
WOOCOMMERCE = """ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Regular price,Brands,Parent,\
Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s)
,variable,mug,"Mug, tall",1,visible,1,,Größe,,Color,"Blue, Red",Size,W:32/L:34
,"variation, virtual",004217,Mug - Blue,1,visible,1,9.5,,mug,Color,Blue,,
,variation,MUG-R,Mug - Red,1,visible,backorder,9.5,,mug,Color,Red,,
,variation,JUG-1,Jug - 1,1,visible,0,1200,,jug,,,,
,variable,jug,Jug,1,visible,1,,None,,,,,
"""
MAGENTO = """sku,store_view_code,attribute_set_code,name,product_online,visibility,price,is_in_stock,\
additional_attributes,configurable_variations
004217,,a,Mug-Blue,1,Not Visible Individually,9.5,1,"has_options=0,color=Blue",
mug,,a,"Mug, tall",1,Catalog,,1,"size=""W:32/L:34"",brand=Gr&ouml;ße","sku=004217,color=Blue|\
sku=MUG-R,color=Red"
mug,de,a,Becher,,,,,,
MUG-R,,a,Mug-Red,1,Not Visible Individually,9.5,1,,
jug,,a,Jug,1,Catalog,,1,brand=None,sku=JUG-1
JUG-1,,a,Jug-1,2,Not Visible Individually,1200,1,,
"""
FILES = [
    ("plain", "a.jsonl", [MUG.model_dump(), JUG.model_dump() | {"url": "https://example.com"}]),
    ("plain", "a.csv", WIDE),
    ("long", "a.csv", LONG),
    ("merchant", "a.xml", MERCHANT_XML),
    ("merchant", "a.tsv", MERCHANT_TSV),
    ("shopify", "a.csv", SHOPIFY),
    ("shopify", "a.csv", NEW_SHOPIFY),
    ("woocommerce", "a.csv", WOOCOMMERCE),
    ("magento", "a.csv", MAGENTO),
]


@pytest.mark.parametrize(("format", "name", "content"), FILES, ids=range(len(FILES)))
def test_every_format_gives_the_same_shop_however_often_it_is_listed(write, format, name, content):
    path = write(name, content)
    unshared = dict.fromkeys(["currency", "url", "image", "was_price"]) | {"markets": {}}
    for source in [path, [path, path]]:
        table = read_catalog(source, format)
        products = [product.model_copy(update=unshared) for product in (*table, *table)]
        assert (len(table), products) == (2, [MUG, JUG, MUG, JUG])


@pytest.mark.parametrize(("format", "name", "content"), FILES[3:], ids=range(3, len(FILES)))
def test_the_format_is_suggested(write, format, name, content):
    with pytest.raises(UserError, match=f"Use --catalog-format {format}$"):
        read_catalog(write(name, content))


def test_a_long_table_read_as_a_wide_one_is_pointed_out(write):
    assert "--catalog-format long" in read_catalog(write("a.csv", LONG)).report.remarks()[-1]


def test_a_variation_may_name_its_parent_by_number(write):
    text = "ID,Type,SKU,Name,Parent,Tags\n"
    text += '8,variation,,,id:7,\n7,variable,mug,Mug,,"a\\,b, c"\n9,,8,Jug,,\n'
    mug, jug = read_catalog(write("a.csv", text), "woocommerce")
    assert (mug.item_id, mug.aliases, mug.attributes) == ("mug", ["7"], {"tags": ["a,b", "c"]})
    assert (jug.item_id, jug.aliases) == ("8", ["9"])


def test_mapped_fields_and_attributes(write):
    path = write("a.csv", "sku,Parent,Farbe\nm1,5863.0,Blau\nm2,5863,Rot\n")
    with pytest.raises(UserError, match="--catalog-map item_id=sku"):
        read_catalog(path)
    table = read_catalog(
        path, mapping={"item_id": "parent", "aliases": "sku", "Color": "Farbe", "fit": "Pasform"}
    )
    assert list(table) == [
        Product(item_id="5863", aliases=["m1", "m2"], attributes={"color": ["Blau", "Rot"]})
    ]
    assert "--catalog-map found nothing at Pasform" in table.report.remarks()


def column(name, cells, **mapping):
    frame = pl.DataFrame({"item_id": range(len(cells)), name: cells})
    return [product.attributes.get(name, [None])[0] for product in read_catalog(frame, mapping=mapping)]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("price", ["24", "€ 5", "n/a", "1.5E+2"], [24, 5, None, 150]),
        ("price", ["1.299", "24,50"], [1299, 24.5]),
        ("price", ["1,299", "24.50"], [1299, 24.5]),
        ("price", [1.299, 3.0], [1.299, 3]),
        ("weight", [".5", "1.250"], [0.5, 1.25]),
        ("weight", [f"{n} kg" for n in range(20)], list(range(20))),
        ("size", [38, 40], ["38", "40"]),
        *[
            (name, cells, cells)
            for name, cells in [
                ("size", ["8.5", "9"]),
                ("doors", ["2", "4"]),
                ("price_band", ["$0 to $30", "$30 and up"]),
                ("storage", ["512 GB", "1 TB"]),
                ("paper", [f"A{n}" for n in range(20)]),
                ("part", [f"{n:05}" for n in range(20)]),
                ("category", [str(n) for n in range(20)]),
                ("label", ["NA", "None", "a,b", "null"]),
            ]
        ],
    ],
)
def test_which_columns_are_amounts(name, cells, values):
    assert column(name, cells) == values


def test_an_amount_with_two_readings_asks():
    with pytest.raises(UserError, match=r"line 2: price 1,299 may be 1299 or 1.299.*decimal=point"):
        column("price", ["999", "1,299"])
    assert column("price", ["999", "1,299"], decimal="point") == [999, 1299]


def test_json_is_read_as_the_catalogue_topic_is(write):
    products = [
        {
            "item_id": 1,
            "attributes": {"Price": "24.50", "tags": "a|b", "new": False, "doors": 0, "weight": float("nan")},
        },
        {"item_id": "bare"},
        {"item_id": "rich", "title": 1984, "attributes": {f"a{n}": [n, "x"] for n in range(500)}},
    ]
    table = read_catalog(write("a.jsonl", [*products, {"title": "?"}, {"item_id": "x", "available": "?"}]))
    assert list(table) == [Product.model_validate_json(json.dumps(product)) for product in products]
    assert next(iter(table)).attributes == {
        "price": ["24.50"],
        "tags": ["a|b"],
        "new": ["false"],
        "doors": [0],
    }
    assert table.report.dropped == {"item_id is missing": 1, "available should be true or false": 1}


@pytest.mark.parametrize(("format", "name", "content"), FILES, ids=range(len(FILES)))
def test_no_damage_gives_an_invalid_product_or_stops_a_file(write, damaged, format, name, content):
    found = batches(write(name, content), set(), Report())
    odd = damaged([record for batch in found for _, record in batch.records()])
    table = read_catalog(write("odd.jsonl", odd), format, {"decimal": "point"})
    assert table.report.kept + table.report.dropped.total() == len(odd)
    assert [Product.model_validate_json(product.model_dump_json()) for product in table] == list(table)
