"""Results, the cart and home."""

import polars as pl
import pytest

from facetstream.recommender import PastEvent, Recommender
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from tests import furniture
from tests.furniture import TRENDING, color_of, page
from tests.shops import Shopper, answer_all, check_log, ids, offered, shown, trained

PRODUCTS = {one["item_id"]: Product.model_validate(one) for one in furniture.PRODUCTS}
LATER = events_of(read_events(furniture.visits(40, first=2000)).frame)


@pytest.fixture
def shop(furniture_model):
    return Recommender.load(furniture_model, Settings())


def kinds(entries):
    return [item_id.split("-")[0] for item_id in ids(entries)]


def now(shopper, name):
    past = PastEvent.for_page(shopper.session_id, shopper.session, name)
    return past and shopper.recommender.answer_again([past]).recommendations()[0]


def test_every_page_keeps_the_contract_whatever_shares_its_batch(furniture_model):
    def load():
        return Recommender.load(furniture_model, Settings())

    assert set(load().model.manifest.features) >= {"results", "narrowing", "complements", "picks"}
    pages = {"product", "results", "cart", "home"}
    assert {answer.page for answer in check_log(load(), PRODUCTS, LATER, pages)} == pages
    assert answer_all(load(), LATER) == answer_all(load(), LATER, batch=1)


def test_an_answer_as_data_is_its_json(shop):
    shopper = Shopper(shop)
    assert now(shopper, "product") is now(shopper, "results") is None
    for kind in "view", "cart", "search", "visit":
        answer = shopper.do(kind, "sofa-1", item_ids=page("lamp"), filters={"color": "Red"})
        assert now(shopper, answer.page) == answer


@pytest.mark.parametrize("viewed", ["table-1", "table-2"])
def test_results_follow_the_sessions_taste(shop, viewed):
    shopper = Shopper(shop)
    shopper.view(viewed, f"table-{int(viewed[-1]) + 4}")
    answer = shopper.do("search", item_ids=page("table"))
    assert {color_of(item_id) for item_id in ids(answer.ranking)[:4]} == {color_of(viewed)}
    assert ("color", color_of(viewed)) in offered(answer.journey)[:2]


def test_unknown_results_keep_their_place_and_unavailable_ones_go_last(shop):
    shop.update_catalog(
        {"table-1": PRODUCTS["table-1"].model_copy(update={"available": False, "aliases": ["t1"]})}
    )
    shopper = Shopper(shop)
    shopper.view("table-5")
    ranking = ids(shopper.do("search", item_ids=["table-0", "new", "t1", *page("table")[2:]]).ranking)
    assert (ranking[1], ranking[-1], color_of(ranking[0])) == ("new", "t1", "Navy")


def test_only_the_first_thousand_are_reordered_and_the_answer_stays_one_message(shop):
    shopper, unknown = Shopper(shop), [f"u{n}" for n in range(1000)]
    shopper.view("table-5")
    assert ids(shopper.do("search", item_ids=[*unknown, *page("table")]).ranking) == [
        *unknown,
        *page("table"),
    ]
    long = [f"{n:0100}" for n in range(5000)]
    assert ids(shopper.do("search", item_ids=long).ranking) == long[:1000]
    assert sum(len(str(entry)) for entry in shopper.session.entries) < 40_000


def test_a_sofa_goes_with_a_cushion_and_a_chair_with_a_chair(shop):
    shopper = Shopper(shop)
    for answer in shopper.view("sofa-1"), shopper.do("cart", "sofa-1"):
        best = answer.complements[0]
        assert (best.item_id, best.because) == ("cushion-1", "sofa-1")
        assert best.explanation == 'Often bought with Navy "sofa" no. 1'
        assert not {"sofa", "ship"} & set(kinds(answer.complements))
    assert kinds(Shopper(shop).do("cart", "chair-2").complements)[0] == "chair"


def test_complements_are_of_the_whole_cart_as_it_is_now(shop):
    shopper = Shopper(shop)
    shopper.do("cart", "sofa-1")
    assert {"cushion-1", "cushion-2"} <= set(ids(shopper.do("cart", "sofa-2").complements)[:3])
    assert {one.because for one in shopper.do("cart_remove", "sofa-1").complements} == {"sofa-2", None}
    assert shopper.do("purchase", "cushion-2") is None
    shopper.view(*page("lamp"), *page("table"), *page("chair"))
    answer = now(shopper, "cart")
    assert "cushion-2" not in ids(answer.complements) and "sofa" not in kinds(answer.complements)
    assert answer.sequence == shopper.session.sequence == 76


def test_a_new_product_borrows_its_complements_and_claims_no_orders(shop):
    shop.update_catalog({"new": PRODUCTS["sofa-3"].model_copy(update={"item_id": "new"})})
    for answer in Shopper(shop).view("new"), Shopper(shop).do("cart", "new"):
        best = answer.complements[0]
        assert (kinds([best]), best.because, best.explanation) == (
            ["cushion"],
            None,
            "Chosen with similar products",
        )


