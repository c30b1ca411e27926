"""A model as a folder, written whole or not at all, and checked when it is read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from math import prod
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
import orjson

from facetstream.arrays import Array
from facetstream.catalog.catalog import NO_SALES, Catalog, CatalogArrays
from facetstream.catalog.feeds import json_of
from facetstream.catalog.names import ProductNames
from facetstream.catalog.sales import Schedule
from facetstream.catalog.vocabulary import Vocabulary
from facetstream.counts.counter import TrainedActivity
from facetstream.counts.tables import Counts, PageCounts
from facetstream.models import migration
from facetstream.models.attribert.inputs import Embeddings
from facetstream.models.ex3.index import Index
from facetstream.models.ex3.neighbours import Neighbours
from facetstream.models.ex3.terms import TermWeights
from facetstream.models.files import ModelFiles, digest
from facetstream.models.manifest import CATALOG, INDEX, MANIFEST, WEIGHTS, version_of
from facetstream.models.model import Ex3Vectors, Model
from facetstream.models.replacing import replacing, surviving
from facetstream.models.runtimes.base import DeviceName
from facetstream.models.runtimes.choice import open_runtime
from facetstream.schemas.errors import UserError
from facetstream.schemas.product import Product
from facetstream.state.products import FILE_NAME, ProductFile

# By the name that their files start with.
_TABLES = {
    "counts": Counts,
    "pages": PageCounts,
    "embeddings": Embeddings,
    "terms": TermWeights,
    "content": Ex3Vectors,
    "neighbours": Neighbours,
    "activity": TrainedActivity,
}
# The large tables have rows to spare, so that a new product does not make each worker copy them.
_WITH_SPARE_ROWS = (
    "catalog.",
    "counts.products",
    "neighbours.",
    "embeddings.products",
    "content.vectors",
    "activity.products",
)


def check_target(folder: Path) -> None:
    """A model may replace a model, but nothing else."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not all((folder / name).exists() for name in (MANIFEST, CATALOG)):
        raise UserError(f"{folder} exists and is not a model folder. Give --out a new path.")
    for path in folder.iterdir():
        if path.suffix not in (".npy", ".onnx") and path.name not in (
            MANIFEST,
            CATALOG,
            INDEX,
            WEIGHTS,
            FILE_NAME,
        ):
            raise UserError(f"Replacing the model would delete {path}. Move that, or give --out a new path.")


def save_model(
    model: Model, products: Iterable[Product], save_networks: Callable[[Path], None], folder: Path
) -> None:
    check_target(folder)
    catalog = model.catalog
    catalog.move_to(NO_SALES)
    with replacing(folder) as draft:
        tables = (
            catalog.arrays,
            model.counts,
            model.pages,
            model.embeddings,
            model.terms,
            model.ex3,
            model.neighbours,
            model.activity,
        )
        for name, part in zip(["catalog", *_TABLES], tables, strict=True):
            for path, array in _flattened(name, part):
                spare = len(array) // 32 + 64 if path.startswith(_WITH_SPARE_ROWS) else 0
                _write(draft / f"{path}.npy", array, spare)
        described = {
            "item_ids": catalog.item_ids,
            "aliases": catalog.names.trained_aliases,
            "sales": [[row, *schedule] for row, schedule in catalog.calendar.schedules.items()],
            **catalog.vocabulary.dump(),
        }
        (draft / CATALOG).write_bytes(orjson.dumps(described))
        model.index.save(draft / INDEX)
        save_networks(draft)
        with closing(ProductFile(draft, writable=True)) as file:
            file.write((product.item_id, json_of(product).decode()) for product in products)
        model.manifest.files = {path.name: digest(path) for path in sorted(draft.iterdir())}
        model.manifest.version = version_of(model.manifest.model_dump(mode="json"))
        (draft / MANIFEST).write_text(model.manifest.model_dump_json(indent=2))


def load_model(folder: Path, device: DeviceName = "cpu", *, mapped: bool = False) -> Model:
    """The model no longer depends on the folder. If it is `mapped`, nothing may write over the files."""
    files = ModelFiles(folder := surviving(folder), mapped=mapped)
    described = orjson.loads(files.read(CATALOG))
    manifest = migration.current_manifest(files.manifest, folder, described)
    added = {
        path: array
        for name, part in migration.added_tables(files, folder).items()
        for path, array in _flattened(name, part)
    }

    def table(name: str, kind: Any) -> Any:
        if kind == Array:
            return added[name] if name in added else files.array(f"{name}.npy")
        return kind(*(table(f"{name}.{field}", member) for field, member in get_type_hints(kind).items()))

    arrays = table("catalog", CatalogArrays)
    migration.update_catalog(manifest, described, arrays)
    names = ProductNames(described["item_ids"], described["aliases"])
    schedules = {
        row: Schedule(regular, list(map(tuple, sales))) for row, regular, sales in described["sales"]
    }
    counts, pages, embeddings, terms, ex3, neighbours, activity = (table(*named) for named in _TABLES.items())

    def products() -> Iterator[Product]:
        with closing(ProductFile(folder)) as file:
            yield from (Product.model_validate_json(json) for _, json in file.items() if json)

    def open_index() -> Index:
        with files.handed_over(INDEX) as path:
            return Index(manifest.sizes.vector, path)

    catalog, runtime = (
        Catalog(Vocabulary.load(described), names, arrays, schedules),
        migration.current_runtime(manifest, open_runtime(device, manifest, files.read)),
    )
    return Model(
        manifest,
        catalog,
        counts,
        pages,
        neighbours,
        embeddings,
        terms,
        ex3,
        runtime,
        open_index,
        activity,
        products,
    )


def _write(path: Path, array: Array, spare: int) -> None:
    shape = len(array) + spare, *array.shape[1:]
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
        )
        array.tofile(file)
        file.write(bytes(spare * prod(array.shape[1:]) * array.itemsize))


def _flattened(name: str, part: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(part, np.ndarray):
        yield name, part
    else:
        for field, member in part._asdict().items():
            yield from _flattened(f"{name}.{field}", member)
