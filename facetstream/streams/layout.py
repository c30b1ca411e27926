"""The topics as a worker finds them, checked against each other."""

import logging
import math
from dataclasses import dataclass

from facetstream.schemas.errors import UserError
from facetstream.state.session import DAY
from facetstream.streams.aiokafka_internals import Topic
from facetstream.streams.changelog import MustStartOver
from facetstream.streams.topics import Topics

log = logging.getLogger(__name__)


@dataclass
class TopicLayout:
    topics: dict[str, Topic]
    tombstones_last: int
    """Milliseconds. A local copy that is older could miss a deletion."""

    async def verify(self, topics: Topics) -> None:
        """One broker may not have heard of a topic yet, so only a different topic counts."""
        for name, topic in (await topics.describe(*self.topics)).items():
            if topic != self.topics[name]:
                raise MustStartOver(f"{name} has changed")


async def create_topics(topics: Topics, source: str | None, ttl: int) -> None:
    cluster = topics.cluster
    own = cluster.events, cluster.recommendations, cluster.dead_letters, cluster.lessons, cluster.changelog
    if source in own:
        raise UserError(f"--source {source} is the worker's own topic. Name the shop's, or another --prefix.")
    if source:
        await topics.require(source, "Check --source.")
    await topics.ensure(cluster.events)
    await survey(topics, source, ttl)
    catalog, changelog = await topics.settings(cluster.catalog), await topics.settings(cluster.changelog)
    if int(catalog.get("delete.retention.ms", DAY)) < 365 * DAY:
        log.warning(
            "%s forgets deletions, so a deleted product can return at a restart. Raise its "
            "delete.retention.ms beyond the life of a model, or mark products as unavailable instead.",
            cluster.catalog,
        )
    if _kept_for(catalog) < math.inf:
        log.warning("%s drops old changes to products. Set its cleanup.policy to compact.", cluster.catalog)
    if int(changelog.get("max.compaction.lag.ms", 2 * DAY)) > DAY:
        log.warning(
            "%s can keep a deleted session's bytes for over a day, as its max.compaction.lag.ms is longer.",
            cluster.changelog,
        )


async def survey(topics: Topics, source: str | None, ttl: int) -> TopicLayout:
    """Input topics are not created here: whoever has deleted one is about to create it their way."""
    cluster = topics.cluster
    inputs = [cluster.events, source] if source else [cluster.events]
    found = await topics.describe(*inputs)
    if missing := [name for name in inputs if name not in found]:
        raise MustStartOver(f"{missing[0]} is missing")
    for name in cluster.recommendations, cluster.dead_letters, cluster.catalog, cluster.lookups:
        found[name] = await topics.ensure(name)
    now = found[cluster.events].partitions
    found[cluster.changelog] = await topics.ensure_changelog(now, ttl)
    before = found[cluster.changelog].partitions
    if now > before and cluster.settings.accept_new_partitions:
        await topics.grow(cluster.changelog, now)
        raise MustStartOver(f"{cluster.changelog} was given {now} partitions")
    if now != before:
        fix = (
            "To go on, and let those start afresh, add --set kafka.accept_new_partitions=true"
            if now > before
            else f"Create it with {before} partitions, or delete {cluster.changelog} to start all afresh"
        )
        raise UserError(
            f"{cluster.events} has {now} partitions, but the sessions were stored for {before}, "
            f"so many would lose their history. {fix}."
        )
    settings = await topics.settings(cluster.changelog)
    if "compact" not in settings.get("cleanup.policy", "compact") or _kept_for(settings) < ttl:
        raise UserError(f"{cluster.changelog} would lose sessions. Set its cleanup.policy to compact.")
    return TopicLayout(found, int(settings.get("delete.retention.ms", DAY)))


def _kept_for(settings: dict[str, str]) -> float:
    """The milliseconds for which a topic is sure to keep each key's last value."""
    if "delete" not in settings.get("cleanup.policy", "compact"):
        return math.inf
    if int(settings.get("retention.bytes", -1)) >= 0:
        return 0
    return age if (age := int(settings.get("retention.ms", 7 * DAY))) >= 0 else math.inf
