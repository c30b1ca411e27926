import asyncio
import json

import pytest

from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.serving.embedded import Embedded, VisitorStore
from facetstream.serving.service import Service
from facetstream.sources.messages import MessageReader
from tests.serving.variants import event


@pytest.fixture
def service(model):
    return Service(model, Settings(), device="cpu")


@pytest.fixture
def send(service, tmp_path):
    """Submits messages at the same moment, and gives each one's answer or error."""

    async def together(events):
        sent = (engine.submit(json.dumps(one).encode()) for one in events)
        answers = await asyncio.gather(*sent, return_exceptions=True)
        return [json.loads(one) if isinstance(one, bytes) else one for one in answers]

    with VisitorStore(tmp_path) as store:
        engine = Embedded(service, store, MessageReader())
        yield lambda *events: asyncio.run(together(events))


def test_concurrent_messages_share_a_batch_and_keep_their_order(service, send):
    batches = []
    service.on_step.append(lambda events, *_: batches.append(len(events)))
    answers = send(*(event(f"s{number % 2}", number) for number in range(1, 7)))
    assert batches == [6] and [one["sequence"] for one in answers] == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"event_id": None},
        {"item_id": "sku-1"},
        {"type": "search", "item_ids": ["p1001", "p1100", "p1200"]},
        {"type": "cart"},
        {"type": "cart_remove"},
        {"type": "visit", "event_id": None},
    ],
)
@pytest.mark.parametrize("earlier", [0, 2])
def test_a_retry_counts_once_and_gets_its_answer_again(service, send, fields, earlier):
    service.update_catalog({"new": Product(item_id="new", aliases=["sku-1"], attributes={"color": "Navy"})})
    send(*(event("s", number) for number in range(earlier)))
    [first] = send(retried := event("s", 5, **fields))
    assert send(event("s", 6))[0]["sequence"] == earlier + 2
    assert send(retried) == [first]
    assert send(event("s", 7))[0]["sequence"] == earlier + 3


def test_a_message_that_fails_costs_the_others_nothing(service, send):
    def fail_on_poison(events, *_):
        if any(one.item_id == "poison" for one in events):
            raise ArithmeticError

    service.on_step.append(fail_on_poison)
    before, failed, after = send(event("s", 1), event("s", 2, item_id="poison"), event("s", 3))
    assert isinstance(failed, ArithmeticError) and (before["sequence"], after["sequence"]) == (1, 2)
