import numpy as np
import pytest
import torch

from facetstream.demo.shop import Shop
from facetstream.models.ex3.expect import ValueCoder
from facetstream.models.ex3.expect_inputs import spelled
from facetstream.models.linking import importances as importances_of
from facetstream.schemas.product import Product
from tests.shops import Shopper, briefly, shown, trained


@pytest.mark.parametrize("deciding", ["color", "material"])
def test_where_one_attribute_decides_the_adn_finds_it(tmp_path, deciding):
    shop = Shop(tastes={deciding: 8})
    recommender = trained(
        tmp_path / "m",
        shop.catalog,
        shop.visits(3000),
        briefly(effort=1, extract={"epochs": 5}, adn={"epochs": 8}),
    )
    shares = [
        importances
        for pivot in shop.catalog["item_id"][::12]
        for importances in importances_of(
            recommender.model, pivot, shown(Shopper(recommender).view(pivot))
        ).values()
    ]
    assert max(shares[0], key=lambda name: np.mean([one[name] for one in shares])) == deciding


def test_an_unseen_value_still_gets_a_score(load, demo):
    recommender, twin = load(), demo.products["p1001"]
    changes = {
        color: Product(item_id=color, attributes=twin.attributes | {"color": [color]})
        for color in ("Heliotrope", "Ecru")
    }
    recommender.update_catalog(changes)
    one, other = importances_of(recommender.model, "p1002", list(changes)).values()
    assert sum(one.values()) == pytest.approx(1)
    assert 0 < one["color"] != other["color"] > 0


@torch.no_grad()
def test_a_values_code_does_not_depend_on_the_others_in_its_batch():
    coder = ValueCoder(8)
    alone, beside = (coder(torch.as_tensor(spelled(texts)))[0] for texts in (["Navy"], ["Navy", "x" * 900]))
    torch.testing.assert_close(alone, beside)
