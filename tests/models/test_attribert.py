from collections import defaultdict

import numpy as np
import polars as pl
import pytest
import torch

from facetstream.arrays.ragged import Ragged
from facetstream.models.attribert.inputs import KINDS, MASK, tokenise
from facetstream.models.attribert.network import Attribert
from facetstream.schemas.event import Event
from facetstream.schemas.settings.training import AttribertSettings
from facetstream.state.histories import JOURNEY, VIEW, Histories
from facetstream.state.session import Session
from facetstream.training.attribert import hide
from tests.shops import briefly, trained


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


def test_it_learns_a_planted_pattern_that_the_pivot_does_not_show(tmp_path):
    """The third product has the colour after the first one's, whatever the second is."""
    colors, random = ["Red", "Amber", "Green", "Teal", "Blue", "Mauve"], np.random.default_rng(0)
    products = [{"item_id": n, "attributes": {"color": colors[n % 6]}} for n in range(120)]
    first, second = random.integers(120, size=(2, 3000))
    items = np.column_stack([first, second, 6 * random.integers(20, size=3000) + (first + 1) % 6]).ravel()
    steps = np.arange(len(items))
    events = pl.DataFrame(
        {"session_id": steps // 3, "timestamp": 10**9 + 60 * steps, "type": "view", "item_id": items}
    )
    recommender = trained(tmp_path / "m", products, events, briefly(effort=1, attribert={"epochs": 12}))
    views = [
        Event(session_id=n // 2, timestamp=n, type="view", item_id=int(item))
        for n, item in enumerate(items[steps % 3 < 2][:200])
    ]
    sessions = defaultdict(Session)
    [(_, page)] = recommender.step(views, [sessions[view.session_id] for view in views]).parts
    states, model = recommender.context(page.requests).states[1::2, JOURNEY], recommender.model
    logits = (states @ model.embeddings.values.T + model.embeddings.value_bias[:, JOURNEY])[:, 1:7]
    predicted = [model.catalog.vocabulary.values[1 + place].text for place in logits.argmax(1)]
    assert np.mean(np.array(colors)[(first[:100] + 1) % 6] == predicted) > 0.9
