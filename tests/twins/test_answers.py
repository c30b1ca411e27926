from itertools import pairwise

import numpy as np
import orjson

from facetstream.models.ex3.explain.assignment import solve_linear_program
from facetstream.ranking.similarity import alike
from tests.twins.conftest import assert_best, assert_close, is_like


def bits(number, count):
    return [bool(number >> place & 1) for place in range(count)]


def test_similar_products_share_the_pivots_category_or_else_are_close(calls):
    for (pivots, items, kinds), found in calls["alike"]:
        bare = kinds._replace(depths=0 * kinds.depths)
        for tables, answers in (kinds, found), (bare, alike(pivots, items, bare)):
            for i in np.flatnonzero(pivots):
                assert bits(answers[i], items.shape[1]) == [
                    is_like(pivots[i], item, tables) for item in items[i]
                ]


def test_five_likely_filters_and_then_five_that_are_rather_new(calls):
    for (values, chances, familiar, leaves, targets), found in calls["choose_filters"]:
        for i, target in np.ndindex(len(values), targets):
            by_words = {}
            for n in np.argsort(-chances[i, target], kind="stable"):
                by_words.setdefault(leaves[values[i, n]] or -values[i, n], n)
            worth = {values[i, n]: chances[i, target, n] for n in by_words.values() if values[i, n]}
            leading, rest = np.split(found.values[i, target], 2)
            assert_best(leading, worth, 5)
            for value in values[i, familiar[i]]:
                if value in worth and value not in leading:
                    worth[value] *= 0.05
            assert_best(rest, {value: one for value, one in worth.items() if value not in leading}, 5)
            assert_close(found.scores[i, target], [worth.get(value, 0) for value in found.values[i, target]])


def test_the_assignment_is_worth_what_the_linear_programs_is(calls):
    for (utilities, size), found in calls["assign_once_each"]:
        assert found.sum(1).max() <= size and found.sum(2).max() == 1
        for worth, chosen in zip(utilities, found, strict=True):
            assert_close(worth[chosen].sum(), worth[solve_linear_program(worth, size, 1)].sum())


def test_groups_go_by_their_mean_and_members_by_their_utility(calls):
    for (items, headings, chosen, size), found in calls["order_groups"]:
        for i, numbers in enumerate(headings.numbers.tolist()):
            filled = np.flatnonzero(chosen[i].any(0))
            means = {numbers[g]: headings.utilities[i, chosen[i, :, g], g].mean() for g in filled}
            assert_close(found.scores[i, : len(means)], sorted(means.values(), reverse=True))
            for place, number in enumerate(found.headings[i, : len(means)]):
                g = numbers.index(number)
                worth = dict(zip(items[i], headings.utilities[i, :, g] * chosen[i, :, g], strict=True))
                shown = dict(zip(items[i], headings.shown[i, :, g], strict=True))
                assert_close(found.scores[i, place], means[number])
                assert_best(found.items[i, place], worth, size)
                assert found.values[i, place].tolist() == [
                    shown.get(item, 0) for item in found.items[i, place]
                ]


def test_shelves_are_their_reasons_as_json(calls):
    for (shelf, reasons, ids, titles, because, _), (text, ends) in calls["write_shelves"]:

        def entry(item, score, reason, other, reasons=reasons, ids=ids, titles=titles):
            title = bytes(titles.row(other))
            return {
                "item_id": orjson.loads(bytes(ids.row(item))),
                "explanation": orjson.loads(
                    bytes(reasons.row(2 * reason + bool(title))).replace(b"\0", title)
                ),
                "score": int(min(float(score), 1) * 1e5 + 0.5) / 1e5,
                "because": orjson.loads(bytes(ids.row(other)) or "null"),
            }

        for i, (start, end) in enumerate(pairwise(ends)):
            expected = [entry(*one) for one in zip(*(table[i] for table in shelf), strict=True) if one[0]]
            found = orjson.loads(b"[%s]" % bytes(text[start:end]))
            assert [one if because else one | {"because": None} for one in found] == expected


def test_bodies_are_their_fragments_as_json(calls):
    for (filters, groups, fragments, ids, _), (text, ends) in calls["write_bodies"]:

        def entry(fragment, score):
            return orjson.loads(bytes(fragment) + b"%.5f}" % (int(min(float(score), 1) * 1e5 + 0.5) / 1e5))

        for i, (start, end) in enumerate(pairwise(ends)):
            expected = {
                name: [
                    entry(fragments.filters.row(value), score)
                    for value, score in zip(*listed, strict=True)
                    if value
                ]
                for name, *listed in zip(
                    ("journey", "decision"), filters.values[i], filters.scores[i], strict=True
                )
            }
            expected["groups"] = [
                entry(fragments.headings.row(heading), score)
                | {
                    "items": [
                        entry([*b'{"item_id":', *ids.row(item), *fragments.members.row(value)], utility)
                        for item, value, utility in zip(*members, strict=True)
                        if item
                    ]
                }
                for heading, score, *members in zip(*(table[i] for table in groups), strict=True)
                if members[0][0]
            ]
            assert orjson.loads(b"{" + bytes(text[start + 1 : end])) == expected
