"""Lets concurrent requests share one step."""

import asyncio
from collections.abc import Callable, Sequence

from facetstream.serving.isolation import isolating


class Batcher[Request, Reply]:
    """What arrives while one batch is handled makes up the next, so a lone request waits for nothing."""

    def __init__(self, handle: Callable[[list[Request]], Sequence[Reply]]) -> None:
        """`handle` must leave no trace when it raises, since its requests are then tried apart."""
        self._handle = handle
        self.waiting: list[tuple[Request, asyncio.Future[Reply]]] = []

    async def ask(self, request: Request) -> Reply:
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_soon(self._flush)
        reply: asyncio.Future[Reply] = loop.create_future()
        self.waiting.append((request, reply))
        return await reply

    def _flush(self) -> None:
        waiting, self.waiting = self.waiting, []
        waiting = [one for one in waiting if not one[1].cancelled()]
        replies = isolating(self._handle, [request for request, _ in waiting])
        for (_, future), reply in zip(waiting, replies, strict=True):
            if isinstance(reply, Exception):
                future.set_exception(reply)
            else:
                future.set_result(reply)
