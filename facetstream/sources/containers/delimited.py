"""CSV and TSV as people save them. A broken row costs that row alone."""

import csv
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.sources.containers.batch import Batch, Record
from facetstream.sources.containers.streams import MAX_RECORD, line_batches, line_blocks
from facetstream.sources.paths import key_of
from facetstream.sources.report import BadRecord, Report

MAX_COLUMNS = 5000
_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 50
_MAX_REREAD = 20 * MAX_RECORD

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))


class Headerless(NamedTuple):
    """A vendor's TSV that has no header and no quoting."""

    width: int
    columns: Mapping[int, str]
    """The names of those that are read, by position."""

    def fits(self, line: str) -> bool:
        return line.count("\t") == self.width - 1 and self.record(line).keys().isdisjoint(line.split("\t"))

    def record(self, line: str) -> Record:
        if len(cells := line.rstrip("\n").split("\t")) != self.width:
            raise BadRecord(f"not {self.width} cells with tabs between")
        return {name: cells[position] for position, name in self.columns.items()}


def delimited_batches(
    path: Path, expected: Set[str], report: Report, headerless: Headerless | None = None
) -> Iterator[Batch]:
    blocks = line_blocks(path, report)
    if not (first := next(blocks, None)):
        return
    if headerless and headerless.fits(next((line for line in first if not line.isspace()), "")):
        yield from line_batches(chain([first], blocks), headerless.record, report)
        return
    index, separator, header = _header(first, expected)
    if len(header) > MAX_COLUMNS:
        raise UserError(f"{report.at(index + 1)}: more than {MAX_COLUMNS:,} columns. Export fewer.")
    table = _Table(header, separator, index + 2, report)
    for block in chain([first[index + 1 :]], blocks):
        yield table.take(block, last=False)
    yield table.take([], last=True)


def _header(lines: list[str], expected: Set[str]) -> tuple[int, str, list[str]]:
    """The first line that names the most expected columns, or else that has the most cells."""
    candidates = [
        (index, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        for index, line in enumerate(lines[:_HEADER_WITHIN])
        for separator in _SEPARATORS
    ]

    def fit(candidate: tuple[int, str, list[str]]) -> tuple[int, int, int]:
        index, _, cells = candidate
        known = len(expected & set(map(key_of, cells[:MAX_COLUMNS])))
        return known, -index if known else 0, sum(map(bool, cells))

    return max(candidates, key=fit)


class _Table:
    """Turns lines into rows. A quoted cell may run on from one block into the next."""

    def __init__(self, header: list[str], separator: str, line: int, report: Report) -> None:
        self._header, self._separator, self._line, self._report = header, separator, line, report
        self._held: list[str] = []
        # A frame's names must differ. Readers ignore the added spaces.
        self._names: dict[str, None] = {}
        for index, name in enumerate(header):
            self._names[name + " " * index if name in self._names else name] = None

    def take(self, block: list[str], *, last: bool) -> Batch:
        lines, self._held = self._held + block, []
        numbers: Sequence[int] = range(self._line, self._line + len(lines))
        if (rows := self._regular(lines)) is None:
            found = list(self._one_by_one(lines, last))
            numbers, rows = [number for number, _ in found], [row for _, row in found]
        self._line += len(lines) - len(self._held)
        columns = zip(self._names, zip(*rows, strict=True), strict=False)
        return Batch(numbers, pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in columns]))

    def _rows(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)

    def _regular(self, lines: list[str]) -> list[list[str]] | None:
        """All rows at once, if each is one full line."""
        try:
            rows = list(self._rows(iter(lines)))
        except csv.Error:
            return None
        full = len(rows) == len(lines) and set(map(len, rows)) <= {len(self._header)}
        return rows if full and all(map(any, rows)) and self._header not in rows else None

    def _one_by_one(self, lines: list[str], last: bool) -> Iterator[tuple[int, list[str]]]:
        start = end = reread = 0

        def onwards() -> Iterator[str]:
            nonlocal end
            while end < len(lines):
                end += 1
                yield lines[end - 1]

        while start < len(lines):
            if lines[start] == "\n":
                start = end = start + 1
                continue
            try:
                row = next(self._rows(onwards()))
            except csv.Error:
                row = None
            if row is None or (end > start + 1 and len(row) != len(self._header)):
                size = sum(map(len, lines[start:end]))
                if row is None and end == len(lines) and not last and size < MAX_RECORD:
                    self._held = lines[start:]
                    return
                if (reread := reread + size) > _MAX_REREAD:
                    place = self._report.at(self._line + start)
                    raise UserError(f'{place}: quotes do not close. Write a quote within a cell as "".')
                end, row = start + 1, self._with_plain_quotes(lines[start])
            if row is None:
                self._report.cut_short |= not lines[end - 1].endswith("\n")
                self._report.unreadable("a quote is not closed", self._line + start)
            elif "".join(row).strip() and row != self._header:
                if fault := self._misfit(row, lines[end - 1]):
                    self._report.cut_short |= not lines[end - 1].endswith("\n")
                    self._report.unreadable(fault, self._line + start)
                else:
                    yield self._line + start, (row + [""] * len(self._header))[: len(self._header)]
            start = end

    def _with_plain_quotes(self, line: str) -> list[str] | None:
        """Feeds write `"Best" shirt` without quoting the cell."""
        cells = line.rstrip("\n").split(self._separator)
        return None if any(cell.count('"') % 2 for cell in cells) else cells

    def _misfit(self, row: list[str], line: str) -> str | None:
        """Some exporters leave out the empty cells at a row's end, so a row may be a little short."""
        width = len(self._header)
        if "".join(row[width:]).strip():
            return "more cells than the header has; quote a cell that holds the separator"
        if len(row) < width and (not line.endswith("\n") or len(row) * 2 < width):
            return "cut short"
        return None
