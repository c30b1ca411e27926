import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetstream.recommender import PastEvent, Recommender
from facetstream.schemas.event import Event
from facetstream.schemas.recommendation import Recommendation
from facetstream.schemas.settings import Settings
from facetstream.state.session import DAY
from tests.shops import START, Shopper, answer_all, check_log, shown


def test_every_answer_keeps_the_contract(load, demo, later_events):
    answers = check_log(load(), demo.products, later_events[:600])
    assert all(len(answer.journey) == len(answer.decision) == 10 and answer.groups for answer in answers)
    assert len({answer.id for answer in answers}) == len(answers)


def test_any_session_gets_answers_within_the_contract(load, demo):
    recommender = load()
    actions = st.tuples(
        st.sampled_from(["a", "b"]),
        st.sampled_from(["view", "view", "cart", "purchase"]),
        st.sampled_from([*list(demo.products)[:70], "unknown"]),
        st.integers(-1000, 1000),
    )

    @settings(derandomize=True, deadline=None, max_examples=25)
    @given(st.lists(actions, max_size=130))
    def check(done):
        events = [
            Event(event_id=str(n), session_id=session, type=kind, item_id=item, timestamp=START + 1000 * time)
            for n, (session, kind, item, time) in enumerate(done)
        ]
        check_log(recommender, demo.products, events)

    check()


@pytest.mark.parametrize("batch", [1, 7])
def test_no_answer_depends_on_its_batch(load, later_events, batch):
    assert answer_all(load(), later_events[:900], batch) == answer_all(load(), later_events[:900], 900)


def test_a_bots_long_session_never_sees_its_last_fifty_again(load, demo):
    events = [
        Event(session_id="bot", type="view", item_id=id, timestamp=START + n)
        for n, id in enumerate(demo.products)
    ]
    assert check_log(load(), demo.products, events[:120])[-1].sequence == 120


def test_filters_and_groups_follow_the_session(load, demo):
    recommender = load(rules={"discovery": False})
    jackets = [one for one in demo.products.values() if one.attributes["category"] == ["Jackets"]]
    pivot = next(one.item_id for one in jackets if one.attributes["color"] == ["Sand"])

    def after(color):
        liked = [one.item_id for one in jackets if one.attributes["color"] == [color]]
        return Shopper(recommender).view(*liked[:4], pivot), liked[4:]

    (navy, navy_left), (rust, _) = after("Navy"), after("Rust")
    colors = [next(each.value for each in one.journey if each.attribute == "color") for one in (navy, rust)]
    assert colors == ["Navy", "Rust"]

    def worth(answer):
        return sum(item.score for group in answer.groups for item in group.items if item.item_id in navy_left)

    assert worth(navy) > worth(rust)


def test_an_unknown_product_falls_back(load):
    shopper = Shopper(load())
    first, known, later = shopper.view("unknown"), shopper.view("p1001"), shopper.view("unknown")
    assert [first.fallback, known.fallback, later.fallback] == ["popular", None, "session"]
    assert len(first.journey) == 10 and later.pivot == "unknown"
    assert later.journey[0].value == known.journey[0].value == "Jackets"


def test_a_repeat_is_ignored_and_an_id_depends_only_on_the_event(load):
    one, other = Shopper(load()), Shopper(load())
    other.view("p1100")
    first = one.do("view", "p1001", event_id="e")
    assert one.do("view", "p1001", event_id="e") is None and one.session.sequence == 1
    assert other.do("view", "p1001", event_id="e").id == first.id
    assert Shopper(load(), "another").do("view", "p1001", event_id="e").id != first.id


def test_a_late_event_takes_its_place_in_the_history(load):
    def last(order):
        shopper = Shopper(load())
        return [shopper.do("view", f"p10{n}1", timestamp=START + 1000 * n) for n in order][-1]

    assert last([1, 2, 3, 4]) == last([1, 3, 2, 4])


def test_a_long_gap_starts_afresh(load):
    shopper = Shopper(load())
    shopper.view("p1100")
    answer = shopper.do("view", "p1001", timestamp=START + 15 * DAY)
    assert answer.sequence == 1 and answer == Shopper(load()).do("view", "p1001", timestamp=START + 15 * DAY)


def test_recall_gives_the_answers_again(load):
    shopper = Shopper(load())
    answers = [shopper.view("p1001"), shopper.do("cart", "p1001"), shopper.view("p1002")]
    recalled = shopper.recommender.answer_again([PastEvent("s", shopper.session, at) for at in (0, 2)]).json()
    assert list(map(Recommendation.model_validate_json, recalled)) == answers[::2]


def test_a_held_out_session_gets_nothing_and_the_shops_own_order(model):
    settings = Settings(rules={"pins": [{"item_id": "p1002"}], "block_items": ["p1003"]})
    shopper = Shopper(Recommender.load(model, settings, arm="holdout", baseline="nothing"))
    for kind in "view", "cart", "visit", "search":
        answer = shopper.do(kind, "p1001", item_ids=["p1003", "?", "p1002", "p1001"])
        assert answer.arm == "holdout"
        assert not (answer.journey or answer.decision or answer.groups or answer.complements or answer.picks)
    assert [(one.item_id, one.pinned) for one in answer.ranking] == [
        (name, False) for name in ("p1003", "?", "p1002", "p1001")
    ]


def test_counted_rules_run_no_network_and_keep_the_contract(model, demo, later_events):
    baseline = Recommender.load(model, Settings(), arm="holdout", baseline="counted_rules")
    baseline.model.runtime.run = None
    answers = check_log(baseline, demo.products, later_events[:300])
    kinds = [
        [demo.products[one].attributes["category"] for one in (answer.pivot, shown(answer)[0])]
        for answer in answers
    ]
    assert sum(pivot == best for pivot, best in kinds) > 0.6 * len(kinds)
