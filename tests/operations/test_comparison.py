import json
from itertools import product

import numpy as np
import polars as pl
import pytest

from benchmarks.holdout import Scenario, ever, simulate
from facetstream.operations.comparison import compare, measure
from facetstream.operations.outcomes import session_outcomes, shown_in
from facetstream.operations.sequential import judge, terms
from facetstream.sources.events import read_events
from tests.kafka import administer, produce
from tests.serving.variants import START, event
from tests.web.client import facetstream


def clicking(random, sessions, rate):
    """Shoppers differ widely, so their views are far from independent."""
    shown = random.geometric(0.15, (200, sessions))
    return terms(random.binomial(shown, random.beta(rate, 1 - rate, shown.shape)), shown)


def buying(sessions, buyers):
    return np.array([sessions - buyers, buyers]) @ terms(np.array([0.0, 1.0]), np.ones(2))


def test_an_interval_holds_the_truth_at_every_look():
    random = np.random.default_rng(0)
    model, holdout = clicking(random, 3000, 0.12).cumsum(1), clicking(random, 1000, 0.1).cumsum(1)
    value, margin = judge(model[:, 29::30], holdout[:, 9::10], 0.05).difference
    assert 0 < ever(abs(value - 0.02) > margin) <= 0.05


@pytest.mark.parametrize("amounts", ["lognormal", "Pareto"])
def test_daily_looks_at_equal_arms_name_a_winner_at_most_once_in_twenty(amounts):
    winners = simulate(Scenario(amounts=amounts, daily=300, days=90), shops=2, deals=150)
    assert ever(winners.overall) <= ever(winners.anywhere) <= 0.05
    assert ever(winners.single_look) > 0.2


def test_daily_looks_find_a_real_difference():
    named = simulate(Scenario(lift=0.4, share=0.5, daily=300, days=90), shops=2, deals=50).overall
    assert ever(named > 0) > 0.9 and ever(named < 0) == 0


def test_the_sessions_asked_for_give_a_verdict_four_times_in_five():
    def measured(*arms):
        return measure(*(buying(*arm) for arm in arms), lift=0.05, risk=0.02)

    early = measured((1000, 60), (1000, 50))
    assert early.verdict == "undecided"
    each, random = 1000 + early.more_sessions // 2, np.random.default_rng(0)
    verdicts = [
        measured(*((each, random.binomial(each, rate)) for rate in (0.06, 0.05))).verdict for _ in range(300)
    ]
    assert verdicts.count("model") / 300 == pytest.approx(0.8, abs=0.07)
    assert measured((800_000, 40_000), (800_000, 40_000)).verdict == "level"
    assert measured((5000, 5), (20, 0)).verdict == "undecided"


def shop_with(sessions, behave):
    """`behave` gives a session's answers and its further events, from its arm and its number there."""
    log, answers = [], []
    for arm, number in product(["model", "holdout"], range(sessions)):
        name = f"{arm}{number}"
        own, did = behave(arm, number)
        answers += [{"session_id": name, "id": one["page"], "arm": arm} | one for one in own]
        log += [event(name, at, **fields) for at, fields in enumerate([{}, *did])]
    shown = shown_in(json.dumps(answer).encode() for answer in answers)
    return compare(
        session_outcomes(read_events(pl.DataFrame(log, infer_schema_length=None)).frame, shown), 0.05
    )


def test_a_market_that_is_ahead_does_not_make_the_overall_verdict():
    def behave(arm, number):
        market = None if number % 2 else "se"
        buys = number % (6 if (arm == "model") == (market == "se") else 100) < 2
        answers = [{"page": "cart", "market": "fr", "sequence": 2}, {"page": "home", "market": market}]
        return answers, [{"type": "purchase", "amount": 5.0}] * buys

    result = shop_with(1000, behave)
    verdicts = {name: part.measures["conversion"].verdict for name, part in result.markets.items()}
    assert verdicts == {"(base)": "holdout", "se": "model"} and result.verdict == "undecided"
    assert result.markets["se"].sessions == {"model": 500, "holdout": 500}


@pytest.mark.parametrize(("amount", "verdict"), [(10.0, "model"), (2.0, "undecided"), (None, "model")])
def test_more_buyers_win_unless_they_bring_less_money(amount, verdict):
    def behave(arm, number):
        paid = amount if arm == "model" else amount and 10.0
        return [{"page": "home"}], [{"type": "purchase", "amount": paid}] * (
            number % 10 < 1 + 3 * (arm == "model")
        )

    assert shop_with(300, behave).verdict == verdict


def test_clicks_count_for_their_page_and_are_not_compared_with_empty_answers():
    def behave(arm, number):
        content = [{"item_id": "p1"}] * (arm == "model")
        answers = [
            {"page": "home", "journey": [], "picks": content},
            {"page": "cart", "journey": [], "complements": content},
            {"page": "results", "journey": [], "ranking": [{"item_id": "p1"}]},
        ]
        clicks = {"home": content and number % 2, "cart": content and number % 4, "results": number % 5 == 0}
        return answers, [{"recommendation_id": page} for page, clicked in clicks.items() if clicked]

    result = shop_with(100, behave)
    clicks = {name: part.measures["click_through"] for name, part in [*result.pages.items(), ("all", result)]}
    assert {name: (one.model.value, one.holdout.value, one.verdict) for name, one in clicks.items()} == {
        "home": (0.5, 0, "no data"),
        "cart": (0.75, 0, "no data"),
        "results": (0.2, 0.2, "undecided"),
        "all": (0.2, 0.2, "undecided"),
    }
    assert result.markets == {} and result.verdict == "no data"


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
    assert "Page product: 200 model and 200 holdout sessions" in text and "50.00% against 10.00%" in text
    assert "Conversion: no verdict yet; it needs about" in text and "no purchase has an amount" in text
    files = "--events", tmp_path / "events.jsonl", "--recommendations", tmp_path / "answers.jsonl"
    result = json.loads(facetstream("compare", *files, "--json"))
    assert result["sessions"] == {"model": 200, "holdout": 200}
    assert result["measures"]["click_through"]["difference"]["value"] == pytest.approx(0.4)
