"""Asking the workers for a session. Producers hash keys differently, so every owner is asked."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from facetstream.streams.catalog import TrainedProducts
from facetstream.streams.cluster import Cluster
from facetstream.streams.reading import Reader, open_reader
from facetstream.streams.writing import MAX_MESSAGE_BYTES, Writer, open_writer

_QUESTION, _ANSWER = b"question", b"answer"
_ASK_AGAIN_SECONDS = 0.5


class Question(BaseModel):
    """For a session, or for the model's products after an id."""

    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    session_id: str = ""
    with_products: bool = False
    trained_after: str | None = None
    product_id: str = ""


class Answer(BaseModel):
    """From one worker, about the partitions that it owns out of `of`."""

    id: str
    partitions: list[int]
    of: int
    sequence: int = 0
    entries: list[list[Any]] = []
    products: dict[str, Any] = {}
    trained: TrainedProducts | None = None


class Lookups:
    """`listen` must be running. A worker passes `answer`, which gives None while it owns nothing."""

    def __init__(self, topic: str, reader: Reader, writer: Writer) -> None:
        self._topic, self._reader, self._writer = topic, reader, writer
        self._waiting: dict[str, asyncio.Queue[Answer]] = {}

    async def listen(self, answer: Callable[[Question], Answer | None] = lambda _: None) -> None:
        async for run in self._reader.forever():
            answers = []
            for record in run:
                with suppress(ValidationError):
                    if record.key == _QUESTION:
                        if ours := answer(Question.model_validate_json(record.value)):
                            answers.append((_ANSWER, _within_limit(ours)))
                    elif self._waiting:
                        theirs = Answer.model_validate_json(record.value)
                        if queue := self._waiting.get(theirs.id):
                            queue.put_nowait(theirs)
            if answers:
                await self._writer.write(self._topic, 0, answers)

    async def ask(self, question: Question, seconds: float) -> Answer | None:
        """None if no worker has it. Raises `TimeoutError` if some partition has no owner that answers."""
        answers = self._waiting[question.id] = asyncio.Queue()
        covered: set[int] = set()
        try:
            async with asyncio.timeout(seconds):
                while True:
                    await self._writer.write(
                        self._topic, 0, [(_QUESTION, question.model_dump_json().encode())]
                    )
                    with suppress(TimeoutError):
                        while answer := await asyncio.wait_for(answers.get(), _ASK_AGAIN_SECONDS):
                            covered.update(answer.partitions)
                            if answer.sequence or answer.trained:
                                return answer
                            if len(covered) == answer.of:
                                return None
        finally:
            del self._waiting[question.id]


def _within_limit(answer: Answer) -> bytes:
    if len(json := answer.model_dump_json().encode()) > MAX_MESSAGE_BYTES:
        return answer.model_dump_json(exclude={"products"}).encode()
    return json


@asynccontextmanager
async def open_lookups(cluster: Cluster) -> AsyncIterator[Lookups]:
    async with open_reader(cluster, cluster.lookups, [0]) as reader, open_writer(cluster) as writer:
        await reader.skip_to_end()
        yield Lookups(cluster.lookups, reader, writer)


@asynccontextmanager
async def asking(cluster: Cluster) -> AsyncIterator[Lookups]:
    """For a command, which answers nothing."""
    async with open_lookups(cluster) as lookups:
        listening = asyncio.create_task(lookups.listen())
        try:
            yield lookups
        finally:
            listening.cancel()
