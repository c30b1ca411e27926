from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from facetstream.answers.phrases import Phrases
from facetstream.catalog.catalog import Catalog
from facetstream.models.ex3.explain.assignment import assign_once_each, solve_linear_program
from facetstream.models.ex3.explain.groups import fill_groups
from facetstream.models.ex3.explain.headings import GroupLimits, HeadingTables, Pool, choose_headings
from facetstream.models.ex3.neighbours import Neighbours
from facetstream.schemas.product import Facet, Product
from facetstream.schemas.settings.serving import GroupSettings
from facetstream.schemas.settings.wording import Wording

seeded = settings(derandomize=True, deadline=None, max_examples=120)


def utilities(candidates, groups):
    shapes = st.tuples(st.integers(1, candidates), st.integers(1, groups))
    return arrays(
        np.float32, shapes, elements=st.just(0) | st.integers(1, 64).map(lambda n: n / 64), fill=st.nothing()
    )


def total(worth, chosen, size, repeats):
    assert chosen.sum(0).max() <= size and chosen.sum(1).max() <= repeats and worth[chosen].all()
    return worth[chosen].sum()


@seeded
@given(utilities(4, 3), st.integers(1, 2), st.integers(1, 3))
def test_the_linear_program_equals_brute_force(worth, size, repeats):
    members = [list(some) for count in range(size + 1) for some in combinations(range(len(worth)), count)]
    most = max(
        sum(worth[group, number].sum() for number, group in enumerate(groups))
        for groups in product(members, repeat=worth.shape[1])
        if np.bincount([c for group in groups for c in group], minlength=1).max() <= repeats
    )
    assert total(worth, solve_linear_program(worth, size, repeats), size, repeats) == most


@seeded
@given(utilities(30, 6), st.integers(1, 5))
def test_the_fast_assignment_equals_the_linear_program(worth, size):
    fast = assign_once_each(worth[None], size)[0]
    assert total(worth, fast, size, 1) == total(worth, solve_linear_program(worth, size, 1), size, 1)


def explain(pivot, candidates, importances=None, similar=-1):
    """Explanations with their members, for candidates of falling relevance."""
    facets = [Facet(name=name, edges=[20, 40, 60] if isinstance(pivot[name], int) else []) for name in pivot]
    products = [Product(item_id=str(n), attributes=one) for n, one in enumerate([pivot, *candidates])]
    catalog, count = Catalog.of(products, facets), len(candidates)
    vocabulary, items = catalog.vocabulary, np.arange(2, 2 + count, dtype=np.int32)
    phrases, neighbours = Phrases(vocabulary, Wording()), Neighbours.empty(len(catalog), count, len(pivot))
    neighbours.items[1], neighbours.importances[1] = items, importances or 255
    every = np.ones(len(vocabulary), bool)
    by_value = (
        vocabulary.attributes,
        vocabulary.leaves,
        vocabulary.ranks,
        0 * every.astype("f4"),
        every,
        every,
    )
    tables = HeadingTables(catalog.values, *by_value, phrases.texts, phrases.meanings, len(facets))
    pool = Pool(items[None], np.linspace(0.1, 0.05, count, dtype=np.float32)[None], np.array([similar]))
    headings = choose_headings(np.array([1], np.int32), pool, neighbours, tables, GroupLimits(5, 5, 1, True))
    groups = fill_groups(pool, headings, GroupSettings())
    return {
        phrases.heading(heading)["explanation"]: sorted(row[row > 0] - 1)
        for heading, row in zip(groups.headings[0], groups.items[0], strict=True)
        if row.any()
    }


def test_an_attribute_on_which_all_candidates_match_the_pivot_sinks():
    pivot, brand_first = {"brand": "Fernway", "color": "Navy"}, [255, 40]
    alike = [{"brand": "Fernway", "color": color} for color in ("Navy", "Rust", "Rust")]
    assert explain(pivot, alike, brand_first) == {"Also in Navy": [1], "Similar, in Rust": [2, 3]}
    mixed = explain(pivot, [*alike, {"brand": "Highfold", "color": "Rust"}], brand_first)
    assert next(iter(mixed.items())) == ("More from Fernway", [1, 2, 3])


def test_twins_still_get_a_group_when_nothing_else_could_be_said():
    assert explain({"brand": "Fernway"}, [{"brand": "Fernway"}] * 2) == {"More from Fernway": [1, 2]}


@pytest.mark.parametrize("prices", [[50, 5, 25, 70], ["$40 to $60", "Under $20", "$20 to $40", "$60 and up"]])
def test_an_ordered_attribute_says_which_way(prices):
    pivot, *candidates = ({"price": price} for price in prices)
    assert explain(pivot, candidates) == {
        "Similar, at a lower price": [1, 2],
        "Similar, at a higher price": [3],
    }


def test_another_value_means_that_none_is_shared():
    candidates = [{"size": sizes} for sizes in (["M", "L"], ["XL"], ["XS"])]
    assert explain({"size": ["S", "M"]}, candidates)["Similar, in another size"] == [2, 3]


def test_two_attributes_never_give_one_explanation():
    pivot = {"color": "Navy", "material": "Wool"}
    groups = explain(pivot, [{"color": "Olive"}, {"material": "Olive"}])
    assert groups == {"Similar, in Olive": [1], "Similar, in another material": [2]}


def test_a_heading_names_the_last_step_of_a_category():
    assert explain({"category": "Home > Rugs"}, [{"category": "Home > Lamps"}]) == {"Related, in Lamps": [1]}


def test_a_category_of_the_same_name_is_not_another():
    categories = ["Women > Tees", "Home > Rugs", "Home > Lamps"]
    groups = explain({"category": "Men > Tees"}, [{"category": one} for one in categories])
    assert groups["Related, from another category"] == [2, 3]


def test_only_products_that_are_like_the_pivot_are_called_similar():
    candidates = [{"color": color} for color in ("Rust", "Olive")]
    groups = explain({"color": "Navy"}, candidates, similar=0b01)
    assert [members for words, members in groups.items() if words.startswith("Similar")] in ([], [[1]])
    assert [2 in members for words, members in groups.items() if words.startswith("Other ideas, in ")] == [
        True
    ]


def test_no_two_headings_name_the_same_thing():
    pivot = {"type": "Ring", "tags": "Rings", "category": "Men > Rings"}
    groups = explain(pivot, [pivot] * 12 + [{"category": "Women > Rings"}])
    assert sum("Ring" in words for words in groups) == 1
