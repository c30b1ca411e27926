"""Replacing a folder, so that a kill or a power cut leaves the old one or the new one."""

import ctypes
import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetstream.schemas.errors import UserError

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def previous_of(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.with_name(f"{folder.name}.previous")


def surviving(folder: Path) -> Path:
    """The folder or, if a replacement was cut short after moving it aside, where it lies."""
    aside = _aside(folder.resolve())
    return aside if not folder.exists() and aside.exists() else folder


@contextmanager
def replacing(folder: Path, *, keep_previous: bool = False) -> Iterator[Path]:
    """Gives an empty folder to fill, which then takes the place of `folder`."""
    folder = folder.resolve()
    aside = _aside(folder)
    scratch, draft = aside.parent, aside.with_name("new")
    scratch.mkdir(parents=True, exist_ok=True)
    with (scratch / "lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another process is replacing {folder}. Try again when it has ended.") from None
        try:
            _move_back(folder)
            for left in aside, draft:
                shutil.rmtree(left, ignore_errors=True)
            draft.mkdir()
            yield draft
            _sync(*draft.iterdir(), draft)
            if keep_previous:
                # By way of the previous one's place, so that the old model is never only in the scratch.
                _swap(draft, previous_of(folder), aside)
                draft = previous_of(folder)
            _swap(draft, folder, aside)
            _sync(folder.parent)
        finally:
            _move_back(folder)
            shutil.rmtree(scratch, ignore_errors=True)


def _aside(folder: Path) -> Path:
    return folder.parent / f".{folder.name}.replacing" / "old"


def _move_back(folder: Path) -> None:
    if (found := surviving(folder)) != folder:
        found.rename(folder)


def _swap(new: Path, old: Path, aside: Path) -> None:
    if not old.exists():
        new.rename(old)
    elif not _exchange(new, old):
        old.rename(aside)
        new.rename(old)
        aside.rename(new)


def _exchange(one: Path, other: Path) -> bool:
    """In one step. False where the system cannot, as on NFS."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and not rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE))


def _sync(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some file systems cannot do it for a folder.
                raise
        finally:
            os.close(descriptor)
