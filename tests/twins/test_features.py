"""The value of each feature that a kernel works out."""

from collections import Counter, defaultdict

import numpy as np

from facetstream.counts.tables import COMMONNESS, RECENTLY_VIEWED, STICKINESS
from facetstream.ranking.shortlist import EVIDENCE, SHORTLIST
from facetstream.state.histories import ALTERNATIVE, VIEW
from tests.twins.conftest import assert_best, assert_close, assert_columns, rows


def test_features_are_laid_out_in_the_models_order(calls):
    for (groups, places, numbers), found in calls["laid_out"]:
        columns = [np.broadcast_to(column, numbers.shape) for group in groups for column in group]
        table = np.array(columns)[np.argsort(places)[(places < 0).sum() :]]
        assert np.array_equal(found, np.where(numbers[:, None], table.transpose(1, 0, 2), 0))


def test_what_the_session_has_seen(calls):
    for (histories, candidates), found in calls["as_seen"]:
        for i, (items, kinds) in enumerate(zip(rows(histories.items), rows(histories.kinds), strict=True)):
            lately = {item: 1 / (len(items) - at) for at, item in enumerate(items)}
            carted = Counter(item for item, kind in zip(items, kinds, strict=True) if kind != VIEW)
            assert_columns(found[:, i], candidates.items[i], [lately, Counter(items), carted])


def test_how_a_candidate_stands_to_the_sessions_products(calls):
    for (recent, neighbours, offered, candidates), found in calls["as_neighbours"]:
        signals = np.square(neighbours.signals / 65535)
        for i, lenders in enumerate(rows(recent)):
            of_pivot, (from_previous, with_earlier, relevance) = (
                [{}, {}, {}, {}],
                (Counter() for _ in range(3)),
            )
            for step, lender in enumerate(lenders[:6]):
                for item, signal in zip(neighbours.items[lender], signals[lender], strict=True):
                    forward, backward, _, relevant = signal * offered[item]
                    if step == 0:
                        for column, one in zip(of_pivot, signal * offered[item], strict=True):
                            column[item] = one
                    else:
                        from_previous[item] += forward * (step == 1)
                        with_earlier[item] += (forward + backward) / (1 + step)
                        relevance[item] += relevant / (1 + step)
            assert_columns(
                found[:, i], candidates.items[i], [*of_pivot, from_previous, with_earlier, relevance]
            )


def test_a_candidates_share_of_the_leading_values(calls):
    for (leading, counts, offered, candidates), found in calls["as_leaders"]:
        for i, values in enumerate(leading):
            shares = Counter()
            for value in values[values > 0]:
                for item, share in zip(counts.leaders[value], counts.leader_shares[value], strict=True):
                    shares[item] += counts.values[value, STICKINESS] * share * offered[item]
            assert_columns(found[None, i], candidates.items[i], [shares])


def test_likeness_is_the_share_of_values_met(calls):
    for (recent, values, counts, items), found in calls["shared_values"]:
        holds = np.zeros((len(values.bounds), len(counts)))
        holds[values.flat()] = 1
        rarity = holds * (1 - counts[:, COMMONNESS])
        for i, products in enumerate(rows(recent)):
            weights, own = 1 / np.arange(1, len(products[:10]) + 1), rarity[items[i]]
            met = holds[products[:1]].sum(0), weights @ holds[products[:10]] / (weights.sum() + 1e-6)
            assert_close(found[:, i], [own @ one / (own.sum(1) + 1e-6) for one in met])


def test_attriberts_logits_are_against_the_best_new_product(calls):
    for (states, embeddings, recent, candidates), found in calls["relative_logits"]:
        for i, items in enumerate(candidates.items):
            logits = embeddings[items] @ states[i, ALTERNATIVE]
            best = logits[~np.isin(items, [0, *recent.row(i)])].max(initial=-1e9)
            np.testing.assert_allclose(found[i], np.minimum(logits - best, 5), atol=1e-4)


def test_the_filters_that_the_session_applied(calls):
    for (wanted, values, items), found in calls["as_filtered"]:
        for i, applied in enumerate(rows(wanted)):
            assert_close(
                found[i],
                [len({*applied} & {*own}) / max(len(applied), 1) for own in rows(values.take(items[i]))],
            )
    for (wanted, listed), found in calls["as_wanted"]:
        assert found.tolist() == [
            np.isin(one, applied).tolist() for one, applied in zip(listed, rows(wanted), strict=True)
        ]


def evidence_for(history, kinds, wanted, own, state, candidates, chances, tables):
    """By name and value."""
    counts, values, found = tables.counts, tables.by_product.row, defaultdict(Counter)
    met = {*wanted, *own, *counts.popular_values}
    for value in own:
        found["in_pivot"][value] = 1
        met.update(counts.rules[value])
        for following, lift in zip(counts.rules[value], counts.rule_lifts[value], strict=True):
            found["rule"][following] += lift / len(own)
    lent = {value for item in history[-12:] for value in values(item)} | {*own, *found["rule"]}
    for back, (item, kind) in enumerate(zip(history[::-1], kinds[::-1], strict=True), 1):
        for value in lent.intersection(values(item)):
            found["in_previous"][value] += back == 2
            found["echo"][value] += 1 / back / sum(1 / (n + 1) for n in range(len(history)))
            found["times"][value] += 1
            found["carted"][value] += kind != VIEW
    for place, item in enumerate(candidates):
        for value in values(item):
            for target, name in enumerate(["by_journey", "by_decision", "by_alternative"]):
                found[name][value] += chances[target, place]
    met = np.array(sorted((met | lent | set(found["by_journey"])) - {0}))
    for target, name in enumerate(["network_journey", "network_decision"]):
        odds = np.exp(
            tables.embeddings.values[met] @ state[target] + tables.embeddings.value_bias[met, target]
        )
        found[name].update(dict(zip(met, odds / odds.sum(), strict=True)))
    for value in met:
        siblings = met[tables.attributes[met] == tables.attributes[value]]
        whole = sum(found["network_journey"][one] for one in siblings)
        found["within_attribute"][value] = found["network_journey"][value] / whole
        found["pivot_has_attribute"][value] = sum(found["in_pivot"][one] for one in siblings)
        found["variety"][value] = sum(found["times"][one] > 0 for one in siblings)
    return found


def test_the_shortlist_and_its_evidence(calls):
    for (histories, wanted, states, candidates, chances, tables), (shortlists, evidence) in calls[
        "most_promising"
    ]:
        for i, anchor in enumerate(histories.anchors):
            own, history = tables.by_product.row(anchor), (histories.items.row(i), histories.kinds.row(i))
            found, promise = (
                evidence_for(*history, wanted.row(i), own, states[i], candidates[i], chances[i], tables),
                {},
            )
            for value, network in found["network_journey"].items():
                likely = sum(found[name][value] for name in ("by_journey", "by_alternative", "rule")) + 1e-9
                likely += 0.3 * found["echo"][value] + 0.1 * tables.counts.values[value, RECENTLY_VIEWED]
                likely += network * max(len(own), 1)
                promise[value] = likely * tables.offered[value] * (1 if found["times"][value] else 2)
                promise[value] += tables.offered[value] * (value in wanted.row(i))
            assert_best(shortlists[i], promise, SHORTLIST)
            assert_columns(evidence[:, i], shortlists[i], [found[name] for name in EVIDENCE])
