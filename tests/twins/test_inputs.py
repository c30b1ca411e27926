"""The networks' inputs, and sums over the catalogue."""

import numpy as np
from scipy import sparse

from facetstream.arrays.matrices import strongest
from facetstream.models.attribert.inputs import KINDS, MASK, tokenise
from tests.twins.conftest import assert_best, assert_close, rows


def test_tokens_are_the_mask_and_then_the_history_backwards(calls):
    for (histories, values, *_), _ in calls["_tokenise"]:
        for per_value in False, True:
            tokens, marks, _ = tokenise(histories, values, 3, per_value)
            for i, (items, kinds) in enumerate(
                zip(rows(histories.items), rows(histories.kinds), strict=True)
            ):
                expected = [(0, MASK)] + [
                    (token, back * KINDS + kinds[-back])
                    for back in range(1, len(items[-3:]) + 1)
                    for token in (values.row(items[-back]) if per_value else [items[-back]])
                ]
                assert [pair for pair in zip(tokens[i], marks[i], strict=True) if any(pair)] == expected


def test_the_adn_compares_the_rarest_value_of_each_attribute(calls):
    for (pivots, candidates, values, attributes, commonness, width), found in calls["compare"]:
        for i, pivot in enumerate(pivots[:20]):
            names = list(dict.fromkeys(attributes[values.row(pivot)]))[:width]
            assert found.names[i, : len(names)].tolist() == [name + 1 for name in names]
            for place, name in enumerate(names):
                own, *others = (
                    [value for value in values.row(item) if attributes[value] == name]
                    for item in [pivot, *candidates[i]]
                )
                rarest = [min(held, key=commonness.__getitem__, default=0) for held in [own, *others]]
                assert [found.own[i, place], *found.other[i, :, place]] == rarest
                assert_close(
                    found.overlap[i, :, place], [len({*own} & {*held}) / len(own) for held in others]
                )


def test_a_values_holders_are_summed(calls):
    for (values, weights, count), found in calls["_holders"]:
        owners, held = values.flat(slice(len(weights)))
        assert_close(found, np.bincount(held, weights[owners], count))


def test_products_that_have_any_wanted_value(calls):
    for (values, wanted, products), found in calls["having"]:
        assert found.tolist() == [wanted[own].any() for own in rows(values.take(products))]


def test_each_rows_strongest_entries():
    # The twin of _strongest
    dense = np.random.default_rng(0).normal(-1, 1, (40, 60)).astype(np.float32) * (np.arange(60) > 0)
    for row, columns, values in zip(dense, *strongest(sparse.csr_array(dense), 8), strict=True):
        assert_best(columns, dict(enumerate(row)), 8)
        assert_close(values, row[columns])
