import random

import polars as pl
import pytest

from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.catalog import read_catalog


def names(table):
    return {name for product in table for name in product.attributes}


def shop(price="price", **columns):
    """Each column is a function of a product's price and of chance."""
    chance = random.Random(1)
    prices = [round(chance.lognormvariate(4, 0.7), 2) for _ in range(200)]
    made = {name: [make(one, chance) for one in prices] for name, make in columns.items()}
    return pl.DataFrame({"item_id": range(200), price: prices} | made)


INTERNAL = """cost unitCost margin_pct Supplier supplier_name Einkaufspreis EK-Preis Lieferant prix_d'achat
Marge fournisseur Coût proveedor precio_de_compra fornitore inköpspris leverantör inkoopprijs marża
原価 供应商 Себестоимость custom_label_2 stock _sync internal_notes units_sold"""
PUBLIC = "costume shelf_life paper_stock vendor internal_storage Marke matière neckline sale pattern"


@pytest.mark.parametrize("name", INTERNAL.split())
def test_a_column_is_internal_by_its_name(name):
    table = read_catalog(shop(**{name: lambda _, chance: chance.choice("AB")}))
    assert (names(table), table.held_back) == ({"price"}, {name.lower(): "internal, by its name"})


@pytest.mark.parametrize("name", PUBLIC.split())
def test_a_name_that_only_resembles_one_is_shown(name):
    assert not read_catalog(shop(**{name: lambda _, chance: chance.choice("AB")})).held_back


@pytest.mark.parametrize("price", ["price", "Preis", "retail price"])
def test_an_amount_below_the_price_is_held_back_whatever_its_name(price):
    frame = shop(
        price,
        x1=lambda paid, chance: round(paid * chance.uniform(0.25, 0.7), 2),
        as_text=lambda paid, _: f"{paid * 0.4:.2f} EUR",
        weight=lambda paid, chance: round(paid * chance.lognormvariate(-2, 0.5), 1),
        rating=lambda _, chance: chance.uniform(1, 5),
        watts=lambda paid, _: paid * 12,
    )
    assert set(read_catalog(frame).held_back) == {"x1", "as_text"}


def test_the_price_is_not_held_back_for_following_a_higher_one():
    assert not read_catalog(shop(msrp=lambda paid, _: paid * 1.3)).held_back


def test_the_settings_decide_in_the_end():
    frame = shop(cost=lambda paid, _: paid / 2, Größe=lambda *_: "M")
    table = read_catalog(frame, attributes=AttributeSettings(include=["Cost"], exclude=["GRÖSSE"]))
    assert (names(table), table.held_back) == ({"price", "cost"}, {"größe": "excluded by the settings"})


def test_a_models_lists_are_kept_unless_they_are_overruled():
    trained = AttributeSettings(include=["model"], exclude=["cost", "shelf"])
    both = AttributeSettings(include=["shelf"], exclude=["model"]).over(trained)
    assert [both.includes(name) for name in ("shelf", "model", "cost")] == [True, False, False]
    assert both.exclude == ["cost", "model"]


MARKED = {
    "merchant": ("id,availability,price,custom_label_0\na,in stock,5 EUR,slow seller\n", "custom_label_0"),
    "woocommerce": (
        "SKU,Regular price,Attribute 1 name,Attribute 1 value(s),Attribute 1 visible\na,5,Aisle,Back,0\n",
        "aisle",
    ),
    "shopify": ("Handle,Variant Price,Sync (product.metafields.acme_feeds.sync)\na,5,failed\n", "sync"),
    "magento": ("sku,price,additional_attributes\na,5,ts_packaging_type=Box\n", "ts_packaging_type"),
}


@pytest.mark.parametrize("format", MARKED)
def test_what_a_format_marks_as_internal_is_left_out_unless_included(write, format):
    text, name = MARKED[format]
    table = read_catalog(write("a.csv", text), format)
    assert (names(table), list(table.held_back)) == ({"price"}, [name])
    assert name in names(read_catalog(write("a.csv", text), format, {}, AttributeSettings(include=[name])))


def test_apps_tags_are_left_out_and_the_shops_own_stay(write):
    tags = "Gold, _hide, badge:new, YGroup_rings, algolia-ignore, high margin, Gift for her, 1:18 scale"
    [ring] = read_catalog(write("a.csv", f'Handle,Tags\nring,"{tags}"\n'), "shopify")
    assert ring.attributes == {"tags": ["Gold", "Gift for her", "1:18 scale"]}
