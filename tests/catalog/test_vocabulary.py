import math

import pytest

from facetstream.catalog.catalog import Catalog
from facetstream.catalog.vocabulary import Value
from facetstream.schemas.product import Facet, Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.facets import choose_facets


def catalog_of(name, values, edges=()):
    products = [Product(item_id=f"p{n}", attributes={name: [value]}) for n, value in enumerate(values)]
    return Catalog.of(products, [Facet(name=name, edges=edges)])


def chosen_catalog(values):
    products = [Product(item_id=f"p{n}", attributes={"sort": value}) for n, value in enumerate(values)]
    return Catalog.of(products, choose_facets(products, AttributeSettings()).used)


def test_spellings_of_one_value_become_the_commonest():
    vocabulary = catalog_of("color", ["NAVY", "Navy", "navy ", "Navy", "Größe", "GRÖSSE", "Größe"]).vocabulary
    assert [value.text for value in vocabulary.values[1:]] == ["Navy", "Größe"]


@pytest.mark.parametrize(
    "spellings",
    [
        ["Navy Blue", "navy  blue", "Navy-Blue", "Navy - Blue", "Ｎａｖｙ\u3000Ｂｌｕｅ"],
        ["Écru", "Ecru", "E\u0301cru"],
        ["128 GB", "128GB"],
        ["Salt & Oak", "Salt &amp; Oak"],
    ],
)
def test_spellings_that_mean_the_same_are_one_value(spellings):
    assert len(chosen_catalog(spellings).vocabulary) == 2


@pytest.mark.parametrize(
    "values",
    [["pâte", "pâté"], [["Rose", "Rosé"], "Rose"], ["-10 °C", "10 °C"], ["カキ", "カギ"], ["мой", "мои"]],
)
def test_words_that_plainly_differ_stay_apart(values):
    assert len(chosen_catalog(values).vocabulary) == 3


def test_a_range_holds_its_lower_bound_and_not_its_upper():
    vocabulary = catalog_of("price", [9.99, 10, 19.99, 20], edges=[10, 20]).vocabulary
    assert [(value.low, value.high) for value in vocabulary.values[1:]] == [(None, 10), (10, 20), (20, None)]


@pytest.mark.parametrize(
    ("text", "rank"),
    [
        ("$25 to $50", 25),
        ("$1,000 and up", 1000),
        ("Under 10 kg", -math.inf),
        ("2.5-4 m", 2.5),
        ("400+", 400),
    ],
)
def test_a_band_that_the_shop_cut_is_ordered(text, rank):
    assert Value(0, text).rank == rank


@pytest.mark.parametrize("text", ["v394", "W:32/L:34", "2024-03-01", "501", "Navy", "AB12-34", "X1-X2"])
def test_other_text_has_no_order(text):
    assert math.isnan(Value(0, text).rank)


def test_an_attribute_is_ordered_only_if_all_its_values_are():
    assert all(map(math.isnan, catalog_of("age", ["2-4", "5-7", "Adult"]).vocabulary.ranks))


def test_a_products_own_id_wins_over_anothers_alias():
    catalog = Catalog.of([Product(item_id="a", aliases=["b", "c"]), Product(item_id="b")], [])
    assert [catalog.item_ids[catalog.rows[name]] for name in "abc"] == ["a", "b", "a"]
