"""Prometheus metrics, read from the node when they are scraped."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, get_args

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from facetstream.schemas.dead_letter import Kind
from facetstream.serving.learner import Learner
from facetstream.web.activity import STEP_BUCKETS
from facetstream.web.node import Node


def registry_of(node: Node, statuses: Mapping[int, int]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_NodeCollector(node, statuses))
    ProcessCollector(registry=registry)
    return registry


class _NodeCollector(Collector):
    def __init__(self, node: Node, statuses: Mapping[int, int]) -> None:
        self._node, self._statuses = node, statuses

    def collect(self) -> Iterator[Metric]:
        engine, activity, reloader = self._node.engine, self._node.activity, self._node.reloader
        totals = activity.totals
        for name, meaning, count in [
            ("events", "Events taken in, repeats included.", totals.events),
            ("recommendations", "Events answered, of every page.", totals.answers),
            ("fallbacks", "Views of a product that the catalogue lacks.", totals.fallbacks),
            ("sampled_views", "Sampled answers that a view of another product followed.", totals.followed),
            ("sampled_hits", "Those of them that had offered that product.", totals.hits),
        ]:
            yield CounterMetricFamily(f"facetstream_{name}", meaning, count)
        for name, meaning, level in [
            ("ready", "0 while it starts, restores, waits for Kafka or its store fails.", engine.ready),
            ("lag", "Messages that wait for this process.", engine.lag),
            ("reload_refused", "1 while the model or catalogue on disk is refused.", bool(reloader.refusal)),
            ("rules_refused", "1 while the rules on disk are refused.", bool(reloader.rules.refusal)),
            (
                "rules_unmatched",
                "Names in the rules that nothing in the catalogue has.",
                len(reloader.rules.unmatched),
            ),
        ]:
            yield GaugeMetricFamily(f"facetstream_{name}", meaning, float(level))
        if engine.learner:
            yield from _freshness(engine.learner)

        yield _counts("pages", "Events answered, by their kind of page.", "page", activity.pages)
        unknown = self._node.service.recommender.shop.unknown_markets
        yield _counts("unknown_markets", "Requests for a market that no product names.", "market", unknown)
        letters = {kind: engine.dead_letters[kind] for kind in get_args(Kind)}
        yield _counts("dead_letters", "Messages set aside or refused.", "kind", letters)
        yield _counts("reloads", "Changes of the model or catalogue on disk.", "outcome", reloader.outcomes)
        yield _counts("http_responses", "HTTP responses.", "status", self._statuses)

        created = GaugeMetricFamily(
            "facetstream_model_created_timestamp_seconds",
            "When the serving model was trained.",
            labels=["arm", "version"],
        )
        for name, arm in zip(["model", "holdout"], self._node.service.arms.all, strict=False):
            created.add_metric([name, arm.version], arm.model.manifest.created.timestamp())
        yield created
        buckets = zip([*map(str, STEP_BUCKETS), "+Inf"], accumulate(activity.steps), strict=True)
        yield HistogramMetricFamily(
            "facetstream_step_seconds", "The time to answer one batch.", list(buckets), activity.step_seconds
        )


def _freshness(learner: Learner) -> Iterator[Metric]:
    for name, meaning, level in [
        ("lessons_counted", "Lessons in the counts, beyond those of training.", learner.counted),
        ("last_lesson_age_seconds", "Since the last of them was written.", learner.seconds_since_last),
        (
            "learning_lag_seconds",
            "All that was written up to so long ago is counted.",
            learner.seconds_behind,
        ),
    ]:
        yield GaugeMetricFamily(f"facetstream_{name}", meaning, level)


def _counts(name: str, meaning: str, label: str, counts: Mapping[Any, int]) -> Metric:
    family = CounterMetricFamily(f"facetstream_{name}", meaning, labels=[label])
    for value, count in counts.items():
        family.add_metric([str(value)], count)
    return family
