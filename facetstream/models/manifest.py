"""What a model folder says of itself."""

from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel, ValidationError

from facetstream.schemas.base import first_problem
from facetstream.schemas.errors import UserError
from facetstream.schemas.settings.attributes import AttributeSettings
from facetstream.schemas.settings.training import TrainingSettings

FORMAT = 2
MANIFEST, WEIGHTS, INDEX, CATALOG = "manifest.json", "weights.safetensors", "index.hnsw", "catalog.json"


class Sizes(BaseModel):
    """What the networks' shapes take from the shop."""

    attributes: int
    terms: int
    vector: int


class Learned(BaseModel):
    """What the model was trained on, and what training chose."""

    events: int = 0
    sessions: int = 0
    pairs: int = 0
    purchases: int = 0
    co_purchases: int = 0
    has_markets: bool = False
    last_session_start: int | None = None
    """In milliseconds."""
    labels: str = "co_views"
    """What alternatives were learned from: `substitutes`, `co_views`, or `none` where likeness must do."""
    attribert_sessions: str = "all"


class Manifest(BaseModel):
    format: int = FORMAT
    version: str = "untrained"
    """Derived from the rest, so the same training gives the same version."""
    created: datetime
    settings: TrainingSettings
    sizes: Sizes
    learned: Learned
    features: dict[str, list[str]] = {}
    """By blend, in the order in which it takes them. One that had too little to learn from is missing."""
    floors: dict[str, list[float]] = {}
    """By blend and feature, where they are not the usual: what is added before taking the logarithm."""
    attributes: AttributeSettings = AttributeSettings()
    """What training was told to include, and what it held back."""
    files: dict[str, str] = {}
    """Each file's SHA-256."""


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise UserError(
            f"{folder} is not a model folder: it has no {MANIFEST}. `facetstream train` writes one."
        )
    try:
        content = orjson.loads((folder / MANIFEST).read_bytes())
        if isinstance(content, dict) and isinstance(found := content.get("format"), int) and found > FORMAT:
            raise UserError(
                f"{folder} is in model format {found}, and this release reads up to {FORMAT}. "
                "Upgrade facetstream."
            )
        manifest = Manifest.model_validate(content)
    except orjson.JSONDecodeError:
        raise damaged(folder, f"{MANIFEST} is not JSON") from None
    except ValidationError as error:
        raise damaged(folder, f"{MANIFEST}, {first_problem(error)}") from None
    if manifest.version != version_of(content):
        raise damaged(folder, f"{MANIFEST} has been changed")
    return manifest


def version_of(content: dict[str, Any]) -> str:
    """From the manifest as it is stored, so that a release with more settings finds the same."""
    lasting = {key: value for key, value in content.items() if key not in ("version", "created")}
    return sha256(orjson.dumps(lasting, option=orjson.OPT_SORT_KEYS)).hexdigest()[:12]


def damaged(folder: Path, reason: str) -> UserError:
    return UserError(f"The model in {folder} is damaged: {reason}. Copy it again, or train again.")
