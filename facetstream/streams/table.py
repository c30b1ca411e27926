"""The sessions' Faust table: one RocksDB database for each partition that the worker owns."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from faust.stores.base import Store

from facetstream.state.codec import VISIT, DamagedState
from facetstream.state.folder import StateFolder
from facetstream.state.partition import Partition, remove
from facetstream.state.session import Session
from facetstream.streams.faust_internals import FAUST_LOG


class SessionTable(Store[str, Session]):
    """Read it by session id, as any Faust table. Agents write whole batches, through `partitions`."""

    logger = FAUST_LOG

    def __init__(self, table: Any, folder: StateFolder) -> None:
        super().__init__("rocksdb://", table.app, table, table_name=table.name)
        self._folder = folder
        self.partitions: dict[int, Partition] = {}

    @contextmanager
    def holding(self, numbers: Iterable[int], changelog_id: str, max_age: int) -> Iterator[None]:
        """Open these partitions. Copies of others are removed, since no deletion would reach them."""
        paths = {number: self._folder.databases / str(number) for number in numbers}
        self._folder.databases.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._remove_all_but(paths.values())
        try:
            try:
                for number, path in paths.items():
                    self.partitions[number] = Partition(path, changelog_id, max_age)
                yield
            finally:
                while self.partitions:
                    self.partitions.popitem()[1].database.close()
        except DamagedState:
            self._remove_all_but([])
            raise

    def _remove_all_but(self, kept: Iterable[Any]) -> None:
        for path in set(self._folder.database_paths()).difference(kept):
            if path.name.isdigit():
                remove(path)

    def _find(self, session_id: str) -> Session | None:
        key = session_id.encode(errors="replace")
        for partition in self.partitions.values():
            if (session := partition.peek([key])[key]).sequence:
                return Session(session.sequence, list(session.entries))
        return None

    def __getitem__(self, session_id: str) -> Session:
        if (session := self._find(session_id)) is None:
            raise KeyError(session_id)
        return session

    def __contains__(self, session_id: object) -> bool:
        return isinstance(session_id, str) and self._find(session_id) is not None

    def __iter__(self) -> Iterator[str]:
        """The ids as of the last checkpoint."""
        for partition in self.partitions.values():
            yield from (key.decode() for key, _ in partition.database.sessions() if key < VISIT)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _refuse(self, *_: Any, **__: Any) -> None:
        raise TypeError("A write that bypasses the checkpoints could be lost or counted twice.")

    __setitem__ = __delitem__ = apply_changelog_batch = reset_state = _refuse
    backup_partition = restore_backup = _refuse  # type: ignore[assignment]
