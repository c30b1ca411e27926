"""Sessions from any machine: asking the workers, or reading the changelog when none runs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from facetstream.state.codec import VISIT, decode
from facetstream.state.session import ITEM, Session
from facetstream.streams.catalog import change_in
from facetstream.streams.cluster import Cluster
from facetstream.streams.dead_letters import Rejected
from facetstream.streams.lookups import Question, asking
from facetstream.streams.reading import open_reader
from facetstream.streams.topics import open_topics

_ANSWER_SECONDS = 2
NO_WORKER = "Check --prefix, or start a worker."


async def all_sessions(cluster: Cluster) -> Iterator[tuple[str, Session]]:
    async with open_topics(cluster) as topics:
        await topics.require(cluster.changelog, NO_WORKER)
    stored = await read_changelog(cluster, lambda key: key < VISIT)
    return ((key.decode(), decode(value)) for (key, _), value in sorted(stored.items()))


async def find_session(cluster: Cluster, session_id: str) -> tuple[Session, dict[str, Any]] | None:
    """With its products by id. Without a worker, only those on the catalogue topic are known."""
    async with open_topics(cluster) as topics:
        await topics.require(cluster.changelog, NO_WORKER)
        has_workers = await topics.has_workers()
    if has_workers:
        with suppress(TimeoutError):
            async with asking(cluster) as lookups:
                answer = await lookups.ask(
                    Question(session_id=session_id, with_products=True), _ANSWER_SECONDS
                )
            return (Session(answer.sequence, answer.entries), answer.products) if answer else None
    for value in (await read_changelog(cluster, lambda key: key == session_id.encode())).values():
        return (session := decode(value)), await _live_products(cluster, session)
    return None


async def read_changelog(cluster: Cluster, wanted: Callable[[bytes], bool]) -> dict[tuple[bytes, int], bytes]:
    """The stored values, by key and partition."""
    stored = {}
    async with open_reader(cluster, cluster.changelog) as reader:
        async for run in reader.until_end():
            for record in run:
                if wanted(record.key):
                    if record.value:
                        stored[record.key, record.partition] = record.value
                    else:
                        stored.pop((record.key, record.partition), None)
    return stored


async def _live_products(cluster: Cluster, session: Session) -> dict[str, Any]:
    keys = {entry[ITEM].encode() for entry in session.entries if isinstance(entry[ITEM], str)}
    products = {}
    async with open_reader(cluster, cluster.catalog) as reader:
        async for run in reader.until_end():
            for record in (record for record in run if record.key in keys):
                with suppress(ValueError, Rejected):
                    item_id, product = change_in(record)
                    products[item_id] = product and product.model_dump()
    return products
