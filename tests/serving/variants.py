"""Other models without training, and a shop's events."""

import shutil
from hashlib import sha256

import numpy as np

from facetstream.models.manifest import MANIFEST, read_manifest, version_of
from facetstream.schemas.event import Event
from facetstream.state.session import DAY

START = 1_767_225_600_000
AFTER_TRAINING = START + 30 * DAY
FROZEN = {"learning": {"enabled": False}}


def variant(model, folder, seed=0):
    """A sound model of another version, which mixes up the products and so answers worse."""
    shutil.copytree(model, folder)
    manifest = read_manifest(folder)
    for name in "embeddings.products.npy", "neighbours.items.npy":
        array = np.load(folder / name)
        np.random.default_rng(seed).shuffle(array[1:])
        np.save(folder / name, array)
        manifest.files[name] = sha256((folder / name).read_bytes()).hexdigest()
    manifest.version = version_of(manifest.model_dump(mode="json"))
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    return folder


def event(session_id, number, **fields):
    plain = {"event_id": f"e{number}", "session_id": session_id, "timestamp": START + number * 1000}
    return plain | {"type": "view", "item_id": f"p{1000 + number}"} | fields


def parsed(session_id, number, **fields):
    return Event(**event(session_id, number, **fields))


def shoppers(numbers, day=0):
    """Each views three products and takes the last, which makes four lessons. The model has learned none."""
    start = AFTER_TRAINING + day * DAY
    return [
        event(f"shopper-{number}", step, type=kind, item_id=f"p{1001 + number % 7 + min(step, 2)}")
        | {"timestamp": start + number * 1000 + step}
        for number in numbers
        for step, kind in enumerate(["view", "view", "view", "cart"])
    ]


def offered(answer):
    return [item["item_id"] for group in answer["groups"] for item in group["items"]]


def every_page(session_id):
    """By page, in time order, the events of a session that has each once."""
    search = {"item_ids": ["p1003", "unheard-of", "p1004"], "filters": {"category": "Jackets"}}
    return {
        "home": event(session_id, 1, type="visit", item_id=None),
        "results": event(session_id, 2, type="search", item_id=None, **search),
        "product": event(session_id, 3),
        "cart": event(session_id, 4, type="cart", item_id="p1003"),
    }
