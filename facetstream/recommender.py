"""The one step: event, session, candidates, features, scores, the shop's rules, and the answer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetstream.answers.batch import Answers, PageAnswers
from facetstream.answers.composing import filters_of, groups_of, naming_of
from facetstream.answers.phrases import Phrases
from facetstream.arrays import Array
from facetstream.catalog.catalog import Changes
from facetstream.counts.counter import Counter
from facetstream.counts.lessons import NO_LESSONS, Lessons
from facetstream.discovery import modules_in
from facetstream.models.folder import load_model
from facetstream.models.model import Model
from facetstream.models.runtimes.base import DeviceName
from facetstream.ranking.context import Context, read_counts
from facetstream.ranking.lately import Lately
from facetstream.ranking.ordering import REORDERED, widths
from facetstream.ranking.requests import PAGE_NAMES, RequestList, Requests, Subject
from facetstream.ranking.rules import Assortment
from facetstream.ranking.scoring import nothing
from facetstream.schemas.event import PAGES, Event, Page
from facetstream.schemas.markets import BASE
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.rules import Rules
from facetstream.schemas.settings.web import Baseline
from facetstream.shop import Audience, LiveShop
from facetstream.state.session import DEFAULT_TTL, TIME, TYPE, Session, audience_of, now

_PAGES = {page.__name__.rpartition(".")[2]: page for page in modules_in("facetstream.ranking.pages")}


class PastEvent(NamedTuple):
    """One that a session still remembers, to be answered again."""

    session_id: str
    session: Session
    position: int
    event: Event | None = None
    for_now: bool = False
    """Leave out what the shopper has viewed or bought since."""
    audience: dict[str, str | None] | None = None
    """A `market` and a `locale` in place of the event's own."""

    @classmethod
    def for_page(
        cls, session_id: str, session: Session, page: Page, **audience: str | None
    ) -> "PastEvent | None":
        """What a page would show now: the last view or search, if any, or the cart or home as they are.

        It is in the `market` and the `locale` of the session's last event, unless others are given.
        """
        entries = session.entries
        position = max(
            (at for at, entry in enumerate(entries) if PAGES.get(entry[TYPE]) == page), default=None
        )
        audience = (audience_of(entries[-1]) if entries else {}) | {
            key: one for key, one in audience.items() if one
        }
        if page in ("cart", "home") and position != len(entries) - 1:
            kind, time = "cart" if page == "cart" else "visit", entries[-1][TIME] if entries else now()
            session, position = Session(session.sequence, [*entries, [None, time, kind, None]]), len(entries)
        return None if position is None else cls(session_id, session, position, None, True, audience)


