from collections import Counter

import numpy as np

from facetstream.counts.tables import STICKINESS
from facetstream.ranking.candidates import CANDIDATES
from tests.twins.conftest import assert_best, assert_close, proposed, rows


def test_a_sessions_products_come_latest_first(calls):
    for (histories,), found in calls["distinct_products"]:
        assert rows(found) == [
            [item for item in dict.fromkeys([anchor, *reversed(items)]) if item]
            for anchor, items in zip(histories.anchors, rows(histories.items), strict=True)
        ]


def test_leading_values(calls):
    for (anchors, values, counts, binding), found in calls["leading_values"]:
        promise = (
            counts.values[:, STICKINESS][: len(binding)] * counts.leader_shares[: len(binding), 3] + binding
        )
        for own, leading in zip(rows(values.take(anchors)), found, strict=True):
            assert_best(leading, {value: promise[value] for value in own}, 3)


def test_the_sessions_last_ten_products_are_proposed_and_no_earlier_one(calls):
    for (recent,), found in calls["own_products"]:
        for i, items in enumerate(rows(recent)):
            assert proposed(found, i) == [(item, 1e6 if item in items[:10] else -1e6) for item in items]


def test_neighbours_are_proposed(calls):
    for (recent, neighbours, offered), found in calls["neighbours_of"]:
        worth = np.square(neighbours.signals / 65535) @ [1, 0.5, 0, 0.7]
        for i, lenders in enumerate(rows(recent)):
            expected = [
                (item, worth[lender, place] / (1 + step))
                for step, lender in enumerate(lenders[:6])
                for place, item in enumerate(neighbours.items[lender])
                if offered[item]
            ]
            assert_close(proposed(found, i), expected)


def test_leaders_are_proposed(calls):
    for (leading, counts, binding, offered), found in calls["leaders_of"]:
        for i, values in enumerate(leading):
            expected = [
                (item, 0.2 * (counts.values[value, STICKINESS] + 10 * binding[value]) * share)
                for value in values[values > 0]
                for item, share in zip(counts.leaders[value], counts.leader_shares[value], strict=True)
                if offered[item]
            ]
            assert_close(proposed(found, i), expected)


def test_the_leaders_of_the_last_three_filters_are_proposed(calls):
    for (wanted, counts, offered), found in calls["leaders_of_wanted"]:
        for i, values in enumerate(rows(wanted)):
            leaders = zip(
                counts.leaders[values[-3:]].flat, counts.leader_shares[values[-3:]].flat, strict=True
            )
            assert_close(
                proposed(found, i), [(item, 0.3 * share) for item, share in leaders if offered[item]]
            )


def test_proposals_add_up(calls):
    for (sources, regular), (found, summed) in calls["merge"]:
        for i, chosen in enumerate(found):
            worth = Counter()
            for number, source in enumerate(sources):
                if number < regular or len(worth) < 2 * CANDIDATES:
                    for item, more in proposed(source, i):
                        worth[item] += more
            assert_best(chosen, worth, CANDIDATES)
            assert_close(summed[i], [worth[item] * bool(item) for item in chosen])


def test_each_candidate_is_found_from_its_hash(calls):
    for _, (candidates, _, tables) in calls["indexed"]:
        for items, slots in zip(candidates.tolist(), tables, strict=True):
            assert np.count_nonzero(slots) == np.count_nonzero(items)
            for place, item in filter(lambda pair: pair[1], enumerate(items, 1)):
                probed = np.roll(slots, -(item * 40503 % len(slots))).tolist()
                assert place in probed[: probed.index(0)]


def test_the_pool_has_the_likeliest_that_may_be_offered(calls):
    for (pivots, items, chances, limits, size), (pools, relevances) in calls["fill_pool"]:
        values, newcomers = rows(limits.values), items.shape[1] - chances.shape[1]
        for i, pivot in enumerate(pivots):
            binding = [value for value in values[pivot] if limits.binding[value]]
            allowed = {
                item
                for item in items[i].tolist()
                if pivot
                and limits.offered[item]
                and item not in {pivot, *limits.seen.row(i), *limits.ruled_out.row(i)}
                and set(limits.attributes[binding])
                == {limits.attributes[one] for one in {*binding} & {*values[item]}}
            }
            worth = {
                item: chance + 1e-9 for item, chance in zip(items[i, newcomers:], chances[i], strict=True)
            }
            worth = {item: chance for item, chance in worth.items() if item in allowed}
            worth |= dict.fromkeys(allowed & {*items[i, :newcomers]}, max(worth.values(), default=1e-9))
            fifth = [*sorted(worth.values(), reverse=True), *[0] * 5][4]
            assert_best(pools[i], {item: one for item, one in worth.items() if one > 0.01 * fifth}, size)
            assert_close(relevances[i], [worth.get(item, 0) for item in pools[i]])
