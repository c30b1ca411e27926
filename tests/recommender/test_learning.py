"""Learning from the stream."""

import random

import numpy as np
import orjson
import polars as pl
import pytest

from facetstream.counts.lessons import Lessons
from facetstream.counts.live import MET_LONG, MET_NOW, STAMP
from facetstream.recommender import Recommender
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import DAY, Session
from tests import furniture
from tests.shops import START, Shopper, answer_all, briefly, ids, shown, trained

PRODUCTS = {one["item_id"]: Product.model_validate(one) for one in furniture.PRODUCTS}
LATER = events_of(read_events(furniture.visits(120, first=2000)).frame)


@pytest.fixture
def load(furniture_model):
    return lambda **sections: Recommender.load(furniture_model, Settings(**sections))


def sessions(count, *steps, start=START, name="s", **fields):
    """A minute apart. A step is a viewed product, or one that goes into the cart after a plus."""
    return [
        Event(
            session_id=f"{name}{n}",
            timestamp=start + 60_000 * n + 1000 * at,
            type="cart" if step.startswith("+") else "view",
            item_id=step.removeprefix("+"),
            **fields,
        )
        for n in range(count)
        for at, step in enumerate(steps)
    ]


def taught(recommender, *logs):
    for events in logs:
        answer_all(recommender, events, learn=True)
    return recommender


def shopper_at(recommender, time):
    shopper = Shopper(recommender)
    shopper.time = time
    return shopper


