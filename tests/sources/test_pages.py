"""Which pages the data supports."""

import polars as pl
import pytest

from facetstream.schemas.product import Product
from facetstream.sources.events import read_events
from facetstream.sources.pages import evidence_in, page_facts

T = 1_767_225_600_000
PRODUCTS = [Product(item_id="mug", title="Mug", aliases=["M-1", "M-2"])]
PRODUCTS += [Product(item_id=name) for name in ("jug", "pot", "cup")]


def log(*sessions):
    """Each session is its steps, such as `view:mug` or `search:mug|jug`. The sessions interleave."""
    rows = [
        (str(number), T + time, kind, *((None, ids) if kind == "search" else (ids, None)))
        for number, steps in enumerate(sessions)
        for time, (kind, _, ids) in enumerate(step.partition(":") for step in steps.split())
    ]
    columns = ["session_id", "timestamp", "type", "item_id", "item_ids"]
    return read_events(pl.DataFrame(rows, columns, orient="row")).frame


def pages(events=None, pairs=None, products=PRODUCTS):
    pairs = pairs and pl.DataFrame(pairs, ["item_id", "other_id", "relation"], orient="row")
    return page_facts(evidence_in(products, events, pairs))


def supports(facts):
    return [verdict["support"] for verdict in facts.values()]


def test_a_catalogue_alone_gives_every_page_a_basic_answer_and_a_next_step():
    facts = pages()
    assert list(facts) == ["product", "results", "cart", "home"] and supports(facts) == ["basic"] * 4
    assert all(verdict["advice"] for verdict in facts.values())
    assert "3 products without one" in facts["product"]["advice"][1]


@pytest.mark.parametrize(("products", "share"), [(PRODUCTS, 0.5), (None, 2 / 3)])
def test_orders_alone_support_the_cart_and_the_home_page(products, share):
    facts = pages(log(*["purchase:mug purchase:jug"] * 1000, "purchase:pot"), products=products)
    assert supports(facts) == ["basic", "basic", "good", "good"]
    assert (facts["cart"]["sessions"], facts["cart"]["with_partner"]) == (1000, share)


def test_variants_unknown_products_and_removals_make_no_second_product():
    sessions = [
        "view:M-1 view:M-2 view:gone cart:M-1 purchase:M-2 cart_remove:jug",
        "visit view:mug view:jug",
    ]
    facts = pages(log(*sessions, "visit"))
    assert supports(facts) == ["thin", "basic", "basic", "thin"]
    assert (facts["product"]["sessions"], facts["home"]["sessions"], facts["home"]["visits"]) == (1, 2, 2)


def test_a_result_page_counts_where_its_next_view_is_of_a_result():
    sessions = [
        "search:M-1|M-2|jug cart:pot view:mug",
        "search:mug|jug view:pot view:mug",
        "search:mug search:jug view:mug",
        "view:mug search:mug",
    ]
    results = pages(log(*sessions))["results"]
    assert (results["result_pages"], results["clicked_pages"]) == (5, 1)


@pytest.mark.parametrize(("count", "support"), [(99, "basic"), (100, "good")])
def test_few_result_pages_leave_the_order_to_the_product_pages_model(count, support):
    results = pages(log(*["search:mug|jug view:jug"] * count))["results"]
    assert results["support"] == support
    assert ("product page's model" in results["summary"]) == (support == "basic")


def test_pairs_count_for_their_own_page():
    pairs = [("M-1", "jug", "co_purchase"), ("M-1", "M-2", "co_purchase"), ("pot", "gone", "co_purchase")]
    facts = pages(pairs=[*pairs, ("pot", "cup", "co_view")])
    assert (facts["product"]["pairs"], facts["cart"]["pairs"], facts["cart"]["with_partner"]) == (1, 1, 0.5)
