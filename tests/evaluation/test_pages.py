"""Whole reports on logs with results, carts and visits, and on shops with little data."""

from collections import defaultdict
from itertools import pairwise
from random import Random
from statistics import fmean

import pytest
from rich.console import Console

from facetstream.evaluation.evaluate import evaluate
from facetstream.evaluation.page import page
from facetstream.evaluation.text import renderables
from facetstream.recommender import Recommender
from facetstream.schemas.recommendation import Recommendation
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of
from tests.evaluation.stall import PRODUCTS, log
from tests.shops import answer_all, briefly, trained

MEASURES = ["ranking_mrr", "narrowing", "complement_hit", "picks_hit"]


@pytest.fixture(scope="module")
def wandering():
    random, names = Random(0), [product["item_id"] for product in PRODUCTS]
    drawn = (random.sample(names, 9) for _ in range(40))
    return log(*(["visit", a, rest, random.choice(rest), f"+{a}", f"+{b}"] for a, b, *rest in drawn))


def printed(report):
    with (console := Console(width=80)).capture() as capture:
        console.print(*renderables(report))
    return capture.get()


def test_the_scores_are_those_of_the_served_json(stall, wandering):
    events, scores = events_of(wandering), defaultdict(list)
    for (event, following), json in zip(
        pairwise(events), answer_all(stall, events, learn=True), strict=False
    ):
        answer, wanted = Recommendation.model_validate_json(json), following.item_id
        if event.type == "search":
            scores["ranking_mrr"].append(1 / ([one.item_id for one in answer.ranking].index(wanted) + 1))
            keeping = [one.value for one in answer.journey[:5] if one.value in wanted]
            kept = min((sum(value in item for item in event.item_ids) for value in keeping), default=7)
            scores["narrowing"].append((7 - kept) / 6)
        elif event.type == "visit":
            scores["picks_hit"].append(wanted in [one.item_id for one in answer.picks])
        elif event.type == following.type == "cart":
            scores["complement_hit"].append(wanted in [one.item_id for one in answer.complements])
    stall.counter.start_over()
    found = evaluate(stall, wandering).methods["model"]
    assert [found[name].value for name in MEASURES] == [round(fmean(scores[name]), 4) for name in MEASURES]


def test_every_page_is_reported_in_every_form(stall, wandering):
    report = evaluate(stall, wandering)
    assert report.pages == {"product": 80, "results": 40, "cart": 80, "home": 40}
    assert report.leads["picks_hit"].baseline in ("most_viewed", "trending")
    for form in printed(report), page(report), report.model_dump_json():
        assert all(name in form for name in MEASURES) and "…" not in form


def test_a_frozen_model_is_shown_but_is_no_baseline_and_the_baselines_learn(stall):
    events = log(*[["grey-cup", "blue-hat"]] * 40)
    learner = Recommender(stall.model, Settings(groups={"count": 1, "size": 1}))
    report, fixed = evaluate(learner, events), evaluate(learner.frozen(), events)
    hit = {name: report.methods[name]["alternatives_hit"].value for name in ("model", "frozen")}
    assert hit["model"] > hit["frozen"] + 0.5 and "frozen" in printed(report) and "frozen" in page(report)
    assert "frozen" not in {lead.baseline for lead in report.leads.values()}
    assert report.methods["frozen"] == fixed.methods["model"] and "frozen" not in fixed.methods
    assert report.learning and report.methods["counted_rules"] != fixed.methods["counted_rules"]
    assert report == evaluate(learner, events)


def test_purchases_alone_are_scored_as_the_carts_that_led_to_them(stall):
    report = evaluate(stall, log(*[["$blue-pot", "$pink-hat"]] * 30))
    assert report.methods["association_rules"]["complement_hit"].value == 1
    assert report.verdict != "too little data" and not report.slices
    assert "Product page" not in printed(report) + page(report)


@pytest.mark.parametrize("described", [True, False])
def test_a_model_of_a_catalogue_alone_is_scored_with_or_without_attributes(tmp_path, wandering, described):
    products = [one if described else {"item_id": one["item_id"], "attributes": {}} for one in PRODUCTS]
    model = trained(tmp_path / "model", products, None, briefly(signals="counts"))
    report = evaluate(model, wandering)
    assert {"ranking_mrr", "complement_hit", "picks_hit"} <= report.leads.keys()
    assert ("narrowing" in report.leads) == ("Product page" in printed(report)) == described