def test_a_reason_follows_the_title_and_the_shops_words(furniture_model):
    shop = Recommender.load(
        furniture_model, Settings(wording={"reasons": {"bought_with": "{title} \\ {title}"}})
    )
    for title, words in ("A & B", "A & B \\ A & B"), (None, "Often bought together"):
        shop.update_catalog({"sofa-1": PRODUCTS["sofa-1"].model_copy(update={"title": title})})
        assert Shopper(shop).do("cart", "sofa-1").complements[0].explanation == words


def test_home_shows_what_is_trending_and_then_the_sessions_taste(shop):
    shopper = Shopper(shop)
    first = now(shopper, "home")
    assert (first.picks[0].item_id, first.picks[0].explanation) == (TRENDING, "Popular with other shoppers")
    assert len(first.picks) == 10 and len(set(kinds(first.picks))) > 2 and first.journey
    shopper.view("chair-2", "chair-6")
    best = shopper.do("visit").picks[0]
    assert (kinds([best]), color_of(best.item_id), best.explanation) == (
        ["chair"],
        "Sand",
        "Like what you looked at",
    )


def test_a_shelf_is_filled_when_all_that_was_popular_has_gone(shop):
    shop.replace_catalog(one.model_copy(update={"item_id": f"new {name}"}) for name, one in PRODUCTS.items())
    picks = Shopper(shop).do("visit").picks
    assert len(picks) == 10 and {one.explanation for one in picks} == {"You may also like"}


def test_other_pages_cost_a_session_none_of_its_products(shop):
    def answer(with_pages):
        shopper = Shopper(shop)
        for item_id in [*page("lamp"), *page("table")]:
            if with_pages:
                shopper.do("search", item_ids=page("sofa"), timestamp=shopper.time)
                shopper.time -= 20_000
            shopper.view(item_id)
        return [entry[3] for entry in shopper.session.entries if entry[3]]

    assert answer(True) == answer(False) and len(answer(True)) == 48


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first") / "model"
    trained(folder, furniture.PRODUCTS, None)
    return folder


def test_a_catalogue_alone_answers_every_page(first_day):
    shop = Recommender.load(first_day, Settings())
    assert len(Shopper(shop).do("visit").picks) == 10
    assert ids(Shopper(shop).do("search", item_ids=page("lamp")).ranking) == page("lamp")
    shopper = Shopper(shop)
    assert [name[:4] for name in shown(shopper.view("sofa-1"))[:3]] == ["sofa"] * 3
    assert ids(shopper.do("search", item_ids=[*page("lamp")[:8], "sofa-5"]).ranking).index("sofa-5") < 3
    assert {one.explanation for one in shopper.do("cart", "sofa-1").complements} == {"You may also like"}
    assert check_log(shop, PRODUCTS, LATER)


def test_a_filter_counts_on_every_later_page_even_for_a_model_that_never_saw_one(first_day):
    shopper = Shopper(Recommender.load(first_day, Settings()))
    shopper.do("search", filters={"color": "Moss"})
    assert color_of(shopper.do("search", item_ids=page("lamp")).ranking[0].item_id) == "Moss"
    home = shopper.do("visit")
    assert color_of(home.picks[0].item_id) == "Moss" and offered(home.journey)[0] == ("color", "Moss")
    assert ("color", "Moss") in offered(shopper.view("sofa-0").journey)[:5]


@pytest.mark.parametrize("types", [["cart", "purchase"], ["purchase"]])
def test_orders_alone_teach_complements_and_make_nothing_similar(tmp_path, types):
    catalog = [{"item_id": one["item_id"], "title": one["title"]} for one in furniture.PRODUCTS]
    orders = furniture.visits(600).filter(pl.col("type").is_in(types), pl.col("item_id") != "sofa-21")
    shop = trained(tmp_path / "model", catalog, orders)
    assert Shopper(shop).do("cart", "sofa-5").complements[0].item_id == "cushion-1"
    assert shop.model.manifest.learned.labels == "none" and not shop.model.neighbours.signals[..., :2].any()


def test_pairs_of_purchases_are_complements_and_three_make_a_reason(tmp_path):
    rows = [("sofa-0", "lamp-9", "co_purchase")] * 3 + [("table-4", "sofa-0", "co_purchase")] * 2
    pairs = pl.DataFrame(rows, ["item_id", "other_id", "relation"], orient="row")
    answer = Shopper(trained(tmp_path / "model", furniture.PRODUCTS, None, pairs=pairs)).view("sofa-0")
    assert [(one.item_id, one.because) for one in answer.complements] == [
        ("lamp-9", "sofa-0"),
        ("table-4", None),
    ]
