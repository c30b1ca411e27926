"""`serve` learns, says how fresh its counts are, and forgets when it is asked to."""

import shutil

from facetstream.operations.promotion import promote
from facetstream.schemas.times import iso
from facetstream.state.session import DAY
from tests.kafka import eventually
from tests.serving.variants import AFTER_TRAINING, FROZEN, shoppers, variant
from tests.web.client import facetstream


def counted(client):
    return client.metric("facetstream_lessons_counted")


def test_a_running_server_forgets_and_keeps_the_rest_for_a_new_model(serve, model, tmp_path):
    client = serve(folder=shutil.copytree(model, tmp_path / "model"))
    for sent in shoppers(range(5)) + shoppers(range(5, 10), day=1):
        client.post(sent)
    eventually(lambda: counted(client) == 40)
    assert client.metric("facetstream_last_lesson_age_seconds") > 0
    told = facetstream("forget", "--since", iso(AFTER_TRAINING + DAY), "--state", client.state)
    assert "what 20 events since" in told
    eventually(lambda: counted(client) == 20)
    version = promote(variant(model, tmp_path / "new"), tmp_path / "model")
    eventually(lambda: client.latest("shopper-0").json["model_version"] == version and counted(client) == 20)


def test_with_learning_off_nothing_is_reported(serve):
    client = serve(FROZEN)
    assert client.request("/api/status").json["learning"] is None
    assert b"lesson" not in client.request("/metrics").body


def test_a_mistaken_request_to_forget_is_explained(tmp_path):
    assert "--since is not a time" in facetstream(
        "forget", "--since", "lately", "--state", tmp_path, status=1
    )
    assert "not a state folder" in facetstream(
        "forget", "--since", "2027-01-05", "--state", tmp_path, status=1
    )
    assert not list(tmp_path.iterdir())
