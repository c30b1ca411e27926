"""What a worker, a server or a replay holds to answer events."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from facetstream.answers.batch import Answers
from facetstream.counts.lessons import Lessons
from facetstream.models.folder import load_model
from facetstream.models.runtimes.base import DeviceName
from facetstream.ranking.reports import refuse_misspelt_limits
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.schemas.settings.rules import Rules
from facetstream.serving.advice import retraining_advice
from facetstream.serving.arms import Arms
from facetstream.serving.snapshots import last_good, signature, snapshot
from facetstream.state.session import DEFAULT_TTL, Session

log = logging.getLogger(__name__)

OnStep = Callable[[Sequence[Event], Answers, float], None]


class Service:
    """One thread at a time may use it, but `load` may run beside that."""

    def __init__(
        self,
        model: Path,
        settings: Settings,
        *,
        device: DeviceName = "auto",
        session_ttl: int = DEFAULT_TTL,
        lasting: bool = False,
    ) -> None:
        """A `lasting` service shares copies of its models, and starts from the last good ones if it must."""
        self.settings, self.session_ttl, self._device = settings, session_ttl, device
        self._lasting = lasting
        rival = settings.holdout.model if settings.holdout.share else None
        self.folders = [model, rival] if rival else [model]
        self.signatures = list(map(signature, self.folders))
        """Of the folders, just before they were first loaded."""
        self.refusal: str | None = None
        """Why a folder could not be served at the start."""
        self._advised: set[str] = set()
        self.arms = self.load(or_last_good=lasting)
        self.on_step: list[OnStep] = []
        """Each is called with a batch's events, their answers and the seconds that they took."""
        self.missed: dict[str, Product | None] | None = None
        """While other arms are being loaded, the catalogue's changes that they may lack."""

    @property
    def recommender(self) -> Recommender:
        return self.arms.model

    def load(self, *, or_last_good: bool = False) -> Arms:
        """From what the folders hold now. Each has given an answer, so it works and is compiled."""
        return self._arms(self._ready_or_last_good if or_last_good else self._ready)

    def _arms(self, ready: Callable[[Path, str | None], Recommender]) -> Arms:
        if not self.settings.holdout.share:
            return Arms(ready(self.folders[0], None))
        return Arms(ready(self.folders[0], "model"), ready(self.folders[-1], "holdout"))

    def _ready(self, folder: Path, arm: str | None, source: Path | None = None) -> Recommender:
        device = self._device
        baseline = self.settings.holdout.answers if arm == "holdout" and len(self.folders) == 1 else None
        with (
            snapshot(folder, source or folder, device)
            if self._lasting
            else nullcontext(load_model(folder, device))
        ) as model:
            recommender = Recommender(model, self.settings, self.session_ttl, arm=arm, baseline=baseline)
            recommender.warm_up()
        if (advice := retraining_advice(model.manifest)) and advice not in self._advised:
            self._advised.add(advice)  # Each change of a feed loads the model again.
            log.warning("%s", advice)
        return recommender

    def _ready_or_last_good(self, folder: Path, arm: str | None) -> Recommender:
        try:
            return self._ready(folder, arm)
        except (UserError, OSError) as error:
            for source in last_good(folder):
                with suppress(UserError, OSError):
                    recommender, self.refusal = self._ready(folder, arm, source), str(error)
                    log.error("Serving the last good model, %s, instead: %s", recommender.version, error)
                    if isinstance(error, OSError):  # It may pass with no change to the folder.
                        self.signatures = []
                    return recommender
            raise

    def step(
        self, events: Sequence[Event], sessions: Sequence[Session], *, learn: bool = False
    ) -> list[bytes | None]:
        return self.step_with_lessons(events, sessions, learn=learn)[0]

    def step_with_lessons(
        self, events: Sequence[Event], sessions: Sequence[Session], *, learn: bool = False
    ) -> tuple[list[bytes | None], list[Lessons]]:
        """Each event's answer, and what the events teach. Only with `learn` is that counted here."""
        started = time.perf_counter()
        answers = self.arms.step(events, sessions, learn=learn)
        written = answers.json()
        for callback in self.on_step:
            callback(events, answers, time.perf_counter() - started)
        return written, answers.lessons

    def use_rules(self, rules: Rules) -> bool:
        """False if they name an attribute that only newly loaded arms will have. Raises `UserError`."""
        for arm in self.arms.all:
            refuse_misspelt_limits(rules, arm.model.catalog)
        self.settings = self.settings.model_copy(update={"rules": rules})
        if any(arm.shop.untrained_attributes(rules, arm.attributes) for arm in self.arms.all):
            return False
        for arm in self.arms.all:
            arm.use_rules(rules)
        return True

    def update_catalog(self, changes: Mapping[str, Product | None]) -> None:
        self.arms.update_catalog(changes)
        if self.missed is not None:
            self.missed.update(changes)
