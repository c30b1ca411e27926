"""What to tell whoever loads a model that serves, but not as well as it could."""

from facetstream.models.manifest import Manifest


def retraining_advice(manifest: Manifest) -> str | None:
    if manifest.format > 1:
        return None
    return (
        f"Model {manifest.version} was trained for the product page alone. "
        "It answers results, the cart and the home page too, but retraining answers them better."
    )
