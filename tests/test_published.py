"""The generated pages, the JSON Schemas and the example."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from docs.generate import files
from facetstream.schemas.settings import Settings
from facetstream.serving.service import Service
from facetstream.state.session import Session
from tests.kafka import administer, produce
from tests.serving.variants import event, parsed

ROOT = Path(__file__).parent.parent


def test_the_generated_files_are_current():
    stale = [path for path, text in files().items() if (ROOT / "docs" / path).read_text("utf-8") != text]
    assert not stale, "Run python docs/generate.py"


def test_real_messages_fit_the_schemas(model):
    schemas = {name: json.loads(files()[f"schemas/{name}.json"]) for name in ("event", "recommendation")}
    kinds = [{}, {"item_id": "unknown"}, {"type": "search", "item_ids": ["p1001", "p1300"]}]
    kinds += [{"type": "cart"}, {"type": "cart_remove"}, {"type": "visit"}]
    for number, fields in enumerate(kinds, 1):
        jsonschema.validate(event("s", number, **fields), schemas["event"])
    service = Service(model, Settings(holdout={"share": 0.5}))
    events = [parsed("s", number, **fields) for number, fields in enumerate(kinds, 1)]
    for answer in service.step(events, [Session()] * len(events)):
        jsonschema.validate(json.loads(answer), schemas["recommendation"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(event("s", 1, type="wish"), schemas["event"])


def test_the_example_consumer_drops_repeats(cluster):
    administer(cluster, lambda topics: topics.ensure(cluster.recommendations))
    answers = [{"id": f"r{n}", "session_id": "s", "sequence": n, "journey": []} for n in (1, 2, 1, 2, 3)]
    produce(cluster, [(b"s", json.dumps(one).encode()) for one in answers], cluster.recommendations)
    command = [sys.executable, ROOT / "examples/consumer.py", cluster.address, cluster.recommendations]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as consumer:
        try:
            assert [json.loads(consumer.stdout.readline())[1] for _ in range(3)] == [1, 2, 3]
        finally:
            consumer.kill()
