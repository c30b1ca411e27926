"""One model for every market."""

import random

import orjson
import pytest

from facetstream.recommender import PastEvent, Recommender
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import Session
from tests import furniture
from tests.furniture import page
from tests.shops import START, Shopper, answer_all, briefly, check_log, ids, shown, trained

LATER = events_of(read_events(furniture.visits(25, first=2000)).frame)


def listed(number, product):
    """Sweden has its own prices, in no order of the base's, and its own colours. Germany lacks the lamps."""
    sweden = {
        "title": f"Möbel {number}",
        "currency": "SEK",
        "available": number % 5 > 0,
        "attributes": {"price": 300 + number * 3719 % 9000} | ({"color": "Blå"} if number % 3 == 0 else {}),
    }
    germany = {"available": False} if product["item_id"].startswith("lamp") else {"title": f"Stück {number}"}
    links = {"url": f"https://shop.test/{number}", "image": f"/{number}.jpg", "currency": "EUR"}
    return product | links | {"markets": {"SE": sweden, "de": germany}}


LISTED = [listed(number, product) for number, product in enumerate(furniture.PRODUCTS[:-1])]
PRODUCTS = {one["item_id"]: Product.model_validate(one) for one in LISTED}


def as_in(market, products=PRODUCTS):
    def merged(product):
        own = product.markets[market].model_dump() if market in product.markets else {}
        return Product.model_validate(
            product.model_dump() | own | {"attributes": product.attributes | own.get("attributes", {})}
        )

    return {item_id: merged(product) for item_id, product in products.items()}


