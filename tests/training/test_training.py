import numpy as np
import polars as pl
import pytest

from facetstream.counts.log import Log
from facetstream.demo.shop import Shop
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import events_of, read_events
from facetstream.training.labels import substitutes
from tests.shops import Shopper, briefly, check_answer, check_log, shown, trained

SHOP = Shop(90)
EVENTS, LATER = SHOP.visits(300), events_of(read_events(SHOP.visits(15)).frame)
PRODUCTS = {product.item_id: product for product in read_catalog(SHOP.catalog)}


def answers(recommender):
    found = check_log(recommender, PRODUCTS, LATER)
    assert all(answer.journey and answer.groups for answer in found)
    return found


@pytest.mark.parametrize(
    "options",
    [
        {
            "attribert": {
                "attribute_names": False,
                "tokens": "value",
                "mask_probability": 0.3,
                "product_ids": False,
            },
            "extract": {"loss": "hinge", "hidden": [64, 64], "candidates": 30, "labels": "substitutes"},
            "adn": {"hints": False, "temperature": "(1+freq)^2", "mask_value": 0},
        },
        {
            "attribert": {"sessions": "purchased", "mask_probability": 0.3, "layers": 1},
            "adn": {"attention": "plain"},
        },
        {"signals": "counts"},
        {"signals": "networks", "adn": {"temperature": 2}},
    ],
    ids=["as published", "purchased and plain", "counts", "networks"],
)
def test_every_option_trains_a_model_that_keeps_the_contract(tmp_path, options):
    recommender = trained(tmp_path / "m", SHOP.catalog, EVENTS, briefly(**options))
    learned = recommender.model.manifest.learned
    assert all(answer.decision for answer in answers(recommender))
    assert learned.labels == options.get("extract", {}).get("labels", "co_views")


def test_without_titles_or_purchases_the_decision_is_empty(tmp_path):
    recommender = trained(tmp_path / "m", SHOP.catalog.drop("title"), EVENTS.filter(type="view"))
    assert not any(answer.decision for answer in answers(recommender))


def test_pairs_alone_are_enough(tmp_path):
    pairs = EVENTS.select(
        "item_id", other_id=pl.col("item_id").shift().over("session_id"), relation=pl.lit("co_view")
    )
    recommender = trained(tmp_path / "m", SHOP.catalog, None, pairs=pairs.drop_nulls())
    alike = [
        PRODUCTS[item_id].attributes["category"] == PRODUCTS[answer.pivot].attributes["category"]
        for answer in answers(recommender)
        for item_id in shown(answer)[:3]
    ]
    assert np.mean(alike) > 0.5


@pytest.mark.parametrize("events", [1, 9])
def test_a_few_events_are_enough(tmp_path, events):
    assert answers(trained(tmp_path / "m", SHOP.catalog, EVENTS.head(events)))


def test_the_seed_decides_the_model_and_repeats_or_order_do_not(tmp_path):
    def version(name, events, seed):
        return trained(tmp_path / name, SHOP.catalog, events, briefly(seed=seed)).version

    # Events of one moment are counted in the order in which they come, so these have none.
    tidy = EVENTS.unique("timestamp", keep="first", maintain_order=True)
    untidy = pl.concat([tidy, tidy]).sort("session_id", maintain_order=True)
    assert version("a", tidy, 1) == version("b", untidy, 1) != version("c", tidy, 2)


def test_odd_products_and_values_get_answers(tmp_path):
    texts = ["W:32/L:34", "a,b", "None", "NA", "Größe", 'say "{value}" \\ <b>', "日本"]
    odd = [
        {"item_id": f"{text}!", "attributes": {"size": text, "fit": texts[n % 2]}}
        for n, text in enumerate(texts)
    ]
    odd += [{"item_id": f"{text}?", "attributes": {"size": [text, "M"]}} for text in texts]
    crowded = {f"feature {n}": ["yes", "no"][n % 2] for n in range(500)}
    odd += [{"item_id": "bare"}, {"item_id": "crowded", "attributes": crowded}]
    odd += [{"item_id": f"crowded {n}", "attributes": crowded | {f"feature {n}": "maybe"}} for n in range(3)]
    names = [one["item_id"] for one in odd]
    events = pl.DataFrame(
        {"session_id": [f"s{n // 5}" for n in range(95)], "item_id": names * 5}
    ).with_columns(timestamp=pl.int_range(pl.len()) + 1_700_000_000, type=pl.lit("view"))
    recommender = trained(tmp_path / "m", odd, events)
    products = {product.item_id: product for product in map(Product.model_validate, odd)}
    for name in names:
        answer = Shopper(recommender).view(name, name)
        check_answer(answer, products, [name])
        assert answer.pivot == name and answer.sequence == 2 and answer.journey and answer.groups


def test_a_log_that_hardly_matches_is_refused(tmp_path):
    with pytest.raises(UserError, match="do not fit"):
        trained(tmp_path / "m", SHOP.catalog, EVENTS.with_columns(pl.col("item_id") + "x"))
    assert not list(tmp_path.iterdir())


def test_substitutes_are_bought_after_viewing_but_not_bought_together():
    sessions = [[(1, 1), (2, 1), (2, 3)], [(3, 1), (4, 1), (3, 3), (4, 3)], [(5, 1), (6, 1)]]
    items, kinds = np.array([event for session in sessions for event in session]).T
    log = Log(items, kinds, 0 * items, kinds > 1, np.array([3, 4, 2]), np.zeros(3))
    found = substitutes(log, 7, np.zeros((0, 2), int))
    assert list(zip(*found.nonzero(), strict=True)) == [(1, 2)]
