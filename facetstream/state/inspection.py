"""Reading a state folder beside its writer. Imports little, since `session show` should be quick."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import orjson

from facetstream.schemas.errors import UserError
from facetstream.state.codec import VISIT, decode
from facetstream.state.database import Database
from facetstream.state.deletion import Deletion
from facetstream.state.folder import StateFolder
from facetstream.state.products import ProductFile
from facetstream.state.session import ITEM, Session


class StateReader:
    def __init__(self, path: Path) -> None:
        self.folder = StateFolder(path)
        self.manifest = self.folder.manifest()
        if not self.manifest and not self.folder.database_paths():
            raise UserError(f"{path} is not a state folder. Name the --state of a worker, serve or replay.")

    def _databases(self) -> Iterator[Database]:
        for path in self.folder.database_paths():
            # A worker adds and removes partitions at any time.
            with suppress(FileNotFoundError):
                if (path / "CURRENT").exists():
                    with closing(Database(path, writable=False)) as database:
                        yield database

    def get(self, session_id: str) -> Session | None:
        key = session_id.encode()
        if self._is_kept()(key):
            for database in self._databases():
                if value := database.get([key])[0]:
                    return decode(value)
        return None

    def sessions(self) -> Iterator[tuple[str, Session]]:
        is_kept = self._is_kept()
        for database in self._databases():
            for key, value in database.sessions():
                if key < VISIT and is_kept(key):
                    yield key.decode(), decode(value)

    def holds(self, deletion: Deletion) -> bool:
        is_kept = self._is_kept()
        return any(is_kept(key) for database in self._databases() for key in database.keys_of(deletion))

    def _is_kept(self) -> Callable[[bytes], bool]:
        requests = self.folder.requested_deletions()
        return lambda key: not (requests and any(deletion.covers(key) for deletion in requests))

    def products(self, session: Session) -> dict[str, Any]:
        model = [Path(self.manifest["model"])] if "model" in self.manifest else []
        return products_of(session, [self.folder.path, *model])


def products_of(session: Session, folders: Iterable[Path]) -> dict[str, Any]:
    """By id, each from the first folder that knows it. None for one that was deleted."""
    wanted = {entry[ITEM] for entry in session.entries if isinstance(entry[ITEM], str)}
    found: dict[str, Any] = {}
    for folder in folders:
        with suppress(sqlite3.Error), closing(ProductFile(folder)) as products:
            for item_id in wanted - found.keys():
                with suppress(KeyError):
                    found[item_id] = orjson.loads(products[item_id] or "null")
    return found
