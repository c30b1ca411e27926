"""A model folder's files, checked against its manifest and held for as long as the model is in use."""

import hashlib
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path

import numpy as np

from facetstream.arrays import Array
from facetstream.models.manifest import damaged, read_manifest
from facetstream.state.products import FILE_NAME

_LONGEST_HEADER = 10_000


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ModelFiles:
    """Read into memory, so that nothing done to the folder reaches them.

    `mapped` files are shared between processes instead. They may be deleted, but never written over.
    """

    def __init__(self, folder: Path, *, mapped: bool = False) -> None:
        self.manifest, self._folder, self._mapped = read_manifest(folder), folder, mapped
        self._contents: dict[str, Array] = {}
        for name, expected in self.manifest.files.items():
            if not (path := folder / name).is_file():
                raise damaged(folder, f"{name} is missing")
            if mapped or name == FILE_NAME:  # A model does not need its products' descriptions.
                found = digest(path)
            else:
                self._contents[name] = np.fromfile(path, np.uint8)
                found = hashlib.sha256(self._contents[name].data).hexdigest()
            if found != expected:
                raise damaged(folder, f"{name} has been changed or cut short")
            if mapped:
                self._contents[name] = np.memmap(path, mode="c")

    def read(self, name: str) -> bytes:
        return self._contents[name].tobytes()

    def array(self, name: str) -> Array:
        """Changing it changes no file."""
        content = self._contents[name]
        header = io.BytesIO(content[:_LONGEST_HEADER].tobytes())
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        return np.frombuffer(content.data, dtype, prod(shape), header.tell()).reshape(shape)

    @contextmanager
    def handed_over(self, name: str) -> Iterator[Path]:
        """For a library that reads only from a path, and keeps what it has read."""
        if self._mapped and (self._folder / name).exists():
            yield self._folder / name
        else:
            in_memory = hasattr(os, "memfd_create")
            with os.fdopen(os.memfd_create(name), "w+b") if in_memory else tempfile.TemporaryFile() as file:
                file.write(self._contents[name].data)
                file.seek(0)
                yield Path("/dev/fd", str(file.fileno()))
        del self._contents[name]
