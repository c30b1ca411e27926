"""The recommender."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetstream.models import bundle
from facetstream.models.arrays import Array
from facetstream.models.blend.counts import COMMONNESS
from facetstream.models.catalog.offer import offer_of
from facetstream.models.ex3.explain import Groups, fill_groups, pool_size
from facetstream.models.ex3.headings import Facts, Shape, choose_headings
from facetstream.models.ex3.linking import adn_inputs, expect, link
from facetstream.models.ex3.pool import Pool, fill_pool
from facetstream.models.histories import Histories
from facetstream.models.model import Model
from facetstream.models.prediction import rank_candidates, rank_values, session_states
from facetstream.models.runtimes.base import DeviceName
from facetstream.models.updates import Updates
from facetstream.recommender.filters import Filters, choose_filters
from facetstream.recommender.phrases import Phrases
from facetstream.recommender.questions import Questions
from facetstream.recommender.rendering import render
from facetstream.recommender.search import Searches
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.state.session import DEFAULT_TTL, TYPE, Session


class Answers(NamedTuple):
    """A batch of recommendations, as numbers."""

    filters: Filters
    groups: Groups
    pool: Pool


class Recommender:
    """Knows neither Kafka nor files. One thread at a time may use it."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        session_ttl: int = DEFAULT_TTL,
        arm: str | None = None,
        baseline: bool = False,
    ) -> None:
        """`arm` is stamped on each answer. A `baseline` answers every session from what is popular."""
        self._baseline = baseline
        self.model, self.settings, self.session_ttl = model, settings, session_ttl
        self.version = model.manifest.version
        self.attributes = settings.attributes.over(model.manifest.attributes)
        """What a feed for this model is to be read with."""
        self.phrases = Phrases(model.catalog.vocabulary, settings.wording)
        self._stamp = {"schema_version": 1, "model_version": self.version} | ({"arm": arm} if arm else {})
        self._updates = Updates(model)
        self._targets = 2 if model.manifest.learned.purchases else 1
        groups = settings.groups
        balanced, places = groups.utility == "balanced", groups.count * groups.size
        self.shape = Shape(groups.count, groups.size, groups.repeats, balanced, places)
        self._review_catalog()

    @classmethod
    def load(
        cls, folder: Path, settings: Settings, *, device: DeviceName = "cpu", **options: Any
    ) -> "Recommender":
        return cls(bundle.load(folder, device), settings, **options)

    def step(self, events: Sequence[Event], sessions: Sequence[Session]) -> list[bytes | None]:
        """Add each event to its session, in order, and answer it as JSON.

        A cart, a purchase and a repeat get None. No answer depends on what else is in the batch.
        """
        questions, asked = self.take_in(events, sessions)
        answers: list[bytes | None] = [None] * len(events)
        for position, answer in zip(asked, self._write(questions), strict=True):
            answers[position] = answer
        return answers

    def take_in(self, events: Sequence[Event], sessions: Sequence[Session]) -> tuple[Questions, list[int]]:
        """The first half of `step`. Gives the positions of the events that are to be answered."""
        catalog, ttl, asked = self.model.catalog, self.session_ttl, []
        questions = Questions(catalog.rows, self._stamp)
        for position, (event, session) in enumerate(zip(events, sessions, strict=True)):
            kind, item = event.type, event.item_id
            if kind == "search":
                item = None
            elif item in catalog.aliases:
                item = catalog.item_ids[catalog.rows[item]]
            if session.add([event.event_id, event.timestamp, kind, item], ttl) and kind in ("view", "search"):
                questions.ask(event.session_id, session, event if kind == "search" else None)
                asked.append(position)
        return questions, asked

    def recall(self, session_id: str, session: Session, positions: Iterable[int]) -> list[bytes]:
        """The answers to the views at these positions of `session.entries`, by today's model and
        catalogue."""
        questions = Questions(self.model.catalog.rows, self._stamp)
        for position in positions:
            if session.entries[position][TYPE] == "view":
                questions.ask(session_id, session.until(position))
        return self._write(questions)

    def update_catalog(self, changes: Mapping[str, Product | None]) -> None:
        """Add, change or, with None, withdraw products. They take effect from the next step."""
        self._updates.apply(changes)
        self.phrases.catch_up()
        self._review_catalog()

    def replace_catalog(self, products: Iterable[Product]) -> None:
        """Take these as the whole catalogue, and withdraw every other product."""
        self.update_catalog(self.model.catalog.changes_to(products))

    def importances(self, pivot_id: str, item_ids: Sequence[str]) -> dict[str, dict[str, float]]:
        """For each known product, how the ADN shares its attention among the pivot's attributes."""
        rows, facets = self.model.catalog.rows, self.model.catalog.vocabulary.facets
        if pivot_id not in rows or not (known := [item_id for item_id in item_ids if item_id in rows]):
            return {}
        pair = np.array([rows[pivot_id]]), np.array([[rows[item_id] for item_id in known]])
        names, shares = adn_inputs(self.model, *pair)[3][0], expect(self.model, *pair)[1][0]
        return {
            item_id: {
                facets[name - 1].name: float(share) for name, share in zip(names, row, strict=True) if name
            }
            for item_id, row in zip(known, shares, strict=True)
        }

    def warm_up(self) -> None:
        """Compile and load what the first answer would otherwise wait for."""
        event = Event(session_id="-", timestamp=0, type="view", item_id=self.model.catalog.item_ids[-1])
        self.step([event], [Session()])

    def answer(self, questions: Questions) -> Answers:
        histories, pivots = questions.arrays()
        model, offer = self.model, self.offer
        link(model, np.concatenate([histories.items, pivots]), model.runtime.threads)
        known = histories.emptied() if self._baseline else histories
        states = session_states(model, known)
        candidates = rank_candidates(model, offer, known, states)
        values = rank_values(model, offer, known, states, candidates)
        filters = choose_filters(*values, self._targets, self.settings.rules.discovery)
        self._narrow_searches(questions.searches, known, states, filters)
        catalog, size = model.catalog.arrays, pool_size(self.settings.groups)
        ranked = candidates.numbers, candidates.chances, self._updates.newcomers
        pool = fill_pool(pivots, histories, *ranked, offer, catalog.values, model.attributes, size)
        headings = choose_headings(pivots, pool, catalog.values, model.neighbours, self.facts, self.shape)
        return Answers(filters, fill_groups(pool, headings, self.settings.groups), pool)

    def _write(self, questions: Questions) -> list[bytes]:
        if not questions.heads:
            return []
        filters, groups, _ = self.answer(questions)
        text, ends = render(filters, groups, self.phrases.fragments, self.model.catalog.arrays.ids)
        return [
            head + text[start:end] for head, start, end in zip(questions.heads, ends, ends[1:], strict=False)
        ]

    def _narrow_searches(
        self, searches: Mapping[int, Event], histories: Histories, states: Array, filters: Filters
    ) -> None:
        for i, search in searches.items():
            filters.values[i] = 0
            history = histories.items[histories.starts[i] : histories.ends[i]]
            found = self._searches.filters(search, states[i], history[history > 0])
            for target, (values, scores) in enumerate(found[: self._targets]):
                filters.values[i, target, : len(values)], filters.scores[i, target, : len(values)] = (
                    values,
                    scores,
                )

    def _review_catalog(self) -> None:
        model, phrases, rules = self.model, self.phrases, self.settings.rules
        blocked = [
            phrases.find(name, value) for name, values in rules.block_values.items() for value in values
        ]
        self.offer = offer_of(model.catalog, rules, list(filter(None, blocked)))
        commonness = np.ascontiguousarray(model.counts.values[:, COMMONNESS])
        self.facts = Facts(
            model.attributes,
            model.ranks,
            commonness,
            self.offer.values,
            phrases.texts,
            phrases.attribute_count,
        )
        self._searches = Searches(model, self.offer, phrases)
