"""The model's recommender and, while a holdout runs, its rival."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from hashlib import blake2b

from facetstream.answers.batch import Answers
from facetstream.counts.lessons import Lessons
from facetstream.recommender import PastEvent, Recommender
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.settings.web import HoldoutSettings
from facetstream.state.session import Session


def is_held_out(session_id: str, holdout: HoldoutSettings) -> bool:
    """The same in every process. Kafka's own hashes would put the holdout into a few partitions."""
    digest = blake2b(f"{holdout.salt}\n{session_id}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) < holdout.share * 2**48


class Arms:
    def __init__(self, model: Recommender, holdout: Recommender | None = None) -> None:
        self.model, self.holdout = model, holdout
        self.all = [model, holdout] if holdout else [model]

    @property
    def attributes(self) -> AttributeSettings:
        """For reading a feed that serves every arm. Each still hides what it excludes."""
        lists = [arm.attributes for arm in self.all]
        return AttributeSettings(
            include=[name for one in lists for name in one.include],
            exclude=[name for name in lists[0].exclude if lists[-1].excludes(name)],
        )

    def of(self, session_id: str) -> Recommender:
        if self.holdout and is_held_out(session_id, self.model.settings.holdout):
            return self.holdout
        return self.model

    def step(self, events: Sequence[Event], sessions: Sequence[Session], *, learn: bool = False) -> Answers:
        """Both arms learn from all sessions, so that neither is judged with less to go on."""
        if not self.holdout:
            return self.model.step(events, sessions, learn=learn)
        answers = self._by_arm(
            events,
            lambda arm, own: arm.step([events[i] for i in own], [sessions[i] for i in own], learn=learn),
        )
        for lessons in answers.lessons if learn else ():
            for arm in self.all:
                if arm.counter and lessons.item_ids is not arm.model.catalog.item_ids:
                    arm.counter.learn(lessons)
        return answers

    def learn(self, lessons: Lessons) -> None:
        for arm in self.all:
            if arm.counter:
                arm.counter.learn(lessons)

    def answer_again(self, past: Sequence[PastEvent]) -> Answers:
        return self._by_arm(past, lambda arm, own: arm.answer_again([past[i] for i in own]))

    def _by_arm(
        self, asked: Sequence[Event | PastEvent], answer: Callable[[Recommender, list[int]], Answers]
    ) -> Answers:
        sides: dict[Recommender, list[int]] = {}
        for position, one in enumerate(asked):
            sides.setdefault(self.of(one.session_id), []).append(position)
        answers = Answers(len(asked))
        for arm, positions in sides.items():
            answers.include(positions, answer(arm, positions))
        return answers

    def update_catalog(self, changes: Mapping[str, Product | None]) -> None:
        for arm in self.all:
            arm.update_catalog(changes)

    def replace_catalog(self, products: Iterable[Product]) -> None:
        """`products` is read once for each arm."""
        for arm in self.all:
            arm.replace_catalog(products)