def sent_from(market, events=LATER):
    return [event.model_copy(update={"market": market}) for event in events]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Trained in euros, with no markets."""
    folder, plain = tmp_path_factory.mktemp("markets") / "model", [one | {"markets": {}} for one in LISTED]
    trained(folder, plain, furniture.visits(300), briefly(signals="counts"))
    return folder


@pytest.fixture
def load(folder):
    def load(products=PRODUCTS, **sections):
        shop = Recommender.load(folder, Settings(learning={"enabled": False}, **sections))
        shop.update_catalog(products)
        return shop

    return load


@pytest.mark.parametrize("market", ["se", "de", None, "nowhere"])
def test_every_answer_is_true_in_its_market(load, market):
    shop, pages = load(), {"product", "results", "cart", "home"}
    answers = check_log(shop, as_in(market), sent_from(market), pages)
    assert {answer.market for answer in answers} == {market if market in ("se", "de") else None}
    prices = {one.text for answer in answers for one in answer.journey if one.attribute == "price"}
    assert len(prices) > 3 and all(("SEK" if market == "se" else "€") in text for text in prices)
    assert shop.shop.unknown_markets == ({"nowhere": len(answers)} if market == "nowhere" else {})


def test_markets_leave_the_base_as_it_was_and_may_share_a_batch(load):
    assert answer_all(load(), LATER) == answer_all(load({}), LATER)
    mixed = [
        event.model_copy(update={"market": ["se", "de", None][n % 3], "locale": ["sv", None][n % 2]})
        for n, event in enumerate(LATER)
    ]
    assert answer_all(load(), mixed) == answer_all(load(), mixed, batch=1)


def test_a_markets_range_is_applied_by_its_label(load):
    shopper = Shopper(load())
    price = next(one for one in shopper.do("view", "sofa-1", market="se").journey if one.attribute == "price")
    answer = shopper.do("search", filters={"price": price.value}, market="se")
    assert (
        price.value.endswith("SEK")
        and answer.journey
        and "price" not in {one.attribute for one in answer.journey}
    )


def test_a_whole_feed_in_another_currency_gets_ranges_of_its_own(load):
    kronor = as_in(
        "se",
        {
            item_id: one.model_copy(update={"markets": {"se": one.markets["se"]}})
            for item_id, one in PRODUCTS.items()
        },
    )
    kronor = {item_id: one.model_copy(update={"markets": {}}) for item_id, one in kronor.items()}
    answers = check_log(load(kronor), kronor, LATER)
    assert any("SEK" in one.text for answer in answers for one in answer.journey)
    assert any("lower price" in group.explanation for answer in answers for group in answer.groups)


def test_details_and_reasons_are_the_markets_and_follow_its_sales(load):
    sale = {"price": 99, "from": START + 30_000, "until": START + 50_000}
    cushion = LISTED[25] | {
        "markets": {"se": LISTED[25]["markets"]["SE"] | {"available": True, "sale": sale}}
    }
    shop = load(PRODUCTS | {"cushion-1": Product.model_validate(cushion)}, output={"details": True})
    shopper = Shopper(shop)
    regular, reduced, after = (
        shopper.do("view", "sofa-1", market="se", locale="sv-SE").complements[0] for _ in range(3)
    )
    assert (regular.item_id, regular.title, regular.url, regular.image) == (
        "cushion-1",
        "Möbel 25",
        "https://shop.test/25",
        "/25.jpg",
    )
    assert [(one.price, one.currency) for one in (regular, reduced, after)] == [
        (3275, "SEK"),
        (99, "SEK"),
        (3275, "SEK"),
    ]
    assert (
        regular.because == "sofa-1"
        and "Möbel 1" in regular.explanation
        and "Often" not in regular.explanation
    )
    answer = shopper.do("search", item_ids=["?", "cushion-1"])
    assert [(one.title, one.price, one.currency) for one in answer.ranking] == [
        (None, None, None),
        ('Navy "cushion" no. 1', 37, "EUR"),
    ]
    assert all(one.url and one.price for group in shopper.view("table-1").groups for one in group.items)
    assert (
        "title" not in orjson.dumps(Shopper(load()).view("table-1").model_dump(exclude_unset=True)).decode()
    )


def test_a_page_is_read_again_in_the_sessions_market_or_in_another(load):
    shopper = Shopper(load(output={"details": True}))
    sent = shopper.do("view", "table-1", market="de", locale="de")

    def read(page, **audience):
        return shopper.recommender.answer_again(
            [PastEvent.for_page("s", shopper.session, page, **audience)]
        ).recommendations()[0]

    assert read("product") == sent and sent.id == Shopper(load()).view("table-1").id
    assert (read("home").market, read("home", market="se").market) == ("de", "se")


def test_a_product_may_be_sold_in_one_market_alone(load):
    only = Product.model_validate(
        LISTED[1] | {"item_id": "only", "available": False, "markets": {"de": {"available": True}}}
    )
    shop = load(PRODUCTS | {"only": only})
    assert [
        "only" in shown(Shopper(shop).do("view", "sofa-1", market=market)) for market in ("de", "se", None)
    ] == [True, False, False]


def test_one_market_learns_from_another(folder):
    shop = Recommender.load(folder, Settings())
    shop.update_catalog(PRODUCTS)
    events = [
        Event(
            session_id=f"s{n}", timestamp=START + n * 1000 + step, type="cart", item_id=item_id, market="se"
        )
        for n in range(9)
        for step, item_id in enumerate(["cushion-9", "table-8"])
    ]
    answer_all(shop, events, learn=True)
    assert ids(Shopper(shop).do("cart", "cushion-9", market="de").complements)[0] == "table-8"


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_changes_to_markets_does_not_matter(load, seed):
    chance = random.Random(seed)

    def changed(item_id):
        prices = [
            {"price": chance.randrange(100, 90_000)},
            {},
            {"color": chance.choice(["Blå", "BLÅ", "Grön"])},
        ]
        market = {
            "currency": chance.choice(["SEK", "SEK", "EUR", None]),
            "attributes": chance.choice(prices),
            "available": chance.choice([None, None, False]),
        }
        fields = PRODUCTS[item_id if item_id in PRODUCTS else "sofa-3"].model_dump() | {"item_id": item_id}
        return (
            None
            if chance.random() < 0.1
            else Product.model_validate(
                fields
                | {"markets": dict.fromkeys(chance.sample(["se", "de", "fi"], chance.randrange(3)), market)}
            )
        )

    changes = [(item_id, changed(item_id)) for item_id in chance.choices([*PRODUCTS, "new", "newer"], k=150)]
    events = [
        event.model_copy(update={"market": ["se", "de", "fi", None][n // 12 % 4]})
        for n, event in enumerate(LATER)
    ]
    singly = load(output={"details": True})
    for count, change in enumerate(changes):
        singly.update_catalog(dict([change]))
        if count % 10 == 0:
            answer_all(singly, events[:48:4])
    assert answer_all(singly, events) == answer_all(
        load(PRODUCTS | dict(changes), output={"details": True}), events
    )


def test_a_model_keeps_the_markets_that_it_was_trained_with(tmp_path):
    shop = trained(tmp_path / "model", LISTED, None)
    [answer] = shop.step(
        [
            Event(
                session_id="s",
                timestamp=START,
                type="search",
                item_ids=["lamp-1", *page("sofa")],
                country="DE",
            )
        ],
        [Session()],
    ).recommendations()
    assert answer.market == "de" and answer.ranking[-1].item_id == "lamp-1"
