import json

import numpy as np
import polars as pl
import pytest

from facetstream.operations.comparison import measure
from facetstream.operations.outcomes import session_outcomes, shown_in
from facetstream.sources.events import read_events
from tests.kafka import administer, produce
from tests.serving.variants import START, event
from tests.web.client import facetstream


def clicking(random, sessions, rate):
    """Shoppers differ widely, so their views are far from independent."""
    shown = random.geometric(0.15, sessions)
    return np.column_stack([random.binomial(shown, random.beta(rate, 1 - rate, sessions)), shown]).astype(
        float
    )


def test_intervals_cover_the_truth_95_times_in_100():
    random = np.random.default_rng(0)
    found = [
        measure(clicking(random, 3000, 0.12), clicking(random, 1000, 0.1), lift=0.05) for _ in range(400)
    ]
    covered = np.mean([one.difference.low <= 0.02 <= one.difference.high for one in found])
    assert covered == pytest.approx(0.95, abs=0.03)


def test_the_sessions_asked_for_give_a_verdict_four_times_in_five():
    def buying(sessions, rate):
        return np.column_stack([np.arange(sessions) < sessions * rate, np.ones(sessions)])

    early = measure(buying(1000, 0.06), buying(1000, 0.05), lift=0.05)
    assert early.verdict == "undecided"
    each, random = 1000 + early.more_sessions // 2, np.random.default_rng(0)
    verdicts = [
        measure(
            *(buying(each, random.binomial(each, rate) / each) for rate in (0.06, 0.05)), lift=0.05
        ).verdict
        for _ in range(300)
    ]
    assert verdicts.count("model") / 300 == pytest.approx(0.8, abs=0.07)
    assert measure(buying(400_000, 0.05), buying(400_000, 0.05), lift=0.05).verdict == "level"
    assert measure(buying(5000, 0.001), buying(20, 0), lift=0.05).verdict == "undecided"


def test_repeats_count_once_and_mixed_sessions_have_no_arm():
    bought = event("a", 3, type="purchase", amount=20.0)
    log = [
        *(event(name, 1) for name in "abc"),
        event("a", 2, recommendation_id="a1"),
        event("a", 4, recommendation_id="a1"),
        event("b", 2, recommendation_id="a2"),
        bought,
        bought | {"timestamp": START + 9000},
    ]
    arms = [("a", 1, "model"), ("a", 1, "model"), ("a", 2, "model"), ("b", 1, "holdout")]
    arms += [("c", 1, None), ("c", 2, "model")]
    answers = [
        json.dumps({"session_id": name, "id": f"{name}{n}", "arm": arm}).encode() for name, n, arm in arms
    ]
    events, shown = read_events(pl.DataFrame(log)).frame, shown_in([*answers, b"{"])
    outcomes = session_outcomes(events, shown).sort("session_id")
    assert outcomes.select("arm", "shown", "clicked", "bought", "revenue").rows() == [
        ("model", 2, 1, True, 20),
        ("holdout", 1, 0, False, 0),
        (None, 2, 0, False, 0),
    ]
    assert session_outcomes(events, shown, START + 2000).is_empty()


def test_a_page_that_the_shop_does_not_display_leaves_the_click_through_alone():
    pages = ["product", "product", "cart", "home"]
    shown = shown_in(
        json.dumps({"session_id": "a", "id": f"r{n}", "page": page}).encode() for n, page in enumerate(pages)
    )

    def counts(*clicked):
        log = [event("a", n, recommendation_id=id) for n, id in enumerate(clicked)]
        return session_outcomes(read_events(pl.DataFrame(log)).frame, shown).select("shown", "clicked").row(0)

    assert [counts("other"), counts("r0"), counts("r0", "r3")] == [(4, 0), (2, 1), (3, 2)]


def test_an_order_counts_once_and_refunds_are_taken_off():
    def order(session, number, order_id, item="p1", amount=100.0):
        return event(session, number, type="purchase", order_id=order_id, item_id=item, amount=amount)

    def refund(number, order_id, amount):
        return event("back office", number, type="refund", order_id=order_id, amount=amount)

    log = [
        *(order("a", 1, "reloaded"), order("a", 2, "reloaded", "p2", 20.0), order("a", 3, "reloaded")),
        order("b", 4, "reloaded"),
        *(order("c", 1, "partly"), refund(5, "partly", 30.0), refund(5, "partly", 30.0)),
        *(order("d", 1, "wholly"), refund(6, "wholly", None), order("d", 7, "kept")),
        *(order("e", 1, "with postage"), refund(8, "with postage", 105.0)),
    ]
    shown = shown_in(json.dumps({"session_id": name, "id": name}).encode() for name in "abcde")
    outcomes = session_outcomes(read_events(pl.DataFrame(log)).frame, shown).sort("session_id")
    assert outcomes["revenue"].to_list() == [120, 0, 70, 100, 0]
    assert outcomes["bought"].to_list() == [True, False, True, True, True]


def test_the_command_compares_the_arms_from_the_topics_and_from_files(cluster, tmp_path):
    events, answers = [], []
    for number in range(400):
        name, arm = f"s{number}", "model" if number < 200 else "holdout"
        answers.append({"session_id": name, "id": f"r{number}", "arm": arm})
        events.append(event(name, 1))
        if number % (2 if arm == "model" else 10) == 0:
            events.append(event(name, 2, type="cart", recommendation_id=f"r{number}"))
        if number % 10 == 0:
            events.append(event(name, 3, type="purchase"))
    administer(cluster, lambda topics: topics.ensure(cluster.recommendations))
    for topic, messages, name in (None, events, "events"), (cluster.recommendations, answers, "answers"):
        produce(cluster, [(one["session_id"].encode(), json.dumps(one).encode()) for one in messages], topic)
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, messages)))

    text = facetstream("compare", "--broker", cluster.address, "--prefix", cluster.prefix)
    assert "Click-through: the model is ahead" in text and "40.00%" in text
    assert "Conversion: no verdict yet; it needs about" in text and "no purchase has an amount" in text
    files = "--events", tmp_path / "events.jsonl", "--recommendations", tmp_path / "answers.jsonl"
    result = json.loads(facetstream("compare", *files, "--json"))
    assert result["sessions"] == {"model": 200, "holdout": 200}
    assert result["measures"]["click_through"]["difference"]["value"] == pytest.approx(0.4)
