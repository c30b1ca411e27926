import asyncio
import gc
import json
import os
import shutil
import threading
import time
from pathlib import Path

import pytest

from facetstream.models.manifest import read_manifest
from facetstream.models.replacing import previous_of
from facetstream.operations.promotion import promote, roll_back
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings import Settings
from facetstream.serving.reloading import Reloader
from facetstream.serving.service import Service
from facetstream.state.session import Session
from facetstream.streams.tasks import first_of
from tests.serving.variants import offered, parsed, variant


@pytest.fixture
def served(model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("facetstream.serving.reloading._POLL_SECONDS", 0.02)
    return shutil.copytree(model, tmp_path / "served")


def copies(served):
    return len(list((served.parent / "cache/facetstream/models").iterdir()))


def answer(service):
    return json.loads(service.step([parsed("s", 1)], [Session()])[0])


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.01)


def test_a_new_model_is_taken_up_and_going_back_is_as_easy(served, model, tmp_path):
    service = Service(served, Settings(), lasting=True)
    new = variant(model, tmp_path / "new")
    before, after = answer(service), answer(Service(new, Settings()))

    def has_become(wanted):
        now = answer(service)
        assert now in (before, after)
        return now == wanted

    async def operate():
        promote(new, served)
        await until(lambda: has_become(after))
        roll_back(served)
        await until(lambda: has_become(before))

    gc.freeze()  # As a running process does.
    try:
        asyncio.run(first_of(Reloader(service).run(), operate()))
        assert copies(served) == 1
    finally:
        gc.unfreeze()


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: [path.write_bytes(b"") for path in folder.glob("*.npy")],
        lambda folder: (folder / "attribert.onnx").unlink(),
        lambda folder: (folder / "manifest.json").write_text("{"),
        shutil.rmtree,
    ],
)
def test_the_old_model_serves_on_until_a_broken_folder_is_mended(served, model, tmp_path, damage):
    service = Service(served, Settings(), lasting=True)
    reloader, before = Reloader(service), answer(service)

    async def operate():
        damage(served)
        await until(lambda: reloader.refusal)
        assert str(served) in reloader.refusal and answer(service) == before
        shutil.copytree(variant(model, tmp_path / "new"), served, dirs_exist_ok=True)
        await until(lambda: not reloader.refusal)

    asyncio.run(first_of(reloader.run(), operate()))
    assert answer(service)["model_version"] == read_manifest(tmp_path / "new").version


def test_serving_goes_on_during_a_load_and_no_catalogue_change_is_lost(served):
    service, loading, go_on = Service(served, Settings(), lasting=True), threading.Event(), threading.Event()
    old, reloader = service.arms, Reloader(service, lambda _: (loading.set(), go_on.wait(90)))

    async def operate():
        reloading = asyncio.create_task(reloader.reload())
        await until(loading.is_set)
        service.update_catalog({(gone := offered(answer(service))[0]): None})
        go_on.set()
        await reloading
        assert service.arms is not old and gone not in offered(answer(service))

    asyncio.run(operate())


def test_a_load_that_the_disk_failed_is_tried_again(served, monkeypatch):
    def fail_once(_):
        if not reloader.refusal:
            raise OSError("Stale file handle")

    async def operate():
        (served / "manifest.json").touch()
        await until(lambda: reloader.outcomes == {"refused": 1, "loaded": 1})

    monkeypatch.setattr("facetstream.serving.reloading._RETRY_SECONDS", 0.05)
    reloader = Reloader(Service(served, Settings(), lasting=True), fail_once)
    asyncio.run(first_of(reloader.run(), operate()))
    assert reloader.refusal is None


def test_processes_share_one_copy_which_stays_until_a_day_after_its_folder_has_gone(served, model):
    services = [Service(served, Settings(), lasting=True) for _ in range(2)]
    [copy] = (served.parent / "cache/facetstream/models").iterdir()
    del services
    gc.collect()
    for age, change, kept in (2, Path.touch, True), (0, shutil.rmtree, True), (2, Path.exists, False):
        os.utime(copy, (0, time.time() - age * 86_400))
        change(served)
        Service(model, Settings(), lasting=True)
        assert copy.exists() == kept


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda folder: (folder / "adn.onnx").write_bytes(b"")])
def test_a_start_on_a_broken_folder_serves_the_last_good_model(served, model, tmp_path, damage, caplog):
    Service(served, Settings(), lasting=True)
    promote(new := variant(model, tmp_path / "new"), served)
    before = answer(Service(served, Settings(), lasting=True))
    gc.collect()
    damage(served)
    with pytest.raises(UserError):
        Service(served, Settings())
    service = Service(served, Settings(), lasting=True)
    reloader = Reloader(service)
    assert answer(service) == before and str(served) in reloader.refusal
    assert f"last good model, {before['model_version']}" in caplog.text

    async def mend():
        promote(new, served)
        await until(lambda: not reloader.refusal)

    asyncio.run(first_of(reloader.run(), mend()))
    damage(served)
    shutil.rmtree(tmp_path / "cache")
    assert Service(served, Settings(), lasting=True).recommender.version == read_manifest(model).version
    shutil.rmtree(tmp_path / "cache")
    shutil.rmtree(previous_of(served))
    with pytest.raises(UserError, match=f"{served} is"):
        Service(served, Settings(), lasting=True)


def test_a_damaged_or_impossible_copy_does_not_keep_a_sound_folder_from_serving(served, monkeypatch):
    before = answer(Service(served, Settings(), lasting=True))
    gc.collect()
    next(served.parent.glob("cache/**/adn.onnx")).write_bytes(b"")
    for cache in served.parent / "cache", served / "manifest.json":
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        service = Service(served, Settings(), lasting=True)
        assert answer(service) == before and not service.refusal


def test_promotion_refuses_a_broken_model_and_a_foreign_folder(served, model, tmp_path):
    with pytest.raises(UserError, match="There is no"):
        roll_back(served)
    (variant(model, broken := tmp_path / "broken") / "adn.onnx").write_bytes(b"")
    with pytest.raises(UserError, match="damaged"):
        promote(broken, served)
    with pytest.raises(UserError, match="not a model folder"):
        promote(model, tmp_path)
    assert read_manifest(served).version == read_manifest(model).version and not previous_of(served).exists()


def test_a_sound_previous_model_outlasts_a_repeat_and_damage(served, model, tmp_path):
    new = variant(model, tmp_path / "new")
    for _ in range(2):
        promote(new, served)
    (served / "adn.onnx").write_bytes(b"")
    promote(new, served)
    assert roll_back(served) == read_manifest(model).version
    assert roll_back(served) == read_manifest(new).version
