"""The runtime that serves on a GPU, held equal to the ONNX one. Without a GPU it runs on CPU tensors."""

import numpy as np
import pytest
import torch

from facetstream.demo.shop import Shop
from facetstream.models.linking import importances
from facetstream.models.networks import Networks
from facetstream.models.runtimes.torch import TorchRuntime
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.schemas.recommendation import Recommendation
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from tests.shops import Shopper, answer_all, briefly, offered, shown, trained

HAS_GPU = torch.cuda.is_available()
SHOP = Shop(200)


@pytest.fixture(scope="module", params=["product", "value"])
def folder(request, tmp_path_factory):
    """Trained on the GPU where there is one."""
    folder = tmp_path_factory.mktemp("gpu") / "model"
    settings = briefly(effort=0.5, attribert={"tokens": request.param})
    trained(folder, SHOP.catalog, SHOP.visits(800), settings, device="auto")
    return folder


@pytest.fixture
def pair(folder):
    onnx, other = (Recommender.load(folder, Settings(), device=name) for name in ("cpu", "auto"))
    assert isinstance(other.model.runtime, TorchRuntime) == HAS_GPU
    if not HAS_GPU:
        weights = (folder / "weights.safetensors").read_bytes()
        networks = Networks(onnx.model.manifest).load(weights)
        other.model.runtime = TorchRuntime(networks.by_graph(), torch.device("cpu"), fixed_shapes=True)
    return onnx, other


def test_both_runtimes_give_the_same_answers(pair):
    events = events_of(read_events(SHOP.visits(150)).frame)
    ours, theirs = (
        [Recommendation.model_validate_json(json) for json in answer_all(recommender, events, batch) if json]
        for recommender, batch in zip(pair, (512, 37), strict=True)
    )
    for one, other in zip(ours, theirs, strict=True):
        best, its_twin = (
            (answer.journey or answer.complements or answer.picks)[:1] for answer in (one, other)
        )
        assert [entry.score for entry in best] == pytest.approx(
            [entry.score for entry in its_twin], abs=5e-3 if HAS_GPU else 1e-4
        )
    same = [
        (
            set(offered(one.journey[:5])) == set(offered(other.journey[:5])),
            set(shown(one)) == set(shown(other)),
        )
        for one, other in zip(ours, theirs, strict=True)
    ]
    assert np.mean(same, axis=0).min() > (0.95 if HAS_GPU else 0.99)


def test_both_runtimes_follow_a_changed_catalogue(pair):
    new = Product(
        item_id="new", title="Cove Linen Shirt", attributes={"category": ["Shirts"], "color": ["Ecru"]}
    )
    changed = Product(item_id="p1001", attributes={"category": ["Bags"], "color": ["Navy"]})
    found = []
    for recommender in pair:
        Shopper(recommender).view("p1001")
        for product in changed, new:
            recommender.update_catalog({product.item_id: product})
        answer, shares = (
            Shopper(recommender).view("new", "p1001"),
            importances(recommender.model, "new", ["p1001"]),
        )
        found.append([answer.journey[0].score, *shares["p1001"].values()])
    assert found[0] == pytest.approx(found[1], abs=1e-2 if HAS_GPU else 1e-4)


def test_asking_for_a_gpu_that_is_absent_is_an_error(folder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UserError, match="no CUDA GPU"):
        Recommender.load(folder, Settings(), device="cuda")
