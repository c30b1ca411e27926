"""Parquet files and frames in memory."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.sources.containers.batch import Batch
from facetstream.sources.containers.streams import check_expansion, is_gzip, open_bytes
from facetstream.sources.report import Report, printable

_ROWS = 250_000
_BYTES_A_ROW = 100  # About what an event or a product takes as text.
_TICKS_A_DAY = {"days": 1, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_PRINTABLE_DAYS = (-700_000, 2_900_000)


def frame_batches(frames: Iterable[pl.DataFrame]) -> Iterator[Batch]:
    first = 1
    for frame in frames:
        times = [_as_text(column) for column in frame if column.dtype in (pl.Datetime, pl.Date)]
        # pandas writes NaN for a blank.
        yield Batch(range(first, first + len(frame)), frame.fill_nan(None).with_columns(times))
        first += len(frame)


def _as_text(times: pl.Series) -> pl.Expr:
    """Databases write `infinity` as a time that neither polars nor Python can print."""
    ticks = _TICKS_A_DAY[getattr(times.dtype, "time_unit", "days")]
    days = pl.lit(times.to_physical() // ticks)
    return pl.when(days.is_between(*_PRINTABLE_DAYS)).then(times).cast(pl.String).alias(times.name)


def _slices(scan: pl.LazyFrame, rows: int, path: Path) -> Iterator[pl.DataFrame]:
    """Parquet can hold millions of equal rows or long texts in a few bytes. A small slice comes first."""
    packed, size, first, step = path.stat().st_size, 0, 0, 16
    check_expansion(path, rows * _BYTES_A_ROW, packed, "Export it as CSV")
    while first < rows:
        frame = scan.slice(first, step).collect()
        size += int(frame.estimated_size())
        check_expansion(path, size, packed, "Export it as CSV")
        yield frame
        first, step = first + step, min(step * 8, _ROWS)


def parquet_batches(path: Path, report: Report) -> Iterator[Batch]:
    with TemporaryDirectory(prefix="facetstream-") as folder:
        plain = Path(folder, "unzipped") if is_gzip(path) else path
        if is_gzip(path):
            with open_bytes(path, report) as packed, plain.open("wb") as unzipped:
                shutil.copyfileobj(packed, unzipped)
        try:
            scan = pl.scan_parquet(plain, glob=False, hive_partitioning=False)
            rows = scan.select(pl.len()).collect().item()
            yield from frame_batches(_slices(scan, rows, path))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = printable(str(error).partition("\n")[0], 120)
            raise UserError(f"{path} is not Parquet, or is cut short ({cause}). Export it again.") from None
