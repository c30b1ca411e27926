"""Takes up a changed model folder or catalogue file while the old one serves on."""

import asyncio
import gc
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.serving.arms import Arms
from facetstream.serving.service import Service
from facetstream.serving.snapshots import signature
from facetstream.state.products import FILE_NAME, ProductFile

log = logging.getLogger(__name__)

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 60
_PRODUCTS_AT_ONCE = 20_000


class Reloader:
    def __init__(
        self, service: Service, prepare: Callable[[Arms], None] | None = None, files: Sequence[Path] = ()
    ) -> None:
        """`prepare` brings new arms up to today's catalogue, in another thread. It reads `files`."""
        self._service, self._prepare = service, prepare
        self._watched = [*service.folders, *files]
        self._tried = [*service.signatures, *map(signature, files)]
        self.outcomes = Counter[str](loaded=0, refused=0)
        self.refusal = service.refusal
        """Why what is on disk is not what serves."""

    async def run(self) -> None:
        seen = self._tried
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            # In a thread, since models often lie on a network's disk.
            before, seen = seen, await asyncio.to_thread(list, map(signature, self._watched))
            # What is still being written changes between two looks.
            if seen == before != self._tried:
                self._tried = seen
                await self.reload()

    async def reload(self) -> None:
        service = self._service
        service.missed = {}
        try:
            arms = await asyncio.to_thread(self._load)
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
            service.arms, self.refusal = arms, None
            self.outcomes["loaded"] += 1
            log.info("Serving model %s.", arms.model.version)
        finally:
            service.missed = None
        _free_old_arms()

    def _load(self) -> Arms:
        arms = self._service.load()
        if self._prepare:
            self._prepare(arms)
        return arms


def _free_old_arms() -> None:
    """They hold cycles, and a running process has frozen them out of the collector's sight."""
    frozen = gc.get_freeze_count()
    gc.unfreeze()
    gc.collect()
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
