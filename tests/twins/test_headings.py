"""Explain's choice of headings, with sets in place of bits."""

from collections import defaultdict

import numpy as np

from facetstream.models.ex3.explain.headings import (
    COMMON,
    DIFFERENT,
    HIGHER,
    LOOSE,
    LOWER,
    SAME,
    UNCOMPARED,
    UNLIKE,
    VAGUE,
    WAYS,
)
from facetstream.models.ex3.explain.utility import SWAY
from tests.twins.conftest import assert_close


def by_attribute(item, tables):
    held = defaultdict(list)
    for value in tables.by_product.row(item).tolist():
        held[tables.attributes[value]].append(value)
    return held


def utilities(pivot, own, items, relevance, neighbours):
    """By attribute and candidate. An attribute that the pivot lacks has the least sway."""
    known = neighbours.items[pivot].tolist()
    weighed = neighbours.importances[pivot, :, : len(own)].astype(float)
    usual = weighed[np.array(known) > 0].sum(0)
    importances = 1 + np.array([weighed[known.index(item)] if item in known else usual for item in items])
    worth = relevance[:, None] * (1 - SWAY + SWAY * importances / importances.max(1, keepdims=True))
    return defaultdict(lambda: relevance * (1 - SWAY), zip(own, worth.T, strict=True))


def true_headings(own, items, tables):
    """By heading, the candidates that it is true of."""
    true = defaultdict(set)
    for c, item in enumerate(items):
        for attribute, values in by_attribute(item, tables).items():
            ranks, ways = tables.ranks[own.get(attribute, [])], set()
            for value in values:
                lower, higher = (tables.ranks[value] < ranks).all(), (tables.ranks[value] > ranks).all()
                same = value in own.get(attribute, [])
                ways.add(SAME if same else LOWER if lower else HIGHER if higher else DIFFERENT)
                if tables.leaves[value] in set(tables.leaves[own.get(attribute, [])]) - {0}:
                    ways.add(SAME)
                if tables.nameable[value]:
                    true[WAYS * (tables.attribute_count + value) + (SAME if same else DIFFERENT)].add(c)
            if attribute in own and tables.showable[values].any() and len(ways) == 1 and SAME not in ways:
                true[WAYS * attribute + ways.pop()].add(c)
    return true


def worth_saying(true, pivot, items, similar, tables, places):
    """Only like products are called similar, and what all the compared ones share says nothing."""
    own = set(tables.by_product.row(pivot))
    varied = [c for c, item in enumerate(items) if not own <= set(tables.by_product.row(item))]
    compared = set(range(min(len(items), max(places, varied[0] + 1)))) if varied else None
    said = {}
    for heading, members in true.items():
        if heading % WAYS != SAME:
            said[heading] = members & similar
            if members - similar:
                said[heading + UNLIKE] = members
        elif compared is None or not compared <= members:
            said[heading] = members
    return {heading: members for heading, members in said.items() if tables.texts[heading]}


def subject(heading, tables):
    value = max(0, heading // WAYS - tables.attribute_count)
    return tables.attributes[value] if value else heading // WAYS, value


def is_own_category(heading, tables):
    return heading % WAYS == SAME and tables.leaves[subject(heading, tables)[1]]


def liking(heading, tables):
    _, value = subject(heading, tables)
    if not value:
        liked = VAGUE if heading % UNLIKE == DIFFERENT else 1
    elif heading % WAYS != SAME and not np.isnan(tables.ranks[value]):
        liked = UNCOMPARED
    else:
        liked = 1 - COMMON * tables.commonness[value]
    return liked * (
        LOOSE if heading % WAYS >= UNLIKE and tables.texts[heading] != tables.texts[heading - UNLIKE] else 1
    )


def test_each_heading_is_the_true_one_that_adds_the_most(calls):
    for (pivots, pool, neighbours, tables, limits), found in calls["choose_headings"]:
        for i in np.flatnonzero(pool.items.any(1)):
            pivot, items = pivots[i], pool.items[i][pool.items[i] > 0].tolist()
            own, free = by_attribute(pivot, tables), set(range(len(items)))
            utility = utilities(pivot, own, items, pool.relevance[i, : len(items)], neighbours)
            similar = {c for c in free if pool.similar[i] >> c & 1}
            true = true_headings(own, items, tables)
            left = worth_saying(true, pivot, items, similar, tables, limits.groups * limits.size)
            meant = tables.meanings[WAYS * (tables.attribute_count + tables.by_product.row(pivot)) + SAME]
            left = {
                h: members
                for h, members in left.items()
                if h % WAYS == SAME or tables.meanings[h] not in meant
            }
            for group, heading in enumerate(found.numbers[i]):
                if 0 < group == limits.groups - 1:
                    said = found.numbers[i, :group]
                    left |= {
                        h: members
                        for h, members in true.items()
                        if is_own_category(h, tables)
                        and tables.meanings[h] not in tables.meanings[said]
                        and tables.texts[h] not in [0, *tables.texts[said]]
                    }
                seated = {h: sorted(members & free)[: limits.size] for h, members in left.items()}
                gains = {
                    h: utility[subject(h, tables)[0]][one].sum() * liking(h, tables)
                    for h, one in seated.items()
                }
                if not any(gains.values()):
                    assert not found.utilities[i, :, group:].any()
                    break
                np.testing.assert_allclose(gains[heading], max(gains.values()), rtol=1e-3)
                (attribute, value), members = subject(heading, tables), sorted(left[heading])
                assert np.flatnonzero(found.utilities[i, :, group]).tolist() == members
                assert_close(found.utilities[i, members, group], utility[attribute][members])
                held = (by_attribute(items[c], tables)[attribute] for c in members)
                rarest = [value or min(values, key=tables.commonness.__getitem__) for values in held]
                assert found.shown[i, members, group].tolist() == rarest
                free -= set(seated[heading])
                left = {
                    h: members
                    for h, members in left.items()
                    if tables.texts[h] != tables.texts[heading]
                    and tables.meanings[h] != tables.meanings[heading]
                }
