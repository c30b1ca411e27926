import shutil

import polars as pl
import pytest

from facetstream.demo.run import QUICK
from facetstream.evaluation.bootstrap import Estimate
from facetstream.models.manifest import read_manifest
from facetstream.models.replacing import previous_of
from facetstream.operations.retraining import objection_to, retrain, split, with_exclusions_of
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.sources.catalog import read_catalog
from facetstream.sources.events import read_events
from tests.evaluation import stall
from tests.serving.variants import variant
from tests.shops import briefly, trained
from tests.web.client import facetstream

SETTINGS = Settings(training=QUICK.model_copy(update={"effort": 0.3}))


@pytest.fixture(scope="module")
def log(shop):
    return read_events([shop.events, shop.test_events]).frame


def test_the_serving_models_exclusions_are_kept(tmp_path):
    products = [{"item_id": n, "attributes": {"color": "AB"[n % 2], "aisle": "CD"[n % 2]}} for n in range(4)]
    events = pl.DataFrame({"session_id": "s", "timestamp": [1, 2], "type": "view", "item_id": [1, 2]})
    settings = briefly().model_copy(update={"attributes": AttributeSettings(exclude=["aisle"])})
    trained(tmp_path / "model", products, events, settings)
    assert with_exclusions_of(tmp_path / "model", Settings()).attributes.exclude == ["aisle"]


def test_the_trial_has_whole_sessions_that_neither_model_learned(log):
    starts = log.group_by("session_id").agg(pl.col("timestamp").min())["timestamp"].sort()
    for learned_until, sessions in (None, 290), (starts[-201], 200):
        learned, trial = split(log, learned_until)
        assert len(learned) + len(trial) == len(log) and not set(learned["session_id"]) & set(
            trial["session_id"]
        )
        assert trial["session_id"].n_unique() == sessions and trial["timestamp"].min() == starts[-sessions]


@pytest.mark.parametrize(
    ("gains", "refused"),
    [([0, 0], False), ([-0.004, 0.001], False), ([-0.009, -0.009], True), ([-0.02, 0.3], True), ([], True)],
)
def test_what_counts_as_worse(gains, refused):
    estimates = {
        str(n): Estimate(value=gain, low=gain - 0.01, high=gain + 0.01) for n, gain in enumerate(gains)
    }
    assert bool(objection_to(estimates)) == refused


def test_a_better_model_is_promoted_and_can_be_rolled_back(demo, log, tmp_path):
    old = read_manifest(served := variant(demo.model, tmp_path / "model")).version
    outcome = retrain(
        served, read_catalog(demo.files.catalog), log, None, Settings(training=QUICK), device="cpu"
    )
    assert outcome.promoted and outcome.gains["alternatives_hit"].low > 0
    assert old != outcome.serving == read_manifest(served).version
    assert old in facetstream("model", "rollback", "--model", served)


def test_a_model_from_a_scrambled_log_is_not_promoted(demo, log, tmp_path):
    served, (learned, trial) = shutil.copytree(demo.model, tmp_path / "model"), split(log, None)
    scrambled = pl.concat([learned.tail(3000).with_columns(pl.col("item_id").shuffle(0)), trial])
    outcome = retrain(
        served, read_catalog(demo.files.catalog), scrambled.sort("timestamp"), None, SETTINGS, device="cpu"
    )
    assert not outcome.promoted and "worse on" in outcome.reason
    assert (
        read_manifest(served).version == read_manifest(demo.model).version
        and not previous_of(served).exists()
    )


def test_nothing_is_trained_without_new_sessions(shop, model):
    said = facetstream("retrain", "--model", model, "--events", shop.events, "--catalog", shop.catalog)
    assert "needs 100" in said and f"still holds model {read_manifest(model).version}" in said


def test_a_shop_with_only_orders_is_judged_by_its_complements(tmp_path):
    names = [product["item_id"] for product in stall.PRODUCTS]
    before, since = (
        stall.log(*([f"${names[n % 18]}", f"${names[18 + (n + shift) % 18]}"] for n in range(count)), day=day)
        for day, shift, count in [(0, 0, 60), (1, 9, 300)]
    )
    settings = briefly(signals="counts")
    trained(served := tmp_path / "model", stall.PRODUCTS, before, settings)
    outcome = retrain(served, read_catalog(tmp_path / "model.jsonl"), since, None, settings, device="cpu")
    assert outcome.promoted and list(outcome.gains) == ["complement_hit"]
    assert outcome.gains["complement_hit"].low > 0
