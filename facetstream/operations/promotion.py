"""Putting a model where workers watch for it, and going back."""

import shutil
from pathlib import Path

from facetstream.models.files import ModelFiles
from facetstream.models.manifest import MANIFEST, read_manifest
from facetstream.models.replacing import previous_of, replacing, surviving
from facetstream.recommender import Recommender
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings import Settings


def promote(source: Path, served: Path) -> str:
    """Copy `source` to `served`, if it gives an answer. What was there becomes the previous model."""
    served, previous = served.resolve(), previous_of(served)
    for folder in served, previous:
        if (
            folder.exists()
            and not (folder / MANIFEST).is_file()
            and (folder.is_file() or any(folder.iterdir()))
        ):
            raise UserError(f"{folder} exists and is not a model folder. Move it, or name another --model.")
    version = _working_version(source)
    replaced = _sound_version(surviving(served))
    if replaced == version and served.exists():
        return version
    # A damaged model is nothing to go back to, so it must not push out a sound one.
    with replacing(served, keep_previous=replaced not in (None, version)) as draft:
        for name in *read_manifest(source).files, MANIFEST:
            shutil.copyfile(source / name, draft / name)
    return version


def roll_back(served: Path) -> str:
    """Swap it with the previous model, so doing it twice undoes it."""
    if not previous_of(served).exists():
        raise UserError(
            f"There is no {previous_of(served)}. `facetstream model promote` takes any model folder."
        )
    return promote(previous_of(served), served)


def _working_version(folder: Path) -> str:
    recommender = Recommender.load(folder, Settings.model_construct())
    recommender.warm_up()
    return recommender.version


def _sound_version(folder: Path) -> str | None:
    try:
        return ModelFiles(folder, mapped=True).manifest.version
    except UserError:
        return None
