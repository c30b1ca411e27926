import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import facetstream
from facetstream.demo.run import QUICK
from facetstream.serving.service import Service
from tests.serving.variants import every_page, offered, parsed


def test_importing_the_package_imports_nothing_else():
    code = "import sys; before = set(sys.modules); import facetstream; print(set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'facetstream'}\n"


def test_training_from_pandas_frames(shop, tmp_path):
    events = pd.read_csv(shop.events, parse_dates=["timestamp"]).head(2000)
    events.loc[5, "item_id"] = None
    catalog = pd.read_csv(shop.catalog, index_col="item_id")
    catalog["tags"] = [["Warm", "Sale"] if number % 2 else "Light" for number in range(len(catalog))]
    settings = {"training": QUICK.model_dump() | {"effort": 0.1}, "groups": {"size": 2}}
    with pytest.warns(UserWarning, match="1 dropped: item_id is missing"):
        model = facetstream.train(events, catalog, tmp_path / "model", settings=settings, device="cpu")
    answer = model.recommend(["p1001", "p1002"])
    assert (answer.pivot, answer.sequence, answer.model_version) == ("p1002", 2, model.version)
    assert max(len(group.items) for group in answer.groups) == 2
    tags = {one.value for one in answer.journey + answer.decision if one.attribute == "tags"}
    assert tags and tags <= {"Warm", "Sale", "Light"}


def test_a_file_and_both_kinds_of_frame_replay_alike(model, shop):
    loaded, log = facetstream.load(str(model)), pl.read_csv(shop.test_events)
    answers = loaded.replay(shop.test_events)
    assert answers["event_id"].to_list() == log.filter(pl.col("type") != "purchase")["event_id"].to_list()
    assert answers.equals(loaded.replay(log))
    assert answers.equals(loaded.replay(pd.read_csv(shop.test_events, parse_dates=["timestamp"])))
    assert loaded.evaluate(log).views == len(answers.filter(page="product"))


def test_each_page_is_the_same_recommended_and_replayed(model, tmp_path):
    loaded, pages = facetstream.load(model), every_page("s")
    (log := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, pages.values())))
    events = [facetstream.Event(**one) for one in pages.values()]
    for count, (page, row) in enumerate(zip(pages, loaded.replay(log).iter_rows(named=True), strict=True), 1):
        assert loaded.recommend(events[:count], page=page) == facetstream.Recommendation(**row)
    assert [loaded.recommend(events[:count]).page for count in (1, 2, 4)] == ["home", "results", "product"]
    assert len(loaded.recommend([], page="home").picks) == 10
    for page, reason in ("results", "no search"), ("checkout", "Choose from product"):
        with pytest.raises(facetstream.UserError, match=reason):
            loaded.recommend("p1001", page=page)


def test_a_model_of_format_1_says_once_that_retraining_does_better(tmp_path, caplog):
    with tarfile.open(Path(__file__).with_name("models") / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with pytest.warns(UserWarning, match="retraining answers them better"):
        assert facetstream.load(tmp_path / "model").recommend([], page="home").picks
    Service(tmp_path / "model", facetstream.Settings(holdout={"share": 0.5})).load()
    assert caplog.text.count("retraining answers them better") == 1


def test_events_and_catalogue_changes(model):
    loaded = facetstream.load(model)
    answer = loaded.recommend([parsed("s", 1), parsed("s", 2, type="cart"), "p1003"])
    assert (answer.session_id, answer.sequence) == ("s", 3)
    loaded.update_catalog({(gone := offered(loaded.recommend("p1001").model_dump())[0]): None})
    assert gone not in offered(loaded.recommend("p1001").model_dump())
    with pytest.raises(facetstream.UserError, match="no view"):
        loaded.recommend([])
    with pytest.raises(facetstream.UserError, match=r"groups\.sise"):
        facetstream.load(model, settings={"groups": {"sise": 2}})
