from statistics import fmean

import numpy as np
import polars as pl
import pytest

from facetstream.evaluation.bootstrap import Bootstrap
from facetstream.evaluation.evaluate import evaluate
from facetstream.evaluation.page import page
from facetstream.schemas.errors import UserError
from facetstream.sources.events import read_events
from tests.shops import check_log, has, shown


@pytest.fixture(scope="module")
def later(shop):
    return read_events([shop.test_events]).frame


def test_the_scores_are_those_of_the_served_json(load, demo, later, later_events):
    events = later_events[:500]
    answers = {answer.event_id: answer for answer in check_log(load().frozen(), demo.products, events)}
    recalls, hits = [], []
    for at, event in enumerate(events):
        before = {one.item_id for one in events[: at + 1] if one.session_id == event.session_id}
        after = [one for one in events[at + 1 :] if one.session_id == event.session_id]
        if event.type == "view" and (answer := answers[event.event_id]):
            for viewed in [demo.products[one.item_id] for one in after if one.type == "view"][:1]:
                recalls.append(sum(has(viewed, each.attribute, each) for each in answer.journey[:5]) / 5)
            hits += [one.item_id in shown(answer) for one in after if one.item_id not in {*before, None}][:1]
    scores = evaluate(load(), later.head(500)).methods["frozen"]
    assert scores["journey_recall"].value == round(fmean(recalls), 4)
    assert scores["alternatives_hit"].value == round(fmean(hits), 4)


def test_the_model_beats_the_baselines_on_the_simulated_shop(load, later):
    report = evaluate(load(), later)
    assert (report.verdict, report.warnings) == ("better", [])
    hit = {
        method: scores["alternatives_hit"].value
        for method, scores in report.methods.items()
        if "alternatives_hit" in scores
    }
    assert hit["model"] > hit["counted_rules"] > hit["echo"] > hit["popularity"]
    assert report.coverage["model"]["journey"] > report.coverage["popularity"]["journey"]
    assert sum(part.views for part in report.slices) == 2 * report.views
    assert page(report).count("<svg") == len(report.leads) + 4


def test_a_model_of_other_shoppers_is_not_worth_deploying(load, later):
    shuffled = later.with_columns(pl.col("item_id").shuffle(seed=0))
    assert evaluate(load(), shuffled).verdict in ("worse", "no better", "mixed")


def test_the_training_log_is_warned_of(load, shop):
    (warning,) = evaluate(load(), read_events([shop.events]).frame.head(300)).warnings
    assert "overlaps the training log" in warning


def test_too_little_data_gives_no_verdict(load, later):
    later = later.drop_nulls("item_id")
    assert evaluate(load(), later.head(1)).verdict == "too little data"
    with pytest.raises(UserError, match="no view or cart"):
        evaluate(load(), later.head(0))


def test_views_of_one_session_count_as_one_draw():
    scores = np.random.default_rng(0).normal(size=400)
    once, tenfold = (
        Bootstrap(np.arange(400)).mean(scores),
        Bootstrap(np.arange(4000) // 10).mean(scores.repeat(10)),
    )
    assert once == tenfold
    assert once.high - once.low == pytest.approx(2 * 1.96 / 20, rel=0.15)
