"""One line in the log when trouble starts and one when it ends, however many requests fail between."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from aiokafka.errors import KafkaError, ProducerFenced

from facetstream.state.codec import DamagedState
from facetstream.streams.changelog import MustStartOver
from facetstream.streams.cluster import Unreachable, raise_if_lasting

log = logging.getLogger(__name__)


class Outage:
    def __init__(self) -> None:
        self.ongoing = False

    def began(self, message: str, error: Exception | None = None) -> None:
        raise_if_lasting(error)
        if not self.ongoing:
            log.warning("%s Waiting.", message)
        self.ongoing = True

    def interrupted(self, error: Exception) -> None:
        if isinstance(error, Unreachable):
            self.began(str(error), error)
        elif isinstance(error, DamagedState):
            self.began("The state folder is damaged, and will be rebuilt from the changelog.", error)
        elif isinstance(error, ProducerFenced):
            self.began("Another worker has claimed a partition.", error)
        else:
            self.began(f"Interrupted: {error if isinstance(error, MustStartOver) else repr(error)}.", error)

    def ended(self) -> None:
        if self.ongoing:
            log.info("Going on.")
        self.ongoing = False

    async def outlast[T](self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await attempt()
            except (KafkaError, TimeoutError, Unreachable, MustStartOver) as error:
                self.interrupted(error)
            await asyncio.sleep(1)
