"""Running several loops as one."""

import asyncio
from collections.abc import Awaitable
from typing import Any


async def first_of(*jobs: Awaitable[Any]) -> None:
    """Run until one returns or raises, then cancel the others. Cancelling this cancels them all."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            if task.cancelled():  # Passed on as it is, it would end the caller without a word.
                raise RuntimeError(f"{task} was cancelled from within")
            task.result()
    finally:
        # Again and again, since aiokafka's timeouts can swallow a cancellation.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=2)
        for task in tasks:
            if not task.cancelled():
                task.exception()
