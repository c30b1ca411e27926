"""A file's bytes and lines, within limits."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any

from facetstream.schemas.errors import UserError
from facetstream.sources.containers.batch import Batch, Record
from facetstream.sources.report import BadRecord, Report

BLOCK = 2**20
MAX_RECORD = 4 * 2**20
TOO_LONG = f"longer than {MAX_RECORD >> 20} MiB"
MAX_EXPANSION = 500
_ALWAYS_ALLOWED = 2 * MAX_RECORD


def check_expansion(path: Path, size: int, packed: int, fix: str) -> None:
    if size > max(_ALWAYS_ALLOWED, MAX_EXPANSION * packed):
        raise UserError(f"{path} expands more than {MAX_EXPANSION} times. {fix} if you trust it.")


class _Unzipped(io.RawIOBase):
    """Keeps what precedes a cut, and refuses a file that expands as no export does."""

    def __init__(self, path: Path, report: Report) -> None:
        self._path, self._report = path, report
        self._packed = path.open("rb")
        self._stream = gzip.GzipFile(fileobj=self._packed)
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))
        except EOFError:
            self._report.cut_short = True
            self._report.note(f"{self._path} is cut short, and its end is lost. Copy it again")
            return 0
        except (gzip.BadGzipFile, zlib.error):
            raise UserError(f"{self._path} is not gzip, or is damaged. Copy it again, or drop .gz.") from None
        self._size += len(data)
        check_expansion(self._path, self._size, self._packed.tell(), "Unzip it")
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._packed.close()
        super().close()


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_bytes(path: Path, report: Report) -> IO[bytes]:
    if not is_gzip(path):
        return path.open("rb")
    if path.stat().st_size < BLOCK:  # Unzipping alone is quick, so a bomb is refused before it is parsed.
        with _Unzipped(path, report) as trial:
            while trial.read(BLOCK):
                pass
    return io.BufferedReader(_Unzipped(path, report), BLOCK)


def line_blocks(path: Path, report: Report) -> Iterator[list[str]]:
    """Lines with their ends. One that is too long or not UTF-8 is reported, and left blank."""
    before = 0
    with io.TextIOWrapper(open_bytes(path, report), "utf-8-sig", "surrogateescape") as text:
        while block := text.read(BLOCK):
            block += text.readline(MAX_RECORD)
            lines = io.StringIO(block).readlines()
            if len(lines[-1]) >= MAX_RECORD:
                while lines[-1] and not lines[-1].endswith("\n"):
                    lines[-1] = text.readline(BLOCK)
                lines[-1] = "\n"
                report.unreadable(TOO_LONG, before + len(lines))
            if not _is_text(block):
                if not before and "\0" in lines[0]:
                    raise UserError(f"{path} line 1 is not UTF-8 text. Save it as UTF-8.")
                for index in [index for index, line in enumerate(lines) if not _is_text(line)]:
                    lines[index] = "\n"
                    report.unreadable("not UTF-8; save the file as UTF-8", before + index + 1)
            before += len(lines)
            report.ends_mid_line = not lines[-1].endswith("\n")
            yield lines


def line_batches(
    blocks: Iterable[list[str]], read: Callable[[str], Record], report: Report
) -> Iterator[Batch]:
    """For a file with one whole record on each line."""
    numbers = count(1)
    for block in blocks:
        lines, records = [], []
        for text, line in zip(block, numbers, strict=False):
            if not text.isspace():
                try:
                    records.append(read(text))
                    lines.append(line)
                except BadRecord as error:
                    report.cut_short |= not text.endswith("\n")
                    report.unreadable(str(error), line)
        yield Batch(lines, records, typed=True)


def _is_text(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
