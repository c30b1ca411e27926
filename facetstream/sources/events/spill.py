"""Sorting more frames than fit in memory."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl


class Spill:
    """Frames in one file, which is read once and then removed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()

    def append(self, frame: pl.DataFrame) -> None:
        packed = frame.write_ipc_stream(None, compression="lz4").getvalue()
        with self._path.open("ab") as file:
            file.write(len(packed).to_bytes(8) + packed)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        with self._path.open("rb") as file:
            while size := int.from_bytes(file.read(8)):
                yield pl.read_ipc_stream(io.BytesIO(file.read(size)))
        self._path.unlink()


def gathered(frames: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Small frames joined into ones of about `rows`."""
    held: list[pl.DataFrame] = []
    size = 0
    for frame in frames:
        held.append(frame)
        if (size := size + len(frame)) >= rows:
            yield pl.concat(held)
            held, size = [], 0
    if size:
        yield pl.concat(held)


def in_time_order(frames: Iterable[pl.DataFrame], cuts: pl.Series, folder: Path) -> Iterator[pl.DataFrame]:
    """The rows between each two cuts, stably sorted. Equal times are never parted."""
    spans = [Spill(folder / f"span-{index}") for index in range(len(cuts) + 1)]
    for frame in frames:
        numbered = frame.with_columns(span=cuts.search_sorted(frame["timestamp"], side="right"))
        for (index,), part in numbered.partition_by("span", as_dict=True, include_key=False).items():
            spans[index].append(part)
    for span in spans:
        if parts := list(span):
            rows = pl.concat(parts)
            by = ["timestamp", "order"] if rows["order"].is_not_null().any() else ["timestamp"]
            yield rows.sort(by, maintain_order=True)
