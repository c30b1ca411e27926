"""Ids and times a column at a time. The rules are in `schemas`; these are their common cases, made fast."""

from collections.abc import Callable
from contextlib import suppress

import polars as pl

from facetstream.schemas.text import MAX_ID
from facetstream.schemas.times import END, UNITS, milliseconds
from facetstream.sources.paths import BLANKS

_ISO = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,9})?"
    r"(Z|[-+][01][0-9]:[0-5][0-9])?$"
)


def id_column(text: pl.Expr) -> pl.Expr:
    """Right wherever `is_simple_id` holds."""
    whole = text.str.replace(r"^([0-9]+)\.0+$", "$1")
    return pl.when(~text.is_in(BLANKS)).then(whole)


def is_simple_id(text: pl.Expr) -> pl.Expr:
    """Blank, or printable ASCII with no padding."""
    simple = text.str.contains(r"^([!-~]([ -~]*[!-~])?)?$") & (text.str.len_bytes() <= MAX_ID)
    return simple.fill_null(True)


def name_column(texts: pl.Series, read: Callable[[str], str | None]) -> pl.Series:
    """For a column with few distinct texts, each of which is read once."""
    written = [text for text in texts.unique().drop_nulls() if text not in BLANKS]
    return texts.replace_strict(written, list(map(read, written)), default=None, return_dtype=pl.String)


def time_columns(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Milliseconds if dates start with the day, and if they start with the month. Null if unreadable."""
    common = _common_times(texts)
    others = texts.filter(common.is_null()).unique().to_list()
    if not others:
        return common, common

    def read(day_first: bool) -> pl.Series:
        instants = [_instant(text, day_first) for text in others]
        return common.fill_null(texts.replace_strict(others, instants, default=None, return_dtype=pl.Int64))

    return read(day_first=True), read(day_first=False)


def _instant(text: str, day_first: bool) -> int | None:
    with suppress(ValueError):
        return milliseconds(text, day_first)
    return None


def _common_times(texts: pl.Series) -> pl.Series:
    text, number = pl.col("text"), pl.col("number")
    frame = pl.DataFrame({"text": texts}).with_columns(
        number=pl.when(text.str.contains("^[0-9]+$")).then(text.cast(pl.Int64, strict=False))
    )
    instant = pl.coalesce(
        pl.when(number < min(end, 2**63 - 1)).then(number * 1000 if rate == 1 else number // (rate // 1000))
        for end, rate in UNITS.values()
    )
    if frame["number"].has_nulls():
        written = pl.when(text.str.contains(_ISO)).then(text.str.replace(" ", "T", literal=True))
        zoned = pl.when(text.str.contains("(Z|[-+]..:..)$")).then(written).otherwise(written + "Z")
        moment = zoned.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="ms", strict=False, cache=False)
        instant = instant.fill_null(moment.dt.epoch("ms"))
    instants = frame.select(instant).to_series()
    return pl.select(pl.when(instants.is_between(0, END - 1)).then(instants)).to_series()
