"""Pins, boosts and blocks."""

import pytest

from facetstream.evaluation.evaluate import evaluate
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings, load_settings
from facetstream.sources.events import events_of, read_events
from tests import furniture
from tests.furniture import color_of, page
from tests.shops import START, Shopper, answer_all, check_log, ids, offered, shown

PRODUCTS = {one["item_id"]: Product.model_validate(one) for one in furniture.PRODUCTS}
LATER = read_events(furniture.visits(40, first=2000)).frame


@pytest.fixture
def ruled(furniture_model):
    return lambda sections={}, **rules: Recommender.load(furniture_model, Settings(rules=rules, **sections))


def changed(item_id, **fields):
    attributes = PRODUCTS[item_id].attributes | fields.pop("attributes", {})
    return {
        item_id: Product.model_validate(PRODUCTS[item_id].model_dump() | fields | {"attributes": attributes})
    }


def marked(entries):
    return [(place, one.item_id) for place, one in enumerate(entries, 1) if one.pinned]


def test_a_pin_takes_its_place_on_every_page_and_is_marked(ruled):
    pins = [{"item_id": "table-23", "position": 3}, {"item_id": "chair-22"}, {"item_id": "lamp-21"}]
    shopper = Shopper(shop := ruled(pins=pins))
    expected = [(1, "chair-22"), (2, "lamp-21"), (3, "table-23")]
    assert marked(shopper.do("visit").picks) == marked(shopper.do("cart", "sofa-1").complements) == expected
    assert marked(shopper.do("search", item_ids=page("table")).ranking) == [(3, "table-23")]
    answer = shopper.view("table-1")
    assert {one.item_id for group in answer.groups for one in group.items if one.pinned} == {
        name for _, name in expected
    }
    assert check_log(shop, PRODUCTS, events_of(LATER))


def test_a_pin_is_left_out_where_it_is_sold_out_blocked_or_in_the_cart(ruled):
    pins = [{"item_id": name, "pages": ["home"]} for name in ("table-23", "chair-22", "lamp-21")]
    shopper = Shopper(shop := ruled(pins=pins, block_items=["chair-22"]))
    assert marked(shopper.do("visit").picks) == [(1, "table-23"), (2, "lamp-21")]
    shop.update_catalog(changed("table-23", available=False))
    assert not marked(shopper.do("cart", "sofa-1").complements)
    assert marked(shopper.do("visit").picks) == [(1, "lamp-21")]
    shopper.do("cart", "lamp-21")
    assert "lamp-21" not in ids(shopper.do("visit").picks)


def test_rules_run_by_each_events_time_and_in_their_markets(ruled):
    when = {"from": START, "until": START + 1000}
    shop = ruled(
        pins=[{"item_id": "table-23", "markets": ["SE"], **when}],
        blocks=[{"item_ids": [furniture.TRENDING], **when}],
    )
    shop.update_catalog(changed("sofa-0", markets={"se": {"title": "Soffa"}}))
    events = [
        Event(session_id=f"{market}{time}", timestamp=START + time, type="visit", market=market)
        for market in ("se", None)
        for time in (-1, 0, 999, 1000)
    ]
    found = [(b"pinned" in json, furniture.TRENDING.encode() in json) for json in answer_all(shop, events)]
    assert found == [
        (False, True),
        (True, False),
        (True, False),
        (False, True),
        (False, True),
        (False, False),
        (False, False),
        (False, True),
    ]


def test_a_boost_lifts_and_a_factor_below_one_buries(ruled):
    shopper = Shopper(
        ruled(
            boosts=[
                {"values": {"color": "moss", "finish": ["Raw"]}, "factor": 1e6},
                {"item_ids": ["table-5"], "factor": 1e-6},
            ]
        )
    )
    assert {item_id[-3:] for item_id in ids(shopper.do("visit").picks)[:5]} <= {"-11", "-23"}
    assert "table-5" not in shown(shopper.view("table-1"))[:5]
    ranking = ids(shopper.do("search", item_ids=page("table")).ranking)
    assert set(ranking[:2]) == {"table-11", "table-23"} and "table-5" in ranking[-8:]


