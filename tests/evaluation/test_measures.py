"""Worked examples of the measures off the product page."""

import numpy as np
import pytest

from facetstream.arrays.ragged import Ragged
from facetstream.evaluation.answers import Results, Shelved
from facetstream.evaluation.page_truth import narrowing, place_in
from facetstream.evaluation.scored import Scored
from tests.evaluation.stall import log, rows


def same(scores, expected):
    return scores.tolist() == pytest.approx(expected, nan_ok=True)


def test_a_place_is_the_first_and_counts_from_one():
    lists = Ragged.of_lists([[4, 7, 7], [], [5], [7]])
    assert place_in(lists, np.array([7, 7, 7, 7])).tolist() == [2, 0, 0, 1]


@pytest.mark.parametrize(
    ("filters", "share"),
    [([1, 0], 2 / 4), ([1, 2], 3 / 4), ([3, 0], 0), ([3, 1], 2 / 4), ([4, 0], 0), ([0, 0], 0)],
)
def test_narrowing_takes_the_best_filter_that_keeps_the_wanted_result(filters, share):
    values = Ragged.of_lists([[], [1, 2, 4], [1, 2, 4], [1, 4], [3, 4], [4]])
    results = Ragged.of_lists([[1, 2, 3, 4, 5]])
    assert narrowing(results, np.array([1]), np.array([filters]), values).tolist() == [share]


def test_a_search_is_scored_by_the_result_taken_up_straight_after(stall):
    page = ["red-cup", "red-pot", "blue-cup", "blue-pot"]
    events = log([page, "blue-cup"], [page, "green-hat"], [page, "visit", "red-cup"], ["red-cup", page])
    truth = Scored(stall, events).truths["results"]
    scores = truth.scores(Results(Ragged.of_lists([rows(stall, *page)] * 4)))
    assert same(scores["ranking_mrr"], [1 / 3, np.nan, np.nan, np.nan])


def test_a_cart_is_scored_by_the_next_addition_that_is_new_to_it(stall):
    events = log(
        ["+red-cup", "+red-pot", "+blue-cup", "+red-cup"],
        ["+red-cup", "red-pot"],
        ["+red-cup", "-red-cup", "+red-pot"],
    )
    truth = Scored(stall, events).truths["cart"]
    scores = truth.scores(Shelved(np.array([rows(stall, "green-hat", "red-pot")] * 7)))
    assert same(scores["complement_hit"], [1, 0, *[np.nan] * 5])


def test_a_visit_is_scored_by_the_first_product_after_it(stall):
    scored = Scored(stall, log(["visit", "red-cup"], ["visit", "red-pot", "red-cup", "visit"], ["red-cup"]))
    scores = scored.truths["home"].scores(Shelved(np.array([rows(stall, "red-cup")] * 3)))
    assert same(scores["picks_hit"], [1, 0, np.nan]) and "picks_hit" in scored.deciding


def test_with_no_visits_picks_are_scored_on_first_products_and_decide_nothing(stall):
    scored = Scored(stall, log(["red-cup", "red-pot"], ["+red-pot"], ["$red-pot", "red-cup"]))
    scores = scored.truths["home"].scores(Shelved(np.array([rows(stall, "red-cup")] * 2)))
    assert same(scores["picks_hit"], [1, 0]) and "picks_hit" not in scored.deciding
