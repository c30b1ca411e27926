"""`facetstream worker`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from facetstream.cli.config import Config, Set, flag, settings_from
from facetstream.cli.inputs import Format, Map, mapping_of
from facetstream.cli.options import BROKER, HTTP, MODEL, STATE, Device, Prefix, SessionTtl, milliseconds
from facetstream.cli.process import LogFormat, start_logging, until_signalled
from facetstream.schemas.errors import UserError

Source = Annotated[
    str | None, flag("source", "The shop's own topic, in any format, with any keys.", metavar="TOPIC")
]


def worker(
    model: Annotated[Path, MODEL],
    broker: Annotated[str, BROKER],
    state: Annotated[Path, STATE],
    source: Source = None,
    http: Annotated[str | None, HTTP] = None,
    format: Format = "plain",
    map: Map = None,
    prefix: Prefix = "facetstream",
    session_ttl: SessionTtl = "14d",
    device: Device = "auto",
    log_format: LogFormat = "auto",
    config: Config = None,
    set: Set = None,
) -> None:
    """Answer the events on Kafka. Start more workers to share the partitions."""
    import asyncio

    from facetstream.agents.worker import Worker
    from facetstream.serving.learner import Learner
    from facetstream.serving.reloading import Reloader, apply_live_products
    from facetstream.serving.rules_file import RulesFile
    from facetstream.serving.service import Service
    from facetstream.sources.messages import MessageReader
    from facetstream.streams.cluster import Cluster, run
    from facetstream.streams.tasks import first_of
    from facetstream.web.address import listen

    if not source and (format != "plain" or map):
        raise UserError(f"{prefix}.events holds plain events. Name the topic in that format with --source.")
    start_logging(log_format)
    settings, ttl = settings_from(config, set), milliseconds(session_ttl)
    cluster, reader = Cluster(broker, prefix, settings.kafka), MessageReader(format, mapping_of(map))
    listener = listen(http, settings) if http else None
    service = Service(model, settings, device=device, session_ttl=ttl, lasting=True)
    rules = RulesFile(service, config, partial(settings_from, config, set))
    reloader = Reloader(service, partial(apply_live_products, state), rules=rules)
    running = Worker(
        service,
        cluster,
        state,
        model=model,
        session_ttl=ttl,
        source=source,
        attributes=settings.attributes,
        reader=reader,
        learner=Learner.if_enabled(service),
    )

    async def work(stop: asyncio.Event) -> None:
        working = first_of(running.run(stop), reloader.run())
        if listener:
            from facetstream.web.node import Node
            from facetstream.web.running import serve_beside

            working = serve_beside(working, Node(running, service, reloader, state), listener)
        await working

    run(until_signalled(work))
