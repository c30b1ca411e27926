"""The order of results, and the filters on them."""

from collections import Counter

import numpy as np

from facetstream.ranking.requests import NEXT_PAGE
from facetstream.ranking.shortlist import SHORTLIST
from tests.twins.conftest import assert_best, assert_close, assert_columns, rows


def test_known_results_change_places_and_those_not_on_offer_go_last(calls):
    for (results, chances, offered), found in calls["ordered"]:
        for i, items in enumerate(rows(results)):
            places = range(len(items))
            best = iter(sorted((at for at in places if offered[items[at]]), key=lambda at: -chances[i, at]))
            first = [next(best) if items[at] else at for at in places if offered[items[at]] or not items[at]]
            assert found.places.row(i).tolist() == first + [at for at in places if at not in first]


def test_where_a_result_stands_to_those_that_were_viewed(calls):
    for (recent, candidates), found in calls["as_placed"]:
        for i, items in enumerate(candidates.items.tolist()):
            viewed = [(step, items.index(item)) for step, item in enumerate(recent.row(i)) if item in items]
            for place in range(len(items)):
                expected = [0] * 6
                if viewed:
                    (step, latest), furthest = viewed[0], max(at for _, at in viewed)
                    expected = [
                        1 / gap if gap > 0 else 0
                        for gap in (place - latest, latest - place, place - furthest)
                    ]
                    expected += [
                        sum(1 / (1 + step) / abs(place - at) for step, at in viewed if at != place),
                        1 / (1 + step),
                        len(viewed),
                    ]
                assert_close(found[:, i, place], expected)


def test_when_and_how_a_result_was_met(calls):
    for (history, opened, ages, candidates), found in calls["as_timed"]:
        for i, (items, direct, seconds) in enumerate(
            zip(rows(history), rows(opened), rows(ages), strict=True)
        ):
            dwell, times = Counter(), Counter()
            for item, one, stay in zip(items, direct, -np.diff([*seconds, 0]), strict=True):
                dwell[item], times[item] = dwell[item] + 1 + stay, times[item] + one
            ago = {item: 1 + age for item, age in zip(items, seconds, strict=True)}
            assert_columns(
                found[:4, i], candidates.items[i], [ago, dwell, times, dict(zip(items, direct, strict=True))]
            )
            assert_close(found[4:, i, 0], [1 + seconds[-1], direct[-1], sum(direct)] if items else [0] * 3)


def test_how_a_result_was_shown_before(calls):
    for (shown, candidates), found in calls["as_shown"]:
        for i, (earlier, items) in enumerate(zip(rows(shown), candidates.items, strict=True)):
            last = earlier[: earlier.index(NEXT_PAGE)] if earlier else []
            same = dict.fromkeys(items, len({*last} & {*items}) / max(np.count_nonzero(items), 1))
            assert_columns(
                found[:, i],
                items,
                [{item: 1 / (1 + n) for n, item in enumerate(last)}, Counter(earlier), same],
            )


def test_the_values_on_a_page(calls):
    for (items, chances, values, showable, applied), found in calls["values_on_page"]:
        for i in range(len(items)):
            summed, holders, count = Counter(), Counter(), max(np.count_nonzero(items[i]), 1)
            for own, chance in zip(rows(values.take(items[i])), chances[i], strict=True):
                summed.update(dict.fromkeys(own, chance))
                holders.update(own)
            usable = [value for value in summed if showable[value] and value not in applied.row(i)]
            assert_best(
                found.values[i],
                {value: summed[value] * (count - holders[value]) for value in usable},
                SHORTLIST,
            )
            assert_columns(
                np.array([found.chances[i], found.shares[i] * count]), found.values[i], [summed, holders]
            )


def test_a_value_in_the_session(calls):
    for (recent, values, listed), found in calls["as_echoed"]:
        for i, products in enumerate(rows(recent)):
            echo = Counter()
            for step, product in enumerate(products[:10]):
                echo.update(dict.fromkeys(values.row(product), 1 / (1 + step)))
            assert_columns(
                found[:, i], listed[i], [Counter(values.row(products[0] if products else 0)), echo]
            )


def test_each_filter_gains_most_beyond_those_before_it(calls):
    for (page, trust, items, chances, values), found in calls["narrowing_gains"]:
        for i, target in np.ndindex(found.shape[:2]):
            has = np.array([np.isin(page.values[i], own) for own in rows(values.take(items[i]))]).T
            saves, saved, left = has * (1 - page.shares[i, :, None]), 0, page.values[i] > 0
            chosen = np.argsort(-found[i, target], kind="stable")[: min(12, left.sum())]
            assert np.count_nonzero(found[i, target]) == len(chosen)
            for n in chosen:
                gains = trust[i] * ((np.maximum(saves - saved, 0) + 0.01 * saves) @ chances[i, target])
                assert_close([found[i, target, n]] * 2, [gains[n], gains[left].max()])
                saved, left[n] = np.maximum(saved, saves[n]), False
