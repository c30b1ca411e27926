"""The counts that follow the stream, worked out afresh from all the lessons each time."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from facetstream.arrays.ragged import Ragged
from facetstream.counts import lessons as lesson
from facetstream.counts import live
from facetstream.counts.counter import SLACK, WITNESSES, believed_since
from facetstream.counts.live import AFTER, BEFORE, MONTH, WITH, LiveCounts
from facetstream.ranking import lately as found_by
from facetstream.ranking.features.lately import as_active
from facetstream.state.session import DAY
from tests.twins.conftest import assert_close, assert_columns, proposed, rows

PRODUCTS, VALUES, START = 60, 8, 1_780_000_000_000


@pytest.fixture(params=[0, 1])
def shop(request):
    """Random lessons, a few of them late, and what is known of the products."""
    chance, count = np.random.default_rng(request.param), 1500
    table = chance.integers(0, PRODUCTS, (count, lesson.WIDTH))
    table[:, lesson.POSITION], table[:, lesson.ACTS] = (
        np.arange(count),
        chance.choice([1, 1, 1, 3, 4, 5, 12], count),
    )
    table[:, lesson.WHEN] = (
        START + np.arange(count) * 600_000 - chance.integers(0, DAY, count) * (chance.random(count) < 0.1)
    )
    table[:, lesson.PRODUCT] = table[:, lesson.PRODUCT].clip(1)
    values = Ragged.of_lists([[], *(1 + chance.choice(VALUES - 1, 2, False) for _ in range(1, PRODUCTS))])
    commonness, evidence = chance.random(VALUES, np.float32), chance.random(PRODUCTS, np.float32)
    offered = np.append(False, chance.random(PRODUCTS - 1) < 0.9)
    return table, found_by.Known(
        values, commonness, chance.random((PRODUCTS, 3), np.float32), evidence, offered
    )


def empty():
    return LiveCounts.starting_from(np.zeros((PRODUCTS, live.STAMP + 1)), VALUES)


def activity_at(time, table):
    left = 0.5 ** ((time - table[:, lesson.WHEN, None]) * 8.0**live.SPEEDS / MONTH)
    activity = np.zeros((PRODUCTS, live.STAMP))
    np.add.at(
        activity, table[:, lesson.PRODUCT], left * (table[:, lesson.ACTS, None] & live.COUNTED_ACTS > 0)
    )
    activity[0] = activity.sum(0)
    return activity


def pairs_at(time, table):
    pairs = defaultdict(Counter)
    for _, when, _, acts, product, *others in table.tolist():
        for step, other in enumerate(others):
            chosen, weight = acts & lesson.CHOSEN, 0.5 ** ((time - when) / MONTH)
            if other not in (0, product):
                pairs[other, WITH if chosen else AFTER][product] += weight / (
                    1 if chosen else (1 + step) ** 1.5
                )
                pairs[product, WITH if chosen else BEFORE][other] += weight / (
                    1 if chosen else (1 + step) ** 1.5
                )
    return pairs


def leaders(activity, known, value):
    holders = [row for row in range(1, PRODUCTS) if not value or value in known.values.row(row)]
    met = {row: activity[row, live.MET_LONG if value else live.MET_DAYS] for row in holders}
    return [(row, count) for row, count in Counter(met).most_common(live.LEADERS) if count]


def test_counting_and_finding_the_leaders_again(shop):
    # The twin of count_all
    # The twin of find_leaders
    table, known = shop
    live.count_all(table, counts := empty(), known.values)
    live.find_leaders(again := empty()._replace(activity=counts.activity), known.values)
    for product, stamp in enumerate(counts.activity[:, live.STAMP]):
        own = table[(table[:, lesson.PRODUCT] == product) | (not product)]
        assert_close(counts.activity[product], [*activity_at(stamp, own)[product], own[:, lesson.WHEN].max()])
    for (product, how), weights in pairs_at(START, table).items():
        assert counts.partners[product, how].tolist() == [
            other for other, _ in weights.most_common(live.KEPT)
        ]
    for value in range(VALUES):
        expected = [row for row, _ in leaders(activity_at(START + 11 * DAY, table), known, value)]
        assert (
            list(filter(None, counts.leaders[value])) == list(filter(None, again.leaders[value])) == expected
        )


def finds_for(time, recent, basket, table, known):
    activity, pairs, finds = activity_at(time, table), pairs_at(time, table), []
    for how, lenders in (AFTER, recent[:3]), (BEFORE, recent[:3]), (WITH, basket):
        for step, lender in enumerate(lenders):
            kept = pairs[lender, how].most_common(live.KEPT)
            whole = (
                activity[lender, live.CHOSEN_LONG]
                if how == WITH
                else sum(dict(kept).values()) + known.evidence[lender]
            )
            finds += [(item, how, step, count / (whole + 2), count) for item, count in kept]
    odds = Counter()
    for value in sorted(known.values.row(recent[0]), key=known.commonness.__getitem__)[: found_by.ASKED]:
        for item, count in leaders(activity, known, value):
            if known.offered[item] and item != recent[0]:
                distance = np.square(known.vectors[item] - known.vectors[recent[0]]).sum()
                odds[item] = np.exp(found_by.POPULARITY * np.log2(count) - 6 * distance)
    whole = sum(one for _, one in odds.most_common(found_by.MOST_ALIKE)) + found_by.NOTHING_ALIKE
    finds += [
        (item, found_by.LIKE, 0, one / whole, one) for item, one in odds.most_common(found_by.MOST_ALIKE)
    ]
    finds += [
        (item, found_by.TRENDING, 0, met / (activity[0, live.MET_DAYS] + 20), met)
        for item, met in leaders(activity, known, 0)
    ]
    return [find for find in finds if known.offered[find[0]]]


def test_a_request_finds_the_counts_as_they_stood_before_it(shop):
    # The twin of recall
    # The twin of as_active
    (table, known), positions = shop, np.array([0, 40, 41, 700, 1499])
    recent, baskets = [[3, 9, 4, 7], [5], [6, 2], [11, 12, 13], [1, 2]], [[3], [], [8, 9], [11], [1, 5, 9]]
    times = START + positions * 600_000
    asked = found_by.Asked(
        positions, times, Ragged.of_lists(recent), Ragged.of_lists(baskets), positions >= 0
    )
    lately = found_by.lately(asked, table, empty(), known)
    active = as_active(lately, np.tile(np.arange(1, PRODUCTS, dtype=np.int32), (len(times), 1)), live.STAMP)
    for i, (start, end) in enumerate(lately.finds.bounds):
        earlier = table[: positions[i]]
        expected = np.reshape(finds_for(times[i], recent[i], baskets[i], earlier, known), (-1, 5))
        assert_close(np.column_stack([lately.finds.data[start:end], lately.signals[start:end]]), expected)
        assert_close(np.vstack([lately.totals[i], active[:, i].T]), activity_at(times[i], earlier))


def test_a_time_is_believed_once_sessions_in_a_row_bear_it_out(shop):  # The twin of believed_since
    table, waiting = shop[0][:300], 20
    table[::17, lesson.WHEN] += DAY
    since = believed_since(table, waiting, np.full(WITNESSES + 1, START))
    openings, clocks = [START] * WITNESSES, {}
    for n in range(waiting, len(table)):
        openings += [table[n, lesson.WHEN]] * bool(table[n, lesson.ACTS] & lesson.OPENED)
        clocks[n] = max(min(openings[-WITNESSES:]) + SLACK, clocks.get(n - 1, START + SLACK))
    assert since.tolist() == [
        next((later for later, clock in clocks.items() if later >= n and when <= clock), len(table))
        for n, when in enumerate(table[:, lesson.WHEN])
    ]


def test_finds_are_proposed(calls):
    for (finds, signals, worth), found in calls["finds_of"]:
        for i, (start, end) in enumerate(finds.bounds):
            expected = [
                (item, worth[how] * share / (1 if how == WITH else 1 + step))
                for (item, how, step), (share, _) in zip(
                    finds.data[start:end], signals[start:end], strict=True
                )
            ]
            assert_close(proposed(found, i), [one for one in expected if one[1] > 0])


def test_how_a_candidate_was_found(calls):
    for (lately, candidates), found in calls["as_found"]:
        for i, (start, end) in enumerate(lately.finds.bounds):
            after, before, earlier, with_basket, alike, pairs, sure_next, sure_with = columns = [
                Counter() for _ in range(8)
            ]
            for (item, how, step), (share, count) in zip(
                lately.finds.data[start:end], lately.signals[start:end], strict=True
            ):
                column = {AFTER: after, BEFORE: before, WITH: with_basket, found_by.LIKE: alike}.get(
                    how, Counter()
                )
                (earlier if step and how < WITH else column)[item] += share / (1 + step * (how < WITH))
                pairs[item] += count * (how <= WITH)
                sure = 0.5 * share * max(1 - 3 / (count + 1e-9), 0)
                sure_next[item] += sure * (how == AFTER and not step)
                sure_with[item] = max(sure_with[item], sure * (how == WITH))
            assert_columns(found[:, i], candidates.items[i], columns)


def test_the_stream_gives_a_reason_from_three_sessions_on(calls):
    for (lately, baskets, chosen), found in calls["lately_linked"]:
        for i, (basket, (start, end)) in enumerate(zip(rows(baskets), lately.finds.bounds, strict=True)):
            finds = zip(lately.finds.data[start:end][::-1], lately.signals[start:end][::-1], strict=True)
            because = {
                item: basket[step] for (item, how, step), (_, count) in finds if how == WITH and count > 2.01
            }
            assert_columns(found[None, i], chosen.items[i], [because])
