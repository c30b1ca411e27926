import shutil
import tarfile
from pathlib import Path

import orjson
import pytest

from facetstream.models.folder import check_target, load_model, save_model
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from tests.shops import Shopper, ids, shown
from tests.web.client import facetstream


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


def test_any_damaged_or_missing_file_is_refused_by_name(copy):
    for path in sorted(copy.iterdir()):
        content = path.read_bytes()
        for damage in lambda: path.write_bytes(content[:-9]), path.unlink:  # noqa: B023
            damage()
            with pytest.raises(UserError, match=path.name):
                load_model(copy)
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "format 3.*Upgrade"),
        ('"history": 20', '"history": 40', "damaged"),
        ('"index.hnsw"', '"other"', "damaged"),
    ],
)
def test_a_newer_or_edited_manifest_is_refused(copy, old, new, message):
    manifest = copy / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        load_model(copy)


def test_a_failed_save_leaves_the_old_model(copy):
    def fail(_):
        raise OSError

    model = load_model(copy)
    with pytest.raises(OSError):
        save_model(model, [], fail, copy)
    assert load_model(copy).manifest == model.manifest
    assert [path.name for path in copy.parent.iterdir()] == ["model"]


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_of_something_else_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text('{"name": "a web app"}')
    with pytest.raises(UserError, match="not a model folder"):
        check_target(tmp_path)


def test_a_users_file_in_a_model_folder_is_never_deleted(copy):
    (copy / "notes.txt").touch()
    with pytest.raises(UserError, match=r"notes\.txt"):
        check_target(copy)


@pytest.mark.parametrize("mapped", [False, True])
def test_a_loaded_model_outlives_its_folder(copy, demo, mapped):
    recommender = Recommender(load_model(copy, mapped=mapped), Settings())
    shutil.rmtree(copy)
    recommender.update_catalog({"new": demo.products["p1001"].model_copy(update={"item_id": "new"})})
    assert "p1001" in shown(Shopper(recommender).view("new"))


def test_writing_over_the_folder_changes_no_answer(copy, demo, load):
    loaded, untouched = Recommender.load(copy, Settings()), load()
    for path in copy.iterdir():
        path.write_bytes(bytes(path.stat().st_size))
    for recommender in loaded, untouched:
        recommender.update_catalog({"new": demo.products["p1001"].model_copy(update={"item_id": "new"})})
    assert Shopper(loaded).view("p1002", "new") == Shopper(untouched).view("p1002", "new")


def test_whoever_can_read_the_manifest_can_read_every_file(model):
    others = {path.stat().st_mode & 0o044 for path in [model, *model.iterdir()]}
    assert others == {(model / "manifest.json").stat().st_mode & 0o044}


@pytest.fixture
def released(tmp_path):
    """A model and a state folder of format 1, some later events, and that release's answers to them."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_model_and_sessions_of_format_1_answer_as_they_did(released):
    folders = "--model", released / "model", "--state", released / "state", "--session-ttl", "36500d"
    facetstream("replay", "--events", released / "later.jsonl", *folders, "--out", released / "now.jsonl")
    then, now = (
        list(map(orjson.loads, (released / name).read_bytes().splitlines()))
        for name in ("answers.jsonl", "now.jsonl")
    )
    for old, new in zip(then, now, strict=True):
        assert (new["id"], new["sequence"], new["model_version"]) == (old["id"], 5, old["model_version"])
        for name in "journey", "decision":
            assert [one["value"] for one in new[name]] == [one["value"] for one in old[name]]
            assert [one["score"] for one in new[name]] == pytest.approx(
                [one["score"] for one in old[name]], abs=1e-3
            )
        # Headings that were untrue are gone, so the products may be grouped in another way.
        before, after = (
            {item["item_id"] for group in one["groups"] for item in group["items"]} for one in (old, new)
        )
        assert len(before & after) >= 0.8 * len(before)


def test_a_model_of_format_1_answers_the_other_pages(released):
    recommender = Recommender.load(released / "model", Settings())
    shopper, results = Shopper(recommender), recommender.model.catalog.item_ids[1:20]
    assert len(shopper.do("visit").picks) == 10
    assert ids(shopper.do("search", item_ids=results).ranking) == results
    assert {one.because for one in shopper.do("cart", results[9]).complements} == {None}
    assert results != ids(shopper.do("search", item_ids=results).ranking)


def test_a_model_of_format_1_takes_new_products(released):
    recommender = Recommender.load(released / "model", Settings())
    recommender.update_catalog({"new": Product(item_id="new", attributes={"color": ["Ecru"]})})
    assert Shopper(recommender).view("new").groups
