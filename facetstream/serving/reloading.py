"""Takes up a changed model folder, catalogue file or rules while the old one serves on."""

import asyncio
import gc
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import Path

from facetstream.arrays.memory import release_freed_memory
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.serving.arms import Arms
from facetstream.serving.rules_file import RulesFile
from facetstream.serving.service import Service
from facetstream.serving.snapshots import signature
from facetstream.state.products import FILE_NAME, ProductFile

log = logging.getLogger(__name__)

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 60
_FIRST_REPORT, _LOOKS_A_REPORT = 2, 120  # On the rules. The catalogue may have changed under them.
_PRODUCTS_AT_ONCE = 20_000


class Reloader:
    def __init__(
        self,
        service: Service,
        prepare: Callable[[Arms], str | None] | None = None,
        files: Sequence[Path] = (),
        rules: RulesFile | None = None,
    ) -> None:
        """`prepare` brings new arms up to today's catalogue, in another thread.

        It reads `files`, and gives the reason if it has refused them, which holds up no model.
        """
        self._service, self._prepare = service, prepare
        self.rules = rules or RulesFile(service)
        self._watched = [*service.folders, *files]
        self._tried = [*service.signatures, *map(signature, files)]
        self.outcomes = Counter[str](loaded=0, refused=0)
        self.refusal = service.refusal
        """Why what is on disk is not what serves."""

    async def run(self) -> None:
        seen = self._tried
        for looks in count():
            await asyncio.sleep(_POLL_SECONDS)
            if self.rules.look():
                await self.reload()
            if looks % _LOOKS_A_REPORT == _FIRST_REPORT:
                self.rules.report()
            # In a thread, since models often lie on a network's disk.
            before, seen = seen, await asyncio.to_thread(list, map(signature, self._watched))
            # What is still being written changes between two looks.
            if seen == before != self._tried:
                folders = len(self._service.folders)
                files_changed, self._tried = seen[folders:] != self._tried[folders:], seen
                await self.reload(files_changed)

    async def reload(self, files_changed: bool = False) -> None:
        service = self._service
        service.missed = {}
        try:
            arms, refusal = await asyncio.to_thread(self._load, files_changed)
            if service.missed:
                arms.update_catalog(service.missed)
        except Exception as error:
            self.refusal = str(error) if isinstance(error, UserError | OSError) else repr(error)
            self.outcomes["refused"] += 1
            if not isinstance(error, UserError):  # A fault of the disk or of memory may pass.
                asyncio.get_running_loop().call_later(_RETRY_SECONDS, setattr, self, "_tried", [])
            log.error(
                "Model %s serves on, since the change is refused: %s",
                service.recommender.version,
                self.refusal,
            )
        else:
            # Steps run in this thread, so each is wholly the old arms' or the new ones'.
            service.arms, self.refusal = arms, refusal
            self.outcomes["refused" if refusal else "loaded"] += 1
            log.info("Serving model %s.", arms.model.version)
            if refusal:
                log.error("%s", refusal)
        finally:
            service.missed = None
        _free_old_arms()
        self.rules.report()

    def _load(self, files_changed: bool) -> tuple[Arms, str | None]:
        try:
            arms, refusal = self._service.load(), None
        except (UserError, OSError) as error:
            if not files_changed:
                raise
            arms, refusal = self._service.load(or_last_good=True), str(error)  # It holds up no feed either.
        return arms, (self._prepare(arms) if self._prepare else None) or refusal


def _free_old_arms() -> None:
    """They hold cycles, and a running process has frozen them out of the collector's sight."""
    frozen = gc.get_freeze_count()
    gc.unfreeze()
    gc.collect()
    release_freed_memory()
    if frozen:
        gc.freeze()


def apply_live_products(state: Path, arms: Arms) -> None:
    """A worker keeps what it has read of the catalogue topic in its state folder."""
    if not (state / FILE_NAME).exists():
        return
    with closing(ProductFile(state)) as file:
        # At once, since the worker cannot write while this reads.
        stored = iter(list(file.items()))
    while some := list(islice(stored, _PRODUCTS_AT_ONCE)):
        arms.update_catalog({id: Product.model_validate_json(json) if json else None for id, json in some})
