"""Products by id in one SQLite file, so that looking one up costs nothing like loading a catalogue."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

FILE_NAME = "products.sqlite"


class ProductFile:
    """Each product's JSON. A deleted product is kept as None, so that one file can overlay another."""

    def __init__(self, folder: Path, *, writable: bool = False) -> None:
        address = f"{(folder / FILE_NAME).resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        if writable:
            self._database.execute("CREATE TABLE IF NOT EXISTS products (id TEXT PRIMARY KEY, json TEXT)")

    def write(self, products: Iterable[tuple[str, str | None]]) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO products VALUES (?, ?)", products)

    def __getitem__(self, item_id: str) -> str | None:
        found = self._database.execute("SELECT json FROM products WHERE id = ?", (item_id,)).fetchone()
        if found is None:
            raise KeyError(item_id)
        json: str | None = found[0]
        return json

    def items(self) -> Iterator[tuple[str, str | None]]:
        return self._database.execute("SELECT id, json FROM products ORDER BY rowid")

    def titles(self) -> Iterator[tuple[str, str | None]]:
        return self._database.execute("SELECT id, json_extract(json, '$.title') FROM products ORDER BY rowid")

    def sample(self, count: int) -> list[str]:
        """About that many, spread over the file."""
        [last] = self._database.execute("SELECT max(rowid) FROM products").fetchone()
        rows = ",".join(map(str, range(1, (last or 0) + 1, (last or 0) // count + 1)))
        return [
            json for (json,) in self._database.execute(f"SELECT json FROM products WHERE rowid IN ({rows})")
        ]

    def after(self, item_id: str) -> Iterator[tuple[str, str | None]]:
        return self._database.execute("SELECT id, json FROM products WHERE id > ? ORDER BY id", (item_id,))

    def close(self) -> None:
        self._database.close()
