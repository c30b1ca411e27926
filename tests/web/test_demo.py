import asyncio

from facetstream.demo.run import one_visit
from facetstream.demo.web import serve_shop
from facetstream.schemas.event import PAGES
from facetstream.schemas.settings import Settings
from facetstream.web.address import listen
from tests.kafka import eventually
from tests.shops import Shopper
from tests.web.client import Client


def test_the_demos_shopper_meets_every_page(demo, tmp_path):
    pages = {answer.page for _, answer in one_visit(demo, tmp_path) if answer}
    assert pages == {"home", "results", "product", "cart"}


def test_simulated_results_pass_their_filters_and_hold_the_next_view(demo, later_events):
    results, filtered = {}, 0
    for event in later_events:
        if event.type == "search":
            results[event.session_id], filtered = event.item_ids, filtered + bool(event.filters)
            products = [demo.products[item_id].attributes for item_id in event.item_ids]
            assert all(own[one.attribute] == [one.value] for own in products for one in event.filters or ())
        elif listed := results.pop(event.session_id, None):
            assert event.item_id in listed
    assert filtered > 20


def test_boots_go_with_socks_or_wax(demo, load):
    boots = [one.item_id for one in demo.products.values() if one.attributes["category"] == ["Boots"]]
    recommender = load()
    best = [Shopper(recommender).do("cart", item_id).complements[0] for item_id in boots]
    kinds = [demo.products[one.item_id].attributes["category"][0] for one in best]
    assert sum(kind in ("Socks", "Wax") for kind in kinds) > 0.9 * len(boots)
    assert any(one.explanation.startswith("Often bought with") for one in best)


def test_the_demo_has_a_storefront_and_simulated_shoppers_who_know_its_products(demo, tmp_path):
    listener = listen("127.0.0.1:0", Settings())
    client = Client(listener.getsockname()[1])

    def look():
        eventually(
            lambda: all(client.metric("facetstream_pages_total", page=page) for page in PAGES.values())
        )
        assert client.metric("facetstream_fallbacks_total") == 0
        assert len(client.request("/api/products").json) == len(demo.products)

    async def run():
        stop = asyncio.Event()
        looking = asyncio.ensure_future(asyncio.to_thread(look))
        looking.add_done_callback(lambda _: stop.set())
        await asyncio.gather(serve_shop(demo, Settings(), tmp_path, listener, stop), looking)

    asyncio.run(run())