def test_a_block_by_value_applies_to_its_pages_alone(ruled):
    shopper = Shopper(ruled(blocks=[{"values": {"color": ["Navy"]}, "pages": ["product", "results"]}]))
    answer = shopper.view("table-1")
    assert "Navy" not in map(color_of, shown(answer)) and ("color", "Navy") not in offered(answer.journey)
    assert set(map(color_of, ids(shopper.do("search", item_ids=page("table")).ranking)[-6:])) == {"Navy"}
    assert "Navy" in map(color_of, ids(shopper.do("visit").picks))


def test_a_sale_beside_its_regular_price_is_known_and_is_a_filter_at_once(ruled):
    shopper = Shopper(shop := ruled(boosts=[{"values": {"on_sale": ["Yes"]}, "factor": 1e4}]))
    shop.update_catalog(
        changed("table-22", was_price=999) | changed("table-21", attributes={"on_sale": [False]})
    )
    shop.update_catalog(changed("table-23", sale={"price": 9, "until": START + 30_000}))
    answer = shopper.do("search", item_ids=page("table"))
    assert set(ids(answer.ranking)[:2]) == {"table-22", "table-23"}
    assert (answer.journey[0].attribute, answer.journey[0].value, answer.journey[0].text) == (
        "on_sale",
        "Yes",
        "On sale",
    )
    ranking = ids(shopper.do("search", item_ids=page("table")).ranking)
    assert ranking[0] == "table-22" and ranking[1] != "table-23"


def test_a_rule_may_go_by_what_training_never_saw_and_shows_nothing_private(ruled):
    boosts = [
        {"values": {"season": ["Spring"]}, "factor": 1e3},
        {"values": {"margin": ["High"]}, "factor": 1e5},
    ]
    shop = ruled(boosts=boosts)
    shop.update_catalog(
        changed("table-22", attributes={"season": ["spring"]})
        | changed("table-23", attributes={"margin": ["High"]})
    )
    answer = Shopper(shop).do("search", item_ids=page("table"))
    assert ids(answer.ranking)[:2] == ["table-23", "table-22"] and ("season", "spring") in offered(
        answer.journey
    )
    assert not any(b"margin" in (json or b"") for json in answer_all(shop, events_of(LATER)))


def test_a_rule_that_matches_nothing_is_reported_with_the_nearest_name(ruled):
    boosts = [{"values": {"color": ["Navvy", "red"], "finnish": ["Raw"]}, "factor": 2, "markets": ["se"]}]
    shop = ruled(boosts=boosts, pins=[{"item_id": "sofa_1"}, {"item_id": "sofa-2"}])
    assert [sentence.partition("has.")[2] for sentence in shop.shop.unmatched_rules()] == [
        " Did you mean 'sofa-1'?",
        " Did you mean 'Navy'?",
        " Did you mean 'finish'?",
        "",
    ]


@pytest.mark.parametrize(
    "rules",
    [
        {"boosts": [{"factor": 2}]},
        {"boosts": [{"item_ids": ["a"], "factor": 0}]},
        {"pins": [{"item_id": "a", "pages": ["checkout"]}]},
        {"pins": [{"item_id": "a", "from": "2027-11-30", "until": "2027-11-26"}]},
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rules):
    with pytest.raises(UserError, match="rules"):
        load_settings({"rules": rules}, {})


def test_evaluate_shows_what_a_campaign_costs_before_it_runs(ruled):
    shop = ruled(
        {"learning": {"enabled": False}},
        blocks=[{"values": {"category": ["Cushions"]}, "pages": ["cart"], "from": "2090-01-01"}],
    )
    effects = evaluate(shop, LATER).rules
    assert effects["complement_hit"].high < 0 and effects["alternatives_hit"].value == 0
    assert not evaluate(ruled({"learning": {"enabled": False}}), LATER).rules
