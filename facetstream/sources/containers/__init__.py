"""CSV, TSV, JSON Lines, Parquet and XML, gzipped or not, as batches of records with their lines."""

from collections.abc import Callable, Iterator, Sequence, Set
from pathlib import Path

import polars as pl

from facetstream.schemas.errors import UserError
from facetstream.sources.containers.batch import Batch
from facetstream.sources.containers.delimited import Headerless, delimited_batches
from facetstream.sources.containers.frames import frame_batches, parquet_batches
from facetstream.sources.containers.json_lines import json_batches
from facetstream.sources.containers.markup import xml_batches
from facetstream.sources.containers.streams import is_gzip
from facetstream.sources.report import Report

__all__ = ["Headerless", "Source", "batches"]

Source = Path | str | Sequence[Path | str] | pl.DataFrame
"""A file, a folder, several of either, or a frame."""

_READERS: dict[str, Callable[[Path, Report], Iterator[Batch]]] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], json_batches),
    **dict.fromkeys([".parquet", ".pq"], parquet_batches),
    **dict.fromkeys([".xml", ".rss", ".atom"], xml_batches),
}
_DELIMITED = {".csv", ".tsv", ".txt"}
_ENDINGS = "a name that ends in .csv, .tsv, .jsonl, .parquet or .xml, with or without .gz"


def batches(
    source: Source,
    expected: Set[str],
    report: Report,
    unnamed: str | None = None,
    headerless: Headerless | None = None,
) -> Iterator[Batch]:
    """`expected` holds the keys of likely columns, by which a header is found below a title.

    A file whose name does not say what it holds is read as if it ended in `unnamed`.
    """

    def read(file: Path) -> Iterator[Batch]:
        if reader := _READERS.get(_ending(file) if _is_data(file) else unnamed or ""):
            return reader(file, report)
        return delimited_batches(file, expected, report, headerless)

    if isinstance(source, pl.DataFrame):
        readers = [("the frame", frame_batches(source.iter_slices(50_000)))]
    elif paths := [source] if isinstance(source, str | Path) else source:
        readers = [(str(file), read(file)) for path in paths for file in _files(Path(path), bool(unnamed))]
    else:
        raise UserError("No file was named.")
    for name, found in readers:
        report.files.append(name)
        for batch in found:
            if batch.lines:
                report.read += len(batch.lines)
                report.columns = report.columns or batch.columns()
                yield batch


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_data(path: Path) -> bool:
    return _ending(path) in _READERS or _ending(path) in _DELIMITED


def _files(path: Path, unnamed_too: bool) -> list[Path]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        if not _is_data(path) and not unnamed_too:
            raise UserError(f"{path}: the name does not say what it holds. Export it with {_ENDINGS}.")
        return [path]
    # Exporters leave such things as _SUCCESS, _temporary/ and .crc files beside the data.
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and (_is_data(file) or (unnamed_too and is_gzip(file)))
        and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise UserError(f"The folder {path} holds no file with {_ENDINGS}.")
    return files
