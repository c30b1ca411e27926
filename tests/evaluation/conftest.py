import pytest

from tests.evaluation.stall import PRODUCTS, log
from tests.shops import briefly, trained


@pytest.fixture(scope="session")
def stall(tmp_path_factory):
    """Trained on a log in which the grey bag was the most viewed, and the pink mat is what trends."""
    sessions = [
        *[["grey-bag"]] * 60,
        *[["+white-jug"]] * 20,
        *[["red-cup", "green-hat"], ["green-hat", "white-mat"], ["+blue-pot", "+pink-hat"]] * 6,
        *[["pink-mat"]] * 20,
    ]
    folder = tmp_path_factory.mktemp("stall") / "model"
    return trained(folder, PRODUCTS, log(*sessions, day=0), briefly(signals="counts"))
