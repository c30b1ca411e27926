"""An answer follows from the session and from what the catalogue holds, however either came about."""

import random
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.ranking.requests import RequestList
from facetstream.recommender import PastEvent
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import DAY, DEFAULT_TTL, Session
from facetstream.training.cases import shopping_in
from tests.shops import START, Shopper, answer_all, shown


def random_change(chance, demo, item_id):
    like = demo.products.get(item_id) if chance.random() < 0.7 else None
    fields = (like or chance.choice(list(demo.products.values()))).model_dump() | {"item_id": item_id}
    odd = [
        {"color": chance.choice(["Teal", "TEAL", "teal", "Écru", "Ecru", "Navy"])},
        {"brand": chance.sample(["Quillon", "Ambry", "Fernway"], 2)},
        {"price": chance.choice([24.0, "24.00", 500.0, "On request"])},
        {},
    ]
    fields["attributes"] |= chance.choice(odd)
    fields["aliases"] = chance.sample(["x", "y", "z", "p1001", "new1"], chance.choice([0, 0, 1, 2]))
    if chance.random() < 0.2:
        fields["sale"] = {"price": 9, "from": START + chance.randrange(60_000), "until": START + 90_000}
    return None if chance.random() < 0.2 else Product(**fields | {"available": chance.random() < 0.6})


@pytest.mark.parametrize("seed", range(4))
def test_the_order_and_batches_of_catalogue_changes_do_not_matter(load, demo, seed):
    chance = random.Random(seed)
    ids = [*list(demo.products)[:: 1 if seed else 6][:90], *(f"new{n}" for n in range(20))]
    changes = [(item_id, random_change(chance, demo, item_id)) for item_id in chance.choices(ids, k=200)]
    events = [
        Event(session_id=f"s{n % 40}", timestamp=START + n * 900, type="view", item_id=item_id)
        for n, item_id in enumerate(chance.choices([*ids, "x", "y", "z"], k=150))
    ]
    events += [Event(session_id="s1", timestamp=START + 200_000, type="search", filters={"color": "teal"})]
    load = partial(load, learning={"enabled": False})
    at_once, singly, in_reverse = load(), load(), load()
    at_once.update_catalog(dict(changes))
    for count, (item_id, product) in enumerate(changes):
        singly.update_catalog({item_id: product})
        if count % 20 == 0:
            answer_all(singly, chance.sample(events, 30))
    for item_id, product in reversed(dict(changes).items()):
        in_reverse.update_catalog({item_id: product})
    expected = answer_all(at_once, events)
    assert answer_all(singly, events, batch=7) == answer_all(in_reverse, events) == expected
    singly.replace_catalog(demo.products.values())
    assert answer_all(singly, events) == answer_all(load(), events) != expected


def test_a_price_as_text_is_a_price(load, demo):
    recommender, jacket = load(), demo.products["p1001"]
    texts = {"a": "24.00", "b": "On request"}
    recommender.update_catalog(
        {
            id: Product(item_id=id, attributes=jacket.attributes | {"price": text})
            for id, text in texts.items()
        }
    )
    headings = {
        group.explanation for id in list(demo.products)[:60] for group in Shopper(recommender).view(id).groups
    }
    assert {"Similar, at a lower price", "Similar, at a higher price"} <= headings
    assert "24.00" not in [value.text for value in recommender.model.catalog.vocabulary.values]


def test_an_alias_follows_its_product(load, demo):
    recommender = load()

    def give(item_id, *aliases):
        recommender.update_catalog(
            {item_id: demo.products[item_id].model_copy(update={"aliases": list(aliases)})}
        )
        return Shopper(recommender).view("SKU").pivot

    assert [give("p1001", "SKU"), give("p1002", "SKU"), give("p1001"), give("p1002")] == [
        "p1001",
        "SKU",
        "p1002",
        "SKU",
    ]


ACTS = st.tuples(
    st.sampled_from("ab"),
    st.sampled_from(["view", "view", "cart", "purchase", "search"]),
    st.sampled_from(["p1001", "p1002", "p1003", "unknown"]),
    st.sampled_from([0, 1000, 50_000, 20 * DAY]),
)


def test_training_sees_each_session_as_serving_does(load):
    recommender = load()
    catalog, find = recommender.model.catalog, recommender.phrases.find

    def inputs(requests, row):
        items, kinds, anchors, pauses = requests.histories
        return (
            items.row(row).tolist(),
            kinds.row(row).tolist(),
            anchors[row],
            pauses[row],
            requests.pivots[row],
        )

    @settings(derandomize=True, deadline=None, max_examples=40)
    @given(st.lists(ACTS, min_size=1, max_size=70))
    def check(acts):
        times = START - 2000 * DAY + np.cumsum([act[3] for act in acts])
        rows = [
            {"session_id": name, "timestamp": int(time), "type": kind, "item_id": item, "item_ids": item}
            for (name, kind, item, _), time in zip(acts, times, strict=True)
        ]
        log, sessions = read_events(pl.DataFrame(rows)).frame, {"a": Session(), "b": Session()}
        cases = shopping_in(log, catalog, find, DEFAULT_TTL, known_only=True).cases
        trained = {position: inputs(cases.requests, row) for row, position in enumerate(cases.positions)}
        for position, event in enumerate(events_of(log)):
            served = RequestList(catalog, find, DEFAULT_TTL)
            served.take_in(event, sessions[event.session_id], position)
            if position in trained or (served.subjects and served.arrays().pivots[0]):
                assert inputs(served.arrays(), 0) == trained[position]

    check()


def test_searches_and_unknown_products_do_not_disturb_the_product_page(load):
    plain, busy = Shopper(load()), Shopper(load())
    plain.view("p1001")
    plain.time += 40_000
    busy.view("p1001", "unknown")
    busy.do("search", item_ids=["p1005"])
    assert plain.view("p1002").groups == busy.view("p1002").groups


def test_an_answer_is_the_same_as_json_and_as_data(load, later_events):
    events = later_events[:200]
    answers = load().step(events, [Session() for _ in events])
    for json, data in zip(answers.json(), answers.recommendations(), strict=True):
        assert data == (json and data.model_validate_json(json))


def test_a_read_leaves_out_what_was_bought_since(load):
    shopper = Shopper(load())
    best = shown(shopper.view("p1001"))[0]
    shopper.do("purchase", best)
    then, now = shopper.recommender.answer_again(
        [PastEvent("s", shopper.session, 0, for_now=for_now) for for_now in (False, True)]
    ).recommendations()
    assert best in shown(then) and best not in shown(now)


@pytest.mark.parametrize("place", range(4))
def test_a_view_from_a_wrong_clock_costs_nothing(load, place):
    shopper, items = Shopper(load()), ["p1001", "p1002", "p1003", "p1004"]
    for n, item_id in enumerate(items):
        answer = shopper.do("view", item_id, **({"timestamp": "2098-01-01"} if n == place else {}))
    assert answer.sequence == 4 and [entry[3] for entry in shopper.session.in_time_order()] == items
    shopper.time += 60 * DAY
    assert shopper.view("p1005").sequence == 1


def test_two_searches_at_one_time_are_two_and_a_refund_is_none(load):
    shopper = Shopper(load())
    first, second, again = (shopper.do("search", timestamp=START, item_ids=[id]) for id in ("a", "b", "b"))
    assert (first.id != second.id, second.sequence, again) == (True, 2, None)
    assert shopper.do("refund", order_id="o") is None and shopper.session.sequence == 2