class Recommender:
    """Knows neither Kafka nor files. One thread at a time may use it."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        session_ttl: int = DEFAULT_TTL,
        arm: str | None = None,
        baseline: Baseline | None = None,
    ) -> None:
        """`arm` is stamped on each answer. A `baseline` stands in for the model in a holdout."""
        self.attributes = settings.attributes.over(model.manifest.attributes)
        """What a feed for this model is to be read with."""
        self.model, self.session_ttl, self._baseline = model, session_ttl, baseline
        self.settings = settings.model_copy(update={"attributes": self.attributes})
        self.version = model.manifest.version
        self._stamp = {"schema_version": 1, "model_version": self.version} | ({"arm": arm} if arm else {})
        self.shop = LiveShop(model, self.settings)
        self.phrases = self.shop.phrases
        learns = settings.learning.enabled and baseline != "nothing"
        self.counter = Counter(model.activity, model.catalog) if learns else None

    @classmethod
    def load(
        cls, folder: Path, settings: Settings, *, device: DeviceName = "cpu", **options: Any
    ) -> "Recommender":
        return cls(load_model(folder, device), settings, **options)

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
        audiences = [self.shop.audience(events[at].market, events[at].locale) for at in listed.positions]
        answers.include(listed.positions, self._answer(listed, audiences, listed.positions, due))
        answers.lessons = [lessons] if len(lessons.table) else []
        return answers

    def answer_again(self, past: Sequence[PastEvent]) -> Answers:
        """From each session as it was at that event, by today's model and catalogue."""
        requests, audiences = self._request_list(), []
        for session_id, session, position, event, for_now, audience in past:
            since = session.entries[position + 1 :] if for_now else []
            requests.add(session_id, session.until(position), event, since)
            audience = audience or audience_of(session.entries[position])
            audiences.append(self.shop.audience(audience.get("market"), audience.get("locale")))
        return self._answer(requests, audiences, range(len(past)), NO_LESSONS)

    def _request_list(self) -> RequestList:
        return RequestList(
            self.model.catalog, self.phrases.find, self.session_ttl, learning=self.settings.learning.enabled
        )

    def _answer(
        self, listed: RequestList, audiences: list[Audience], positions: Sequence[int], lessons: Array
    ) -> Answers:
        requests, answers, lately = listed.arrays(), Answers(len(listed.subjects)), None
        if self.counter:
            places, offered = np.array(positions, np.int64), self.model.catalog.available
            lately = read_counts(self.model, offered, requests, places, lessons, self.counter.counts)
        for rows in self._alike(requests, audiences):
            (market, locale), own = audiences[rows[0]], np.array(rows) if len(rows) < len(audiences) else None
            some = (requests, lately) if own is None else (requests.take(own), lately and lately.take(own))
            context, subjects = self.context(*some, market), [listed.subjects[row] for row in rows]
            answers.parts.append((rows, self._answer_page(context, subjects, self.shop.phrases_in(locale))))
        return answers

    def _alike(self, requests: Requests, audiences: list[Audience]) -> list[list[int]]:
        """Those that can be answered together: for one audience and page, under the same sales and rules."""
        times, kinds = requests.times, defaultdict[tuple[int, Audience], list[int]](list)
        cuts = self.shop.steering.changes_between(int(times.min()), int(times.max())) if audiences else []
        numbers = (np.searchsorted(cuts, times, "right") * len(PAGE_NAMES) + requests.pages) * (REORDERED + 1)
        for row, kind in enumerate(zip((numbers + widths(requests)).tolist(), audiences, strict=True)):
            kinds[kind].append(row)
        return [kinds[kind] for kind in sorted(kinds, key=itemgetter(0))]

    def context(self, requests: Requests, lately: Lately | None = None, market: str = BASE) -> Context:
        campaign = self.shop.ready_for(requests, market)
        return Context(self.model, campaign, requests, lately, plain=self._baseline is not None)

    def _answer_page(self, context: Context, subjects: list[Subject], phrases: Phrases) -> PageAnswers:
        settings, requests, market = self.settings, context.requests, context.assortment.market
        page, silent = PAGE_NAMES[requests.pages[0]], self._baseline == "nothing"
        ranking = nothing(context, page) if silent else _PAGES[page].rank(context, settings)
        filters = filters_of(context, ranking, settings.rules)
        groups = groups_of(context, ranking.pool, phrases, settings.groups)
        naming = naming_of(context, ranking, groups, pinning=not silent)
        stamp = self._stamp | {"market": market.name} if market.name else self._stamp
        parts = filters, groups, ranking.shelf, ranking.order
        return PageAnswers(page, requests, subjects, *parts, stamp, self.model.catalog, phrases, naming)

    @property
    def assortment(self) -> Assortment:
        """The base catalogue's, under the blocks that always apply."""
        return self.shop.steering.campaign().assortment

    def update_catalog(self, changes: Changes) -> None:
        """Add, change or, with None, withdraw products. They take effect from the next step."""
        self.shop.apply(changes)

    def replace_catalog(self, products: Iterable[Product]) -> None:
        """Take these as the whole catalogue, and withdraw every other product."""
        self.update_catalog(self.model.catalog.changes_to(products))

    def use_rules(self, rules: Rules) -> None:
        self.shop.use_rules(rules)
        self.settings = self.settings.model_copy(update={"rules": rules})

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

    def warm_up(self) -> None:
        """Compile, load and build what the first answers would otherwise wait for."""
        item_id = self.model.catalog.item_ids[-1]
        events = [
            Event(session_id="-", timestamp=0, type=kind, item_id=item_id, item_ids=[item_id])
            for kind in PAGES
        ]
        self.step(events, [Session()] * len(events)).json()
        for market in list(self.model.catalog.listings):
            self.shop.steering.campaign(market=market)
        if self.counter:
            self.counter.learn(Lessons(NO_LESSONS, self.model.catalog.item_ids))