def assert_same_counts(one, other):
    ours, theirs = one.counter.counts, other.counter.counts
    np.testing.assert_allclose(ours.activity, theirs.activity, rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(ours.partner_weights, theirs.partner_weights, rtol=1e-9)
    np.testing.assert_allclose(ours.standings, theirs.standings, rtol=1e-9)


@pytest.mark.parametrize("years_on", [0, 0.5], ids=["at once", "after a quiet time"])
def test_a_launch_gains_neighbours_complements_and_a_place_at_home_within_minutes(load, years_on):
    shop, start = load(), LATER[0].timestamp + int(years_on * 365 * DAY)
    shop.update_catalog({"new": PRODUCTS["lamp-0"].model_copy(update={"item_id": "new", "title": "Halo"})})
    assert "new" not in shown(shopper_at(shop, start).view("table-5"))
    taught(shop, sessions(25, "new", "table-5", "+new", "+chair-9", start=start))
    taught(shop, sessions(15, "table-5", "new", start=start + 600_000, name="t"))
    later = start + 30 * 60_000
    assert "new" in shown(shopper_at(shop, later).view("table-5"))
    answer = shopper_at(shop, later).view("new")
    assert "table-5" in shown(answer)
    assert (answer.complements[0].item_id, answer.complements[0].explanation) == (
        "chair-9",
        "Often chosen with Halo",
    )
    assert "chair-9" in ids(shopper_at(shop, later).do("cart", "new").complements)[:3]
    assert "new" in ids(shopper_at(shop, later).do("visit").picks)


def test_two_sessions_make_no_reason(load):
    for count, because in (2, None), (3, "cushion-20"):
        shop = taught(load(), sessions(5, "lamp-1", name="t"), sessions(count, "+cushion-20", "+table-9"))
        for time in START - 100 * DAY, START + 300_000:
            found = {
                one.item_id: one.because for one in shopper_at(shop, time).view("cushion-20").complements
            }
            assert found["table-9"] == because


def test_a_session_teaches_no_more_by_repeating_itself_and_robots_teach_nothing(load):
    once, often = (
        taught(load(), sessions(1, *["sofa-1", "lamp-2"] * times), sessions(5, "table-0", name="t"))
        for times in (1, 500)
    )
    assert_same_counts(once, often)
    assert "lamp-2" not in shown(shopper_at(often, START + 600_000).view("sofa-1"))[:10]
    assert taught(load(), sessions(5, "table-0", name="t"), sessions(1, *PRODUCTS)).counter.learned == 5 + 50
    assert taught(load(), sessions(50, "sofa-1", "lamp-2", robot=True)).counter.learned == 0


@pytest.mark.parametrize("days", [0.2, 60, 30_000, -9000])
def test_one_wrong_date_neither_wipes_nor_freezes_the_counts(load, days):
    before, after = (
        sessions(20, "sofa-1", "lamp-2"),
        sessions(20, "sofa-1", start=START + 1_200_000, name="t"),
    )
    stray = sessions(1, "sofa-1", "lamp-2", start=START + int(days * DAY), name="stray")
    assert_same_counts(taught(load(), before, after), taught(load(), before, stray, after))


def test_the_first_half_of_a_log_is_answered_alike_with_or_without_the_second(load):
    half = len(LATER) // 2
    whole = answer_all(load(), LATER, batch=5000, learn=True)
    assert whole[:half] == answer_all(load(), LATER[:half], batch=5000, learn=True)
    assert whole == answer_all(load(), LATER, batch=7, learn=True) != answer_all(load(), LATER)


def test_the_counts_do_not_depend_on_the_order_or_the_way_that_lessons_come(load):
    embedded, remote, states = taught(load(), LATER), load(), {}
    chance, messages = random.Random(0), []
    for event in LATER:
        messages += [
            one.encode()
            for one in remote.step([event], [states.setdefault(event.session_id, Session())]).lessons
        ]
    assert remote.counter.learned == 0 and not any(
        b"s20" in message.partition(b"\n")[0] for message in messages
    )
    chance.shuffle(messages)
    for message in messages:
        remote.counter.learn(Lessons.decode(message))
    for shop in embedded, remote:  # Later shoppers bear out the times that waited.
        taught(shop, sessions(4, "sofa-0", start=LATER[-1].timestamp))
    assert_same_counts(embedded, remote)


def test_what_training_saw_is_not_counted_again_though_a_session_of_it_ran_on(tmp_path):
    log = furniture.visits(200)
    ran_on = pl.DataFrame(
        [
            {
                "session_id": "s199",
                "timestamp": log["timestamp"].max() + 10 * 86_400,
                "type": "view",
                "item_id": "sofa-0",
            }
        ]
    )
    log = pl.concat([log, ran_on], how="diagonal")
    shop = trained(tmp_path / "model", furniture.PRODUCTS, log, briefly(signals="counts"))
    trained_on = shop.counter.counts.activity.copy()
    assert taught(shop, events_of(read_events(log).frame)).counter.learned == 0
    assert trained_on[0, MET_LONG] > 500 and trained_on[0, STAMP] < 1000 * log["timestamp"].max() - 9 * DAY
    assert (
        taught(shop, sessions(10, "sofa-0", start=int(trained_on[0, STAMP]) + 120_000)).counter.learned == 10
    )


def test_a_long_quiet_time_leaves_the_answers_close_to_the_frozen_ones(load):
    shop, overlap = load(), []
    for item_id in list(PRODUCTS)[:-1:8]:
        quiet, frozen = (
            set(shown(shopper_at(one, START + 400 * DAY).view(item_id))) for one in (shop, shop.frozen())
        )
        overlap.append(len(quiet & frozen) / len(frozen))
    assert np.mean(overlap) > 0.7


def test_with_learning_off_nothing_is_taught_and_nothing_changes(load):
    off = load(learning={"enabled": False})
    assert answer_all(off, LATER, learn=True) == answer_all(load().frozen(), LATER)
    assert not off.step(LATER[1:2], [Session()]).lessons


def test_a_model_of_a_catalogue_alone_learns_from_its_first_shoppers(tmp_path):
    shop = taught(
        trained(tmp_path / "model", furniture.PRODUCTS, None),
        sessions(20, "sofa-1", "lamp-2", "+sofa-1", "+table-3"),
    )
    shopper = shopper_at(shop, START + 1_300_000)
    assert ids(shopper.do("visit").picks)[0] == "sofa-1"
    assert "lamp-2" in shown(shopper.view("sofa-1"))
    assert shopper.do("cart", "sofa-1").complements[0].item_id == "table-3"
    assert 15 < shop.counter.counts.activity[shop.model.catalog.rows["lamp-2"], MET_NOW] < 20


@pytest.mark.parametrize(
    "message",
    [b"", b"[]\n", b"7\n" + bytes(52), b'[""]\n' + bytes(51), b'[""]\n' + b"\1" * 52, orjson.dumps({})],
)
def test_only_lessons_are_decoded(message):
    with pytest.raises(ValueError):
        Lessons.decode(message)
