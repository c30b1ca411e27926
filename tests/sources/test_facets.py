from bisect import bisect_right
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.facets import choose_facets
from facetstream.sources.ranges import MOST_RANGES, round_edges

PRODUCTS = [
    Product(
        item_id=str(n),
        attributes={
            "color": ["Navy", "Red"][n % 2],
            "category": "Home & Garden > Kitchen & Dining > Tableware > Drinkware > Coffee & Tea Cups",
            "brand_id": f"b{n % 7}",
            "price": n + 0.99,
            "photo": f"https://example.com/{n % 3}",
            "blurb": f"A very fine thing that you will want to keep for {n % 3} years",
            "gtin": 4000000000000 + n,
            "serial": f"x{n}",
            "updated": "2025-03-04 12:00",
        },
    )
    for n in range(100)
]


def test_what_is_no_filter_is_skipped_with_its_reason():
    choice = choose_facets(PRODUCTS, AttributeSettings())
    assert [facet.name for facet in choice.used] == ["brand_id", "category", "color", "price"]
    assert choice.used[-1].edges == [10, 25, 40, 50, 60, 75, 90]
    assert choice.skipped == {
        "blurb": "free text",
        "gtin": "ids",
        "photo": "URLs",
        "serial": "nearly every product has its own value",
        "updated": "times",
    }


def test_a_small_shop_keeps_attributes_whose_values_all_differ():
    assert "serial" not in choose_facets(PRODUCTS[:8], AttributeSettings()).skipped


def test_settings_override_the_choice():
    choice = choose_facets(PRODUCTS, AttributeSettings(include=["Serial"], exclude=["color", "colour"]))
    assert [facet.name for facet in choice.used] == ["brand_id", "category", "price", "serial"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e100, 1e100) | st.integers(-3, 30).map(float), min_size=1))
def test_no_range_is_empty(numbers):
    edges = round_edges(Counter(numbers))
    assert {bisect_right(edges, number) for number in numbers} == set(range(len(edges) + 1))
    assert bool(edges) == (len(set(numbers)) > 1)
    assert len(edges) < MOST_RANGES
