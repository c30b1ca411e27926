"""Complements and picks."""

from collections import Counter

import numpy as np

from facetstream.counts.tables import BASKETS, ORDERED, TWICE
from facetstream.ranking import shelves
from facetstream.ranking.partners import OF_CATEGORY, OF_SIMILAR, OWN
from tests.twins.conftest import assert_close, assert_columns, category_of, cosine, is_like, proposed, rows


def span(table, number):
    return range(*table.bounds[number]) if number < len(table.bounds) else range(0)


def test_a_product_with_few_baskets_borrows_companions(calls):
    ways = set()
    for (baskets, pages, neighbours, kinds), found in calls["partners_of"]:
        own, by_value, _ = pages.companions
        for basket, partners in zip(rows(baskets), rows(found), strict=True):
            expected = []
            for step, product in enumerate(basket[:10]):
                expected += [[at, step, OWN] for at in span(own, product)]
                if pages.products.take(product, 0, mode="clip")[BASKETS] < 30:
                    similar = [
                        one
                        for one in neighbours.items[product]
                        if span(own, one) and is_like(product, one, kinds)
                    ]
                    expected += [[at, step, OF_SIMILAR] for one in similar[:4] for at in span(own, one)[:12]]
                    expected += [
                        [at, step, OF_CATEGORY] for at in span(by_value, category_of(product, kinds))[:24]
                    ]
            assert partners == expected
            ways.update(way for *_, way in partners)
    assert len(ways) == 3


def test_companions_are_proposed(calls):
    for (partners, companions, offered), found in calls["companions_of"]:
        items = companions.by_product.data
        for i, own in enumerate(rows(partners)):
            expected = [
                (items[at], (4 if way == OWN else 0.3) * companions.signals[at, :2].sum())
                for at, _, way in own
                if offered[items[at]]
            ]
            assert_close(proposed(found, i), expected)


def test_how_a_candidate_stands_to_the_cart(calls):
    for (partners, companions, candidates), found in calls["as_companions"]:
        for i, own in enumerate(rows(partners)):
            *by_way, cosines, best, with_latest, links = columns = [Counter() for _ in range(7)]
            for at, step, way in own:
                item, (share, cosine, *_) = companions.by_product.data[at], companions.signals[at]
                by_way[way][item] += share
                if way == OWN:
                    cosines[item], best[item] = cosines[item] + cosine, max(best[item], cosine)
                    with_latest[item], links[item] = with_latest[item] + share * (step == 0), links[item] + 1
            assert_columns(found[:, i], candidates.items[i], columns)


def test_how_close_a_candidate_is_to_the_cart(calls):
    for (baskets, vectors, items), found in calls["as_close"]:
        for i, basket in enumerate(rows(baskets)):
            near = [
                [max(cosine(vectors[one], vectors[item]), 0) ** 2 for one in basket[:10]] for item in items[i]
            ]
            assert_close(found[:, i], [np.max(near, 1, initial=0), np.sum(near, 1)])


def test_what_is_owned_is_not_offered(calls):
    for (ruled_out, items, scores), found in calls["without_owned"]:
        for i, owned in enumerate(rows(ruled_out)):
            assert_close(found[i], scores[i] * ~np.isin(items[i], owned))


def test_a_substitute_stays_only_where_shoppers_buy_two(calls):
    for (baskets, items, scores, pages, kinds), found in calls["without_substitutes"]:
        own, _, signals = pages.companions
        for i, basket in enumerate(rows(baskets)):
            dropped = set(basket)
            for product in basket:
                often = [own.data[at] for at in span(own, product) if signals[at, ORDERED] >= 3]
                if pages.values[category_of(product, kinds), TWICE] < shelves.OFTEN_TWICE:
                    dropped.update(
                        item for item in items[i] if is_like(product, item, kinds) and item not in often
                    )
            assert_close(found[i], scores[i] * ~np.isin(items[i], list(dropped)))


def test_a_shelf_takes_the_best_and_tires_of_a_category(calls):
    for (items, kinds), found in calls["leaves_of"]:
        assert found.ravel().tolist() == [kinds.leaves[category_of(item, kinds)] for item in items.flat]
    for (items, scores, leaves), (chosen, kept) in calls["arranged"]:
        for i in range(len(items)):
            left, used, expected = dict(enumerate(scores[i].tolist())), Counter(), []
            for _ in range(10):
                worth = {
                    c: score * shelves.REPETITION ** max(0, used[leaves[i, c]] + 1 - shelves.SAME_KIND)
                    for c, score in left.items()
                }
                best = max(worth, key=worth.get)
                expected.append((items[i, best] * bool(left.pop(best)), worth[best]))
                used[leaves[i, best]] += bool(leaves[i, best])
            assert_close(np.column_stack([chosen[i], kept[i]]), expected)


def test_a_complement_is_linked_to_the_product_that_it_was_most_often_with(calls):
    for (partners, baskets, companions, chosen), found in calls["linked"]:
        for i, own in enumerate(rows(partners)):
            for place, item in enumerate(chosen.items[i]):
                ways = [(at, step, way) for at, step, way in own if companions.by_product.data[at] == item]
                direct = [
                    (baskets.row(i)[step], *companions.signals[at, 2:])
                    for at, step, way in ways
                    if way == OWN
                ]
                best = max(direct, key=lambda link: link[1], default=(0, 0, 0))
                assert found[:, i, place].tolist() == [*best, len(direct) < len(ways)]


def test_a_pick_was_viewed_or_is_like_what_was(calls):
    for (recent, items, kinds), found in calls["as_met"]:
        for i, met in enumerate(rows(recent)):
            like = [any(is_like(one, item, kinds) for one in met[:10]) for item in items[i]]
            assert (
                found[i].tolist()
                == np.where(
                    np.isin(items[i], met), shelves.VIEWED, np.multiply(like, shelves.LIKE_VIEWED)
                ).tolist()
            )
