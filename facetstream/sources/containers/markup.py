"""XML feeds: each item, entry, product or event element is a record."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn
from xml.parsers import expat

from facetstream.schemas.errors import UserError
from facetstream.sources.containers.batch import Batch, Record
from facetstream.sources.containers.streams import BLOCK, MAX_RECORD, open_bytes
from facetstream.sources.report import Report

MAX_DEPTH = 32
_RECORDS = {"item", "entry", "product", "event", "row"}


class _Feed:
    """Collects records as the parser meets them, with no tree of the whole file."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._depth = 0
        self._open: list[tuple[dict[str, list[Any]], list[str]]] = []
        self._line = self.last_end = 0
        self.lines: list[int] = []
        self.records: list[Record] = []
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.EntityDeclHandler = lambda *_: self.refuse("it declares an entity. Remove the DOCTYPE")

    def refuse(self, why: str) -> NoReturn:
        raise UserError(f"{self._report.at(self.parser.CurrentLineNumber)}: {why}.")

    def _start(self, tag: str, _attributes: object) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self.refuse(f"elements nest more than {MAX_DEPTH} deep. Export a flat feed")
        if not self._open:
            self._line = self.parser.CurrentLineNumber
        if self._open or _local(tag).lower() in _RECORDS:
            self._open.append(({}, []))

    def _text(self, text: str) -> None:
        if self._open:
            self._open[-1][1].append(text)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if not self._open:
            return
        children, text = self._open.pop()
        record = {name: found[0] if len(found) == 1 else found for name, found in children.items()}
        if self._open:
            self._open[-1][0].setdefault(_local(tag), []).append(record or "".join(text))
        else:
            self.lines.append(self._line)
            self.records.append(record)
            self.last_end = self.parser.CurrentByteIndex


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


def xml_batches(path: Path, report: Report) -> Iterator[Batch]:
    feed, size = _Feed(report), 0
    with open_bytes(path, report) as stream:
        while block := stream.read(BLOCK):
            size += len(block)
            try:
                feed.parser.Parse(block)
            except (expat.ExpatError, ValueError, LookupError) as error:
                feed.refuse(f"not XML ({str(error).partition(': line')[0]}). Export the feed again")
            if size - feed.last_end > MAX_RECORD:
                feed.refuse(f"no <item> ends within {MAX_RECORD >> 20} MiB. Check that it is a feed")
            yield Batch(feed.lines, feed.records)
            feed.lines, feed.records = [], []
    try:
        feed.parser.Parse(b"", True)
    except expat.ExpatError as error:
        if size:
            report.cut_short = True
            report.unreadable("cut short", error.lineno)
    yield Batch(feed.lines, feed.records)
