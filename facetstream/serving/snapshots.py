"""Copies of the model folders that are served, which nothing writes over and so can be mapped.

The processes that serve one folder share one copy, and so its pages. The copy that a folder was last served
from stays when they have ended, in case that folder is broken at the next start.
"""

import fcntl
import logging
import os
import shutil
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

from facetstream.models.folder import load_model
from facetstream.models.manifest import MANIFEST, read_manifest
from facetstream.models.model import Model
from facetstream.models.replacing import previous_of, surviving
from facetstream.models.runtimes.base import DeviceName
from facetstream.schemas.errors import UserError

log = logging.getLogger(__name__)

_KEPT_WITHOUT_FOLDER_SECONDS = 86_400


def signature(path: Path) -> str:
    """Changes when the file, or a file in the folder, is written or replaced. Empty while it is missing."""
    try:
        stats = map(os.stat, sorted(path.iterdir()) if path.is_dir() else [path])
        facts = [(one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in stats]
    except OSError:
        return ""
    return blake2b(repr(facts).encode(), digest_size=12).hexdigest()


def last_good(folder: Path) -> list[Path]:
    """Where to look for a model when the folder is broken, in order."""
    return [*(mark.parent for mark in _marks_of(folder)), previous_of(folder)]


@contextmanager
def snapshot(folder: Path, source: Path, device: DeviceName) -> Iterator[Model]:
    """The model in `source`. If the block raises nothing, it becomes the last good one of `folder`."""
    read_manifest(source := surviving(source))
    try:
        copy, hold = _held_copy(source)
    except (OSError, RuntimeError) as error:
        log.warning("Cannot copy %s (%s), so it is read into this process's own memory.", source, error)
        copy = None
    if not copy:
        yield load_model(source, device)
        return
    try:
        model = load_model(copy, device, mapped=True)
    except BaseException as error:
        was_good = any(copy.glob("last-good-*"))
        _release(copy, hold)
        if not isinstance(error, UserError):
            raise
        if not was_good or copy == source:
            raise UserError(str(error).replace(str(copy), str(source))) from None
        # Only the copy is damaged, as after a power cut.
        model = load_model(source, device)
        shutil.rmtree(copy, ignore_errors=True)
    else:
        weakref.finalize(model, _release, copy, hold)
    yield model
    with suppress(OSError):
        if not (mark := copy / _mark_name(folder)).is_symlink():
            mark.symlink_to(folder.absolute())
        for earlier in set(_marks_of(folder)) - {mark}:
            earlier.unlink()
            _remove_if_unused(earlier.parent)


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "facetstream", "models")


def _mark_name(folder: Path) -> str:
    """Of a link to the folder, which lies in the copy that it was last served from."""
    return f"last-good-{blake2b(bytes(folder.absolute()), digest_size=12).hexdigest()}"


def _marks_of(folder: Path) -> list[Path]:
    with suppress(OSError, RuntimeError):
        return [mark for copy in _cache().iterdir() if (mark := copy / _mark_name(folder)).is_symlink()]
    return []


def _held_copy(source: Path) -> tuple[Path, int]:
    cache = _cache()
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    copy = source if source.parent == cache else cache / (signature(source) or "changing")
    with _locked(cache, fcntl.LOCK_EX):
        for left in set(cache.iterdir()) - {copy}:
            _remove_if_unused(left)
        copy.mkdir(exist_ok=True)
        hold = os.open(copy, os.O_RDONLY)
        try:
            fcntl.flock(hold, fcntl.LOCK_SH)
            # The manifest comes last, so it marks a whole copy.
            if not (copy / MANIFEST).exists():
                for file in sorted(filter(Path.is_file, source.iterdir()), key=lambda f: f.name == MANIFEST):
                    shutil.copyfile(file, copy / file.name)
        except OSError:
            _release(copy, hold)
            raise
    return copy, hold


def _release(copy: Path, hold: int) -> None:
    with suppress(OSError):
        os.utime(hold)
    os.close(hold)
    _remove_if_unused(copy)


def _remove_if_unused(copy: Path) -> None:
    with suppress(OSError), _locked(copy, fcntl.LOCK_EX | fcntl.LOCK_NB):
        used_lately = time.time() - copy.stat().st_mtime < _KEPT_WITHOUT_FOLDER_SECONDS
        if not any(used_lately or mark.exists() for mark in copy.glob("last-good-*")):
            shutil.rmtree(copy)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
