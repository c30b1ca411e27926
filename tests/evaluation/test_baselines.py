"""Worked examples of each baseline, on the shop that `stall` describes."""

import numpy as np
import pytest

from facetstream.evaluation.baselines import likeness
from facetstream.evaluation.baselines.offers import baseline_offers
from facetstream.evaluation.scored import Scored
from tests.evaluation.stall import log, rows


@pytest.fixture
def ask(stall):
    def offers(*sessions, learning=False):
        scored = Scored(stall, log(*sessions))
        requests = {page: truth.cases.requests for page, truth in scored.truths.items()}
        found = baseline_offers(stall, requests, scored.log, learning=learning)
        return {name: offered for (_, name), offered in found.items()}

    return offers


@pytest.fixture
def named(stall):
    return lambda items: [stall.model.catalog.item_ids[item] for item in items if item]


def texts(stall, values):
    return [stall.model.catalog.vocabulary.values[value].text for value in values if value]


def test_counted_rules_follow_two_moves_and_then_likeness(ask, named):
    offers = ask(["red-cup"])
    first, second, *others = named(offers["counted_rules"].alternatives[0])
    assert (first, second) == ("green-hat", "white-mat") and "red-cup" not in others
    assert sum("red" in name or "cup" in name for name in others[:11]) == 10
    assert named(offers["popularity"].alternatives[0])[0] == "grey-bag"


def test_of_equally_like_products_the_more_viewed_comes_first(ask, named):
    assert named(ask(["pink-pot"])["counted_rules"].alternatives[0])[0] == "pink-mat"


def test_likeness_looks_at_a_bounded_number_of_each_values_products(stall, named, monkeypatch):
    monkeypatch.setattr(likeness, "_HOLDERS", 1)
    appeal = np.ones(len(stall.model.catalog))
    appeal[rows(stall, "red-hat", "blue-cup")] = 3, 2
    nearest = likeness.Likeness(stall.model.catalog).nearest(np.array(rows(stall, "red-cup")), appeal)
    shares = dict(zip(named(nearest.indices), nearest.data, strict=True))
    assert shares == pytest.approx({"red-hat": 0.6, "blue-cup": 0.4})


def test_each_ranking(ask, named):
    page = ["blue-jug", "green-hat", "red-pot", "white-pot"]
    offers = ask(["white-pot", "red-cup", page])
    ranking = {
        name: named(offers[name].ranking.row(0)) for name in ("shop_order", "last_viewed", "counted_moves")
    }
    assert ranking["shop_order"] == page
    assert ranking["last_viewed"] == ["white-pot", "blue-jug", "green-hat", "red-pot"]
    assert ranking["counted_moves"][0] == "green-hat"
    assert set(named(offers["likeness"].ranking.row(0))[:2]) == {"red-pot", "white-pot"}


def test_filters_go_by_count_or_by_the_session_and_never_keep_everything(stall, ask):
    offers = ask(
        ["blue-jug", ["red-cup", "red-pot", "red-hat", "blue-pot"]], [["red-cup", "red-pot"], "red-cup"]
    )
    assert texts(stall, offers["facet_counts"].filters[0])[:2] == ["red", "pot"]
    assert texts(stall, offers["likeness"].filters[0])[0] == "blue"
    for name in "facet_counts", "likeness":
        assert set(texts(stall, offers[name].filters[1])) == {"cup", "pot"}


def test_complements_leave_out_the_cart(ask, named):
    offers = ask(["+blue-pot", "+white-jug"])
    assert named(offers["best_sellers"].products[0])[:2] == ["white-jug", "pink-hat"]
    assert named(offers["association_rules"].products[0])[:2] == ["pink-hat", "white-jug"]
    for name in "best_sellers", "association_rules":
        shelf = named(offers[name].products[1])
        assert len(shelf) == 10 and not {"blue-pot", "white-jug"} & set(shelf)


def test_trending_is_not_the_most_viewed(ask, named):
    offers = ask(["visit", "red-cup"])
    assert [named(offers[name].products[0])[0] for name in ("most_viewed", "trending")] == [
        "grey-bag",
        "pink-mat",
    ]


LAUNCH = ["visit", "grey-cup", "blue-hat", "+red-jug", "+green-mat"]


@pytest.mark.parametrize(
    ("baseline", "per_session", "learned"),
    [("trending", 1, "grey-cup"), ("counted_rules", 2, "blue-hat"), ("association_rules", 2, "green-mat")],
)
def test_a_baseline_learns_from_earlier_events_only(ask, named, baseline, per_session, learned):
    frozen, learning = (ask(*[LAUNCH] * 40, learning=on)[baseline][-1] for on in (False, True))
    assert named(learning[-per_session])[0] == learned != named(frozen[-per_session])[0]
    assert (learning[0] == frozen[0]).all()


def test_what_comes_next_is_never_counted_though_every_event_refreshes(ask, named):
    offers = ask(LAUNCH, learning=True)
    assert "grey-cup" not in named(offers["trending"].products[0])[:5]
    assert "blue-hat" not in named(offers["counted_rules"].alternatives[0])[:5]
    assert "green-mat" not in named(offers["association_rules"].products[0])[:3]
