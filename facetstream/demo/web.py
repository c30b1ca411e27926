"""The made-up shop as a storefront, with simulated shoppers beside the visitor to fill the dashboard."""

import asyncio
import socket
from pathlib import Path

import orjson

from facetstream.demo.run import Demo
from facetstream.demo.shop import Shop
from facetstream.schemas.settings import Settings
from facetstream.serving.embedded import Embedded
from facetstream.serving.service import Service
from facetstream.state.session import now
from facetstream.web.running import serve_embedded
from facetstream.web.storefront import storefront

_EVENTS_A_SECOND = 20


async def serve_shop(
    demo: Demo, settings: Settings, state: Path, listener: socket.socket, stop: asyncio.Event
) -> None:
    service, extras = (
        Service(demo.model, settings, device="cpu", lasting=True),
        [storefront(demo.products.values())],
    )
    await serve_embedded(service, state, listener, stop, extras=extras, beside=_keep_shopping)


async def _keep_shopping(engine: Embedded) -> None:
    shop = Shop(pages=True)
    while True:
        for event in shop.visits(200).iter_rows(named=True):
            event |= {"session_id": f"shopper-{event['session_id'][1:]}", "timestamp": now()}
            await engine.submit(orjson.dumps(event))
            await asyncio.sleep(1 / _EVENTS_A_SECOND)
