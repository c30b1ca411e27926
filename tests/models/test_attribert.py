import numpy as np
import pytest
import torch

from facetstream.arrays.ragged import Ragged
from facetstream.models.attribert.inputs import KINDS, MASK, tokenise
from facetstream.models.attribert.network import Attribert
from facetstream.schemas.settings.training import AttribertSettings
from facetstream.state.histories import VIEW, Histories
from facetstream.training.attribert import hide


@pytest.fixture
def network():
    torch.manual_seed(0)
    return Attribert(AttribertSettings()).eval(), torch.randn(20, 48) * (torch.arange(20) > 0)[:, None]


def tokens_of(*products):
    """One token per value, for a session that viewed these products in turn."""
    values = Ragged.of(
        np.array([v for product in products for v in product], np.int32), [0, *map(len, products)]
    )
    count = len(products)
    items = Ragged.of(np.arange(1, count + 1, dtype=np.int32), [count])
    kinds = Ragged.of(np.full(count, VIEW, np.int8), [count])
    histories = Histories(items, kinds, np.array([count], np.int32), np.zeros(1, np.float32))
    return tokenise(histories, values, history=12, per_value=True)[:2]


@torch.no_grad()
def state(network, tokens, marks):
    return network[0](network[1], torch.as_tensor(tokens), torch.as_tensor(marks))


def test_the_order_of_a_products_attributes_changes_nothing(network):
    first = state(network, *tokens_of([1, 2, 3], [4, 5]))
    torch.testing.assert_close(first, state(network, *tokens_of([3, 1, 2], [5, 4])))
    assert not torch.allclose(first, state(network, *tokens_of([4, 5], [1, 2, 3])), atol=1e-3)


def test_a_mask_leaks_neither_the_values_nor_their_number(network):
    def hidden(middle):
        tokens, marks, masks = hide(*tokens_of([1, 2], middle, [3]), np.arange(13)[None] == 2)
        assert marks[masks].tolist() == [2 * KINDS + MASK]
        return state(network, tokens, marks)

    torch.testing.assert_close(hidden([7]), hidden([8, 9, 10, 11]))


def test_padding_changes_nothing(network):
    tokens, marks = tokens_of([1, 2, 3])
    torch.testing.assert_close(state(network, tokens[:, :4], marks[:, :4]), state(network, tokens, marks))


@torch.no_grad()
def test_computing_the_last_layer_for_the_mask_alone_gives_the_same_state(network):
    inputs = network[1], *map(torch.as_tensor, tokens_of([1, 2], [3]))
    torch.testing.assert_close(network[0].encode(*inputs, True)[0], network[0].encode(*inputs, False)[0])
