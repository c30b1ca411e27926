"""Runs a server or a worker with what goes beside it, until it is told to stop."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from fastapi import APIRouter

from facetstream.serving.catalog_file import CatalogFile, ReadFeed
from facetstream.serving.embedded import Embedded, VisitorStore
from facetstream.serving.recorder import recorder_of
from facetstream.serving.reloading import Reloader
from facetstream.serving.rules_file import RulesFile
from facetstream.serving.service import Service
from facetstream.sources.catalog import read_catalog
from facetstream.sources.messages import MessageReader
from facetstream.streams.tasks import first_of
from facetstream.web.address import url_of
from facetstream.web.app import create_app
from facetstream.web.node import Node
from facetstream.web.server import run_server

log = logging.getLogger(__name__)


async def serve_node(
    node: Node, listener: socket.socket, stop: asyncio.Event, extras: Sequence[APIRouter] = ()
) -> None:
    app = create_app(node, extras)
    log.info("Serving model %s. The dashboard is at %s/", node.service.recommender.version, url_of(listener))
    await first_of(run_server(app, listener, node.service.settings.web, stop), node.activity.run())


async def serve_beside(work: Awaitable[None], node: Node, listener: socket.socket) -> None:
    """Until `work` has ended, so that probes are answered while a worker hands its partitions over."""
    ended = asyncio.Event()
    serving = asyncio.create_task(serve_node(node, listener, ended))
    try:
        await first_of(work, asyncio.shield(serving))
    finally:
        ended.set()
        await serving


async def serve_embedded(
    service: Service,
    state: Path,
    listener: socket.socket,
    stop: asyncio.Event,
    *,
    reader: MessageReader | None = None,
    catalog: Path | None = None,
    market_feeds: Mapping[str, Path] = {},
    record: Path | None = None,
    rules: RulesFile | None = None,
    read_products: ReadFeed = lambda path, attributes: read_catalog(path, attributes=attributes),
    extras: Sequence[APIRouter] = (),
    beside: Callable[[Embedded], Awaitable[None]] | None = None,
) -> None:
    with (
        VisitorStore(state, model=service.folders[0]) as store,
        recorder_of(store, record, service.settings.recording) as recorder,
    ):
        reloader = Reloader(service, rules=rules)
        if catalog:
            file = CatalogFile(catalog, read_products, state, service.folders[0], market_feeds)
            reloader = Reloader(service, file.apply, file.watched, rules)
            if refusal := file.apply(service.arms):
                log.error("%s", refusal)
                reloader.refusal = refusal
        engine = Embedded(service, store, reader or MessageReader(), recorder)
        await first_of(
            serve_node(Node(engine, service, reloader, state), listener, stop, extras),
            reloader.run(),
            engine.look_after_store(),
            engine.learn(),
            *([recorder.look_after()] if recorder else []),
            *([beside(engine)] if beside else []),
        )
