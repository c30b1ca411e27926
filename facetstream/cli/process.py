"""What the commands that run for good share: their logs, their signals and their memory."""

import gc
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import orjson

from facetstream.cli.app import endings
from facetstream.cli.config import flag

if TYPE_CHECKING:
    import asyncio

LogFormat = Annotated[
    Literal["auto", "text", "json"], flag("log-format", "`auto` is text in a terminal, and JSON elsewhere.")
]


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            # A path may hold bytes that are no text.
            "message": record.getMessage().encode(errors="replace").decode(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return orjson.dumps(line).decode()


def start_logging(format: str) -> None:
    handler = logging.StreamHandler()
    text = format == "text" or (format == "auto" and sys.stderr.isatty())
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s") if text else _JsonLines())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("facetstream").setLevel(logging.INFO)


async def until_signalled(work: Callable[["asyncio.Event"], Awaitable[None]]) -> None:
    """`work` gets an event that Ctrl-C, SIGTERM and SIGHUP set."""
    import asyncio

    from facetstream.arrays.memory import keep_freed_memory

    keep_freed_memory()
    stop = asyncio.Event()
    for ending in signal.SIGINT, *endings():
        asyncio.get_running_loop().add_signal_handler(ending, stop.set)
    # A batch makes thousands of short-lived objects and no cycles, so frequent collections only cost time.
    gc.freeze()
    gc.set_threshold(50_000)
    try:
        await work(stop)
    finally:
        gc.unfreeze()  # Or torch's extensions report what is frozen as leaked.
