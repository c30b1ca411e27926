"""The one step: event, session, candidates, features, scores, the shop's rules, and the answer."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetstream.answers.batch import Answers, PageAnswers
from facetstream.answers.composing import filters_of, groups_of
from facetstream.answers.phrases import Phrases
from facetstream.arrays import Array
from facetstream.catalog.catalog import Change, Changes
from facetstream.counts.counter import Counter
from facetstream.counts.lessons import NO_LESSONS, Lessons
from facetstream.discovery import modules_in
from facetstream.models.folder import load_model
from facetstream.models.live import LiveModel
from facetstream.models.model import Model
from facetstream.models.runtimes.base import DeviceName
from facetstream.ranking.context import Context, read_counts
from facetstream.ranking.lately import Lately
from facetstream.ranking.ordering import REORDERED, widths
from facetstream.ranking.requests import PAGE_NAMES, RequestList, Requests, Subject
from facetstream.ranking.rules import Assortment
from facetstream.schemas.event import PAGES, Event, Page
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.state.session import DEFAULT_TTL, TIME, TYPE, Session, now

_PAGES = {page.__name__.rpartition(".")[2]: page for page in modules_in("facetstream.ranking.pages")}


class PastEvent(NamedTuple):
    """One that a session still remembers, to be answered again."""

    session_id: str
    session: Session
    position: int
    event: Event | None = None
    for_now: bool = False
    """Leave out what the shopper has viewed or bought since."""

    @classmethod
    def for_page(cls, session_id: str, session: Session, page: Page) -> "PastEvent | None":
        """What a page would show now: the last view or search, if any, or the cart or home as they are."""
        entries = session.entries
        position = max(
            (at for at, entry in enumerate(entries) if PAGES.get(entry[TYPE]) == page), default=None
        )
        if page in ("cart", "home") and position != len(entries) - 1:
            kind, time = "cart" if page == "cart" else "visit", entries[-1][TIME] if entries else now()
            session, position = Session(session.sequence, [*entries, [None, time, kind, None]]), len(entries)
        return None if position is None else cls(session_id, session, position, for_now=True)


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
        self.attributes = settings.attributes.over(model.manifest.attributes)
        """What a feed for this model is to be read with."""
        self.model, self.session_ttl, self._baseline = model, session_ttl, baseline
        self.settings = settings.model_copy(update={"attributes": self.attributes})
        self.version = model.manifest.version
        self._stamp = {"schema_version": 1, "model_version": self.version} | ({"arm": arm} if arm else {})
        self._live = LiveModel(model)
        self.phrases = Phrases(model.catalog.vocabulary, settings.wording)
        self.assortment = Assortment(model.catalog, self.settings, self.phrases.label)
        self.counter = (
            Counter(model.activity, model.catalog) if settings.learning.enabled and not baseline else None
        )

    @classmethod
    def load(
        cls, folder: Path, settings: Settings, *, device: DeviceName = "cpu", **options: Any
    ) -> "Recommender":
        return cls(load_model(folder, device), settings, **options)

    def frozen(self) -> "Recommender":
        """This one, as it would answer with learning off."""
        other = copy(self)
        other.counter = None
        return other

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Afterwards, it knows only what it was trained on."""
        try:
            yield
        finally:
            if self.counter:
                self.counter.start_over()

    def step(self, events: Sequence[Event], sessions: Sequence[Session], *, learn: bool = False) -> Answers:
        """Add each event to its session, in order, and answer it if it has a page and is no repeat.

        With `learn`, each is counted before the next is answered. Without, no answer depends on what else is
        in the batch, and the answers' `lessons` are the caller's to hand to `counter` once they are safe.
        """
        listed = self._request_list()
        for position, (event, session) in enumerate(zip(events, sessions, strict=True)):
            listed.take_in(event, session, position)
        lessons, answers = listed.lessons(), Answers(len(events))
        due = self.counter.due(lessons.table) if learn and self.counter else NO_LESSONS
        answers.include(listed.positions, self._answer(listed, listed.positions, due))
        answers.lessons = [lessons] if len(lessons.table) else []
        return answers

    def answer_again(self, past: Sequence[PastEvent]) -> Answers:
        """From each session as it was at that event, by today's model and catalogue."""
        requests = self._request_list()
        for session_id, session, position, event, for_now in past:
            since = session.entries[position + 1 :] if for_now else []
            requests.add(session_id, session.until(position), event, since)
        return self._answer(requests, range(len(past)), NO_LESSONS)

    def context(self, requests: Requests, lately: Lately | None = None) -> Context:
        """For requests between whose times no sale begins or ends."""
        self._follow(self._live.move_to(int(requests.times[0])))
        self._live.prepare(np.append(requests.histories.items.data, requests.baskets.data))
        return Context(self.model, self.assortment, requests, lately, blind=self._baseline)

    def _request_list(self) -> RequestList:
        return RequestList(
            self.model.catalog, self.phrases.find, self.session_ttl, learning=self.settings.learning.enabled
        )

    def _answer(self, listed: RequestList, positions: Sequence[int], lessons: Array) -> Answers:
        requests, answers = listed.arrays(), Answers(len(listed.subjects))
        lately = None
        if self.counter:
            places = np.array(positions, np.int64)
            lately = read_counts(self.model, self.assortment, requests, places, lessons, self.counter.counts)
        kinds = self.model.catalog.calendar.periods(requests.times) * len(PAGE_NAMES) + requests.pages
        kinds = kinds * (REORDERED + 1) + widths(requests)
        for kind in sorted(present := set(kinds.tolist())):
            rows = (kinds == kind).nonzero()[0]
            alike = (
                (requests.take(rows), lately and lately.take(rows))
                if len(present) > 1
                else (requests, lately)
            )
            subjects = [listed.subjects[row] for row in rows.tolist()]
            answers.parts.append((rows.tolist(), self._answer_page(self.context(*alike), alike[0], subjects)))
        return answers

    def _answer_page(self, context: Context, requests: Requests, subjects: list[Subject]) -> PageAnswers:
        settings, page = self.settings, PAGE_NAMES[requests.pages[0]]
        ranking = _PAGES[page].rank(context, settings)
        filters = filters_of(context, ranking, settings.rules)
        groups = groups_of(context, ranking.pool, self.phrases, settings.groups)
        return PageAnswers(
            page,
            requests,
            subjects,
            filters,
            groups,
            ranking.shelf,
            ranking.order,
            self._stamp,
            self.model.catalog,
            self.phrases,
        )

    def update_catalog(self, changes: Changes) -> None:
        """Add, change or, with None, withdraw products. They take effect from the next step."""
        self._follow(self._live.apply(changes))

    def replace_catalog(self, products: Iterable[Product]) -> None:
        """Take these as the whole catalogue, and withdraw every other product."""
        self.update_catalog(self.model.catalog.changes_to(products))

    def _follow(self, change: Change | None) -> None:
        if change:
            self.phrases.follow(change.respelled)
            self.assortment.follow(change)

    def warm_up(self) -> None:
        """Compile and load what the first answer would otherwise wait for."""
        item_id = self.model.catalog.item_ids[-1]
        events = [
            Event(session_id="-", timestamp=0, type=kind, item_id=item_id, item_ids=[item_id])
            for kind in PAGES
        ]
        self.step(events, [Session()] * len(events)).json()
        if self.counter:
            self.counter.learn(Lessons(NO_LESSONS, self.model.catalog.item_ids))
